/* Which passes in a row a back end may run as one, without storing the images between them. */
#ifndef RP_PLAN_JOINING_H
#define RP_PLAN_JOINING_H

#include "kernels/engine/joined.h"
#include "plan/plan.h"

/* With which a joined kernel on the GPU would end, at this step. None for a small stencil over one channel,
 * which can be part of its source. */
rp_plane_reader rp_reader_of(const rp_step *step);

/* From pass number `first` on, at most RP_MAX_JOINED. They have the same entries, and each but the last only
 * makes the next one's input, so parts of it may be computed twice. 0 if that pass merges, or is a frame
 * kernel with no reader. */
int rp_count_joinable(const rp_plan *plan, int first);
/* Whether so many are joinable, and their result has other memory than their input. */
bool rp_can_join(const rp_plan *plan, int first, int count);
/* The buffer that is likely to be read still while pass number `last` writes, as that ends a run of joined
 * passes; or RP_NONE. Allowing for every run would take twice the memory. */
int rp_likely_joined_input(const rp_plan *plan, int last);

#endif
