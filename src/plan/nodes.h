/* Turns a pipeline into the nodes and ports of a plan: takes each stage through its phases for the cameras
 * that it is for, and checks that it fits them. */
#ifndef RP_PLAN_NODES_H
#define RP_PLAN_NODES_H

#include "plan/plan.h"

/* The plan must be zeroed. */
int rp_add_nodes(const rp_plan_request *request, rp_plan *plan, rp_error *error);

#endif
