/* A camera's lens, from the calibration files of OpenCV, ROS and Kalibr. Messages start with the path. */
#ifndef RP_FORMATS_CALIBRATION_LENS_H
#define RP_FORMATS_CALIBRATION_LENS_H

#include "core/error.h"
#include "formats/calibration/lens_request.h"

/* How one camera's lens bears on the others'. The numbers are hashes, or 0 where they do not apply. */
typedef struct rp_lens_use {
    uint64_t entry;         /* of the file and the entry in it */
    bool is_for_one_camera; /* a second camera on this entry would be a mistake */
    uint64_t pair;          /* of the rectified view, which a pair shares */
    uint64_t rows;          /* of how earlier stages have moved that view, but for a shift along its rows */
    rp_rectified rectified; /* zeroed unless the request is to rectify */
} rp_lens_use;

/* The lens is for the stage's input, whichever frames the calibration is for. */
int rp_lens_read(const rp_lens_request *request, rp_lens *lens, rp_lens_use *use, rp_error *error);

#endif
