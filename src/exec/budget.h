/* How many frame sets the ring holds. */
#ifndef RP_EXEC_BUDGET_H
#define RP_EXEC_BUDGET_H

#include "exec/engine.h"

/* Enough to keep the threads and both directions of the bus busy, or fewer if memory is short. Refuses a rig
 * of which not one set fits, and says how much it needs. Call it before the engine starts. `sets` may be -1.
 */
int rp_choose_slot_count(rp_engine *engine, int64_t sets, bool writes_files, int *count, rp_error *error);

#endif
