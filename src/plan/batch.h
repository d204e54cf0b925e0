/* The stage `tensor` in a plan. The images before it are stored as the result. Its launch reads those, and
 * fills the port before the result's, whose one buffer holds all of its cameras. */
#ifndef RP_PLAN_BATCH_H
#define RP_PLAN_BATCH_H

#include "plan/plan.h"

/* Whether this job's own stages end with it, and not those of a second job. */
bool rp_script_makes_batch(const rp_script *script);

/* Before the stage's phases: checks its place and its cameras, and adds both ports and the result's node. */
int rp_begin_batch(const rp_plan_request *request, rp_plan *plan, int position, int node,
                   const rp_selection *cameras, rp_error *error);
/* After them: lets the last node fill the batch. */
void rp_connect_batch(rp_plan *plan);

#endif
