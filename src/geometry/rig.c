#include "geometry/rig.h"

void rp_rig_camera_move(rp_rig_camera *camera, const double to_frame[2][3]) {
    rp_pose turn = RP_POSE_IDENTITY;
    for (int row = 0; row < 2; row++)
        for (int column = 0; column < 2; column++)
            turn.rotation[3 * column + row] = (to_frame[row][column] > 0) - (to_frame[row][column] < 0);
    rp_lens_move(&camera->lens, to_frame);
    camera->pose = rp_pose_chain(&camera->pose, &turn);
}
