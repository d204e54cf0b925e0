/* Gives a plan new values, where its passes and buffers can stay as they are. */
#ifndef RP_PLAN_UPDATE_H
#define RP_PLAN_UPDATE_H

#include "plan/plan.h"

/* The request may differ from the plan's in its layouts, in its frames, and in the numbers and choices of the
 * stage at `position`, unless that is RP_NONE. Only the phases that those bear on are set up again. RP_AGAIN
 * if it takes another plan; then, and after a failure, this one is as it was. */
int rp_plan_update(const rp_plan_request *request, rp_plan *plan, int position, bool *has_changed,
                   rp_error *error);

#endif
