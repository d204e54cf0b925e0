/* Rectification from the pose between two cameras. Private to this folder. */
#ifndef RP_FORMATS_CALIBRATION_STEREO_H
#define RP_FORMATS_CALIBRATION_STEREO_H

#include "formats/calibration/lens.h"

/* Takes a point from the first camera's coordinates to the second's. */
typedef struct rp_pose {
    double rotation[9], translation[3];
} rp_pose;

/* From an axis whose length is the angle in radians. */
void rp_rotation_from_vector(const double vector[3], double rotation[9]);

/* Fills in the rotation and the new matrix of two lenses of one model, as OpenCV's stereoRectify does with
 * alpha 0, or its fisheye::stereoRectify with balance 0; both with zero disparity at infinity. The
 * translation must not be zero. False if the cameras share no view. */
bool rp_stereo_rectify(rp_lens pair[2], const rp_pose *pose, int width, int height);

#endif
