/* A plan's values: all that its passes read and that is not compiled in. They are the steps' own values, the
 * scratch buffers' device tables, and the stages' small tables. Each set in flight has a copy of its own, so
 * new ones need not wait for the device. */
#ifndef RP_PLAN_VALUES_H
#define RP_PLAN_VALUES_H

#include "plan/plan.h"

/* Brings the values and the ports' layouts up to date with the graph's stale cameras, or with all. */
void rp_write_values(rp_plan *plan, bool all);
/* Fills `packed_bytes` at `to` with a copy that is valid at the address `device`. */
void rp_pack_values(const rp_plan *plan, char *to, const char *device);
/* The scratch buffer's table, in values that lie at `values`. */
rp_table rp_scratch_table(const rp_plan *plan, const rp_scratch *scratch, char *values);

#endif
