/* A camera's lens, from the calibration files of OpenCV, ROS and Kalibr. Messages start with the path. */
#ifndef RP_FORMATS_CALIBRATION_LENS_H
#define RP_FORMATS_CALIBRATION_LENS_H

#include "core/error.h"
#include "formats/calibration/lens_request.h"

int rp_lens_read(const rp_lens_request *request, rp_lens *lens, rp_error *error);

#endif
