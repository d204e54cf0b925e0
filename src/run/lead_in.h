/* Stages over time remember earlier sets. A job that jumps to a set first runs those through, writing
 * nothing.
 */
#ifndef RP_RUN_LEAD_IN_H
#define RP_RUN_LEAD_IN_H

#include "capture/source.h"
#include "plan/plan.h"

/* How many of a camera's earlier frames can bear on a result; RP_ENDLESS if all. */
int64_t rp_script_reach(const rp_script *script);
/* The first stage that makes it endless, or NULL. */
const char *rp_endless_stage(const rp_script *script);

typedef struct rp_lead_in rp_lead_in;

/* Leaves the source at its first set. Close it also after a failure. */
int rp_lead_in_open(const rp_script *script, const rp_plan *plan, rp_capture *source, rp_pool *pool,
                    rp_lead_in **lead_in, rp_error *error);
void rp_lead_in_close(rp_lead_in *lead_in); /* NULL is allowed */

/* From which set to feed, for `set` and all later ones to come out right. The stages are as they should be at
 * `position`, and the answer is not before that. Reads frames, since a damaged one does not count. */
int64_t rp_lead_in_start(rp_lead_in *lead_in, int64_t position, int64_t set);

#endif
