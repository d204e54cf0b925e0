/* Lets the planner see which samples the first stages of a pipeline make invalid, by running them once. */
#ifndef RP_EXEC_DRY_RUN_H
#define RP_EXEC_DRY_RUN_H

#include "plan/request.h"

/* As rp_plan_request's `dry_run`. It runs on the CPU, whose samples are the GPU's. */
int rp_dry_run(const rp_plan_request *request, int position, rp_image *results, rp_error *error);

#endif
