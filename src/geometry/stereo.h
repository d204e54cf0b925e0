/* Rectification from the pose between two cameras. */
#ifndef RP_GEOMETRY_STEREO_H
#define RP_GEOMETRY_STEREO_H

#include "geometry/lens.h"
#include "geometry/pose.h"

/* Fills in the rotation and the new matrix of two lenses of one model, as OpenCV's stereoRectify does, or
 * its fisheye::stereoRectify with `alpha` for the balance; both with zero disparity at infinity. The
 * translation must not be zero. False if the cameras share no view. */
bool rp_stereo_rectify(rp_lens pair[2], const rp_pose *pose, int width, int height, double alpha);

#endif
