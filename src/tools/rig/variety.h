/* How much a camera's views differ. Only those that are used count. */
#ifndef RP_TOOLS_RIG_VARIETY_H
#define RP_TOOLS_RIG_VARIETY_H

#include "tools/rig/bundle.h"

/* The share of the frame that lies within the corners' convex hull. */
double rp_coverage(const rp_bundle *bundle, int camera);

/* Both need the views' lone poses. */
int rp_count_distinct_views(const rp_bundle *bundle, int camera);
/* The largest angle between two of the board's planes, in degrees. */
double rp_tilt_range(const rp_bundle *bundle, int camera);

#endif
