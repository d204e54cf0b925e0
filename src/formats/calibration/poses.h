/* Where a calibration file puts its cameras. Private to src/formats. Messages have no path. */
#ifndef RP_FORMATS_CALIBRATION_POSES_H
#define RP_FORMATS_CALIBRATION_POSES_H

#include "formats/calibration/lens_entries.h"
#include "geometry/pose.h"

/* A 3x3 matrix or a Rodrigues vector. */
int rp_read_rotation(const rp_node *node, double rotation[9], rp_error *error);

/* Both give the key that states the pose, or NULL if the file states none. The first leads from the rig's
 * coordinates to the camera's, and the second from those of camera `from` to those of `to`. */
int rp_read_rig_pose(const rp_lens_entries *entries, int index, rp_pose *pose, const rp_node **source,
                     rp_error *error);
int rp_read_pair_pose(const rp_lens_entries *entries, int from, int to, rp_pose *pose, const rp_node **source,
                      rp_error *error);

#endif
