/* How much work a set is. */
#ifndef RP_PLAN_EFFORT_H
#define RP_PLAN_EFFORT_H

#include "plan/plan.h"

/* The arithmetic of all stages, as their phases state it. A multiply-add is one operation. */
double rp_count_operations(const rp_plan *plan);
/* The time that one core would take for the passes, to within a factor of about 2. */
double rp_estimate_core_seconds(const rp_plan *plan);
/* No plan takes less for frames with so many samples. */
double rp_least_core_seconds(double samples);

#endif
