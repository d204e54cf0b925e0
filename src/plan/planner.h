/* From a pipeline and a rig's layouts to a plan. */
#ifndef RP_PLAN_PLANNER_H
#define RP_PLAN_PLANNER_H

#include "plan/plan.h"

int rp_plan_make(const rp_plan_request *request, rp_plan **plan, rp_error *error);

#endif
