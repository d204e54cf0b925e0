/* A rig's last fit. Cameras that are not exactly in step see the board in slightly different places, and
 * plain least squares bends their lenses to hide that: half a pixel can move a stereo pair's camera by 5 % of
 * the baseline. So the more they disagree, the more each view counts as if no other camera had seen its
 * board. */
#ifndef RP_TOOLS_RIG_POLISH_H
#define RP_TOOLS_RIG_POLISH_H

#include "core/pool.h"
#include "tools/rig/bundle.h"

/* Follows a robust fit. Sets the cameras' spreads, and whether the views disagree. */
int rp_polish_rig(rp_bundle *bundle, rp_pool *pool, rp_error *error);

#endif
