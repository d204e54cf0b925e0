/* Hands a ring's results to the caller of a source. The slot gets other buffers in their place, so nothing is
 * copied. */
#ifndef RP_API_SETS_OUTLET_H
#define RP_API_SETS_OUTLET_H

#include "api/sets/set.h"
#include "capture/source.h"

typedef struct rp_outlet rp_outlet;

/* Close it also after a failure. */
int rp_outlet_open(rp_context *context, rp_engine *engine, rp_outlet **outlet, rp_error *error);
void rp_outlet_close(rp_outlet *outlet); /* NULL is allowed */

/* For the ring: waits until the set before has been taken. `plan_lock` guards the engine's plan. */
int rp_outlet_offer(rp_outlet *outlet, rp_slot *slot, const rp_frame_ref *refs, pthread_mutex_t *plan_lock,
                    rp_error *error);
/* NULL if none came in time. */
rp_set *rp_outlet_take(rp_outlet *outlet, int64_t nanoseconds);
/* From now on results stay in the ring. NULL is allowed. */
void rp_outlet_shut(rp_outlet *outlet);

#endif
