/* How many frame sets the ring holds, and how much memory the codecs get. */
#ifndef RP_EXEC_BUDGET_H
#define RP_EXEC_BUDGET_H

#include "exec/engine.h"

/* Gives the engine lanes, with part of the memory that one set leaves; or none if there is too little.
 * `frame_bytes` is the largest that they will work on. */
int rp_open_lanes(rp_engine *engine, double frame_bytes, rp_error *error);

/* Enough to keep the threads and both directions of the bus busy, or fewer if memory is short. Refuses a rig
 * of which not one set fits, and says how much it needs. Call it before the engine starts. `sets` may be -1.
 * A set's loads keep `load_tasks` threads busy, and its writes `write_tasks`. */
int rp_choose_slot_count(rp_engine *engine, int64_t sets, int load_tasks, int write_tasks, int *count,
                         rp_error *error);

#endif
