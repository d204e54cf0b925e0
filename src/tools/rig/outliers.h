/* Leaves out the corners and the views that a robust fit could not explain. */
#ifndef RP_TOOLS_RIG_OUTLIERS_H
#define RP_TOOLS_RIG_OUTLIERS_H

#include "tools/rig/bundle.h"

/* The largest residual of a corner that is no outlier. */
double rp_outlier_limit(const rp_bundle *bundle, int camera);
void rp_mark_outliers(rp_bundle *bundle);

/* How much worse the view fits in the rig than with its camera alone: the root of the mean squares'
 * difference. Both fits must have had the same outliers. */
double rp_view_excess(const rp_board_view *view);
/* The standard deviation of a corner on one axis, by the fits of the cameras alone. */
double rp_lone_noise(const rp_bundle *bundle, int camera);
/* What one pixel of a 1280x720 frame amounts to in this camera, but at least 1. */
double rp_pixel_scale(const rp_bundle_camera *camera);
/* Marks the views whose excess shows that the board had moved. */
void rp_mark_disagreement(rp_bundle *bundle);

#endif
