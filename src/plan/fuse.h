/* Fuses a plan's nodes into passes: decides where a pass ends, and which images are kept as scratch. */
#ifndef RP_PLAN_FUSE_H
#define RP_PLAN_FUSE_H

#include "plan/plan.h"

/* Leaves room for the values, and writes none. */
int rp_fuse_nodes(const rp_plan_request *request, rp_plan *plan, rp_error *error);

#endif
