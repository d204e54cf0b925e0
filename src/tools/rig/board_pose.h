/* Where the board is in one view, with no starting guess. */
#ifndef RP_TOOLS_RIG_BOARD_POSE_H
#define RP_TOOLS_RIG_BOARD_POSE_H

#include "tools/rig/bundle.h"

/* The pose leads from the board to the camera. `scale` is as for rp_adjust_shots. Updates the view's
 * residuals. */
int rp_find_board_pose(const rp_target *target, const rp_camera_model *model, const rp_board_view *view,
                       double scale, rp_pose *pose, rp_error *error);

#endif
