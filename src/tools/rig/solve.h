/* From corners to a rig, with a verdict on it. */
#ifndef RP_TOOLS_RIG_SOLVE_H
#define RP_TOOLS_RIG_SOLVE_H

#include "tools/rig/lenses.h"
#include "tools/rig/verdict.h"

/* `model` is as for rp_fit_lenses. Stops after the first step that the verdict fails, and is still RP_OK. */
int rp_solve_rig(rp_bundle *bundle, int model, rp_pool *pool, rp_verdict *verdict, rp_error *error);

#endif
