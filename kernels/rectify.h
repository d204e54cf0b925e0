#ifndef RP_KERNELS_RECTIFY_H
#define RP_KERNELS_RECTIFY_H

#include "kernels/parts/lens.h"

#ifdef RP_HOST_HALF
static int set_up_rectify(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    rp_lens_request request = rp_ask_for_lens(setup, &phase->layout);
    request.rectify = true;
    rp_lens lens;
    RP_TRY(rp_take_lens(&request, phase, &lens, error));
    /* Both cameras' views grow alike, so that rows and disparities still agree. */
    rp_take_size(rp_option(setup, "size"), &phase->layout);
    lens.new_matrix[2] += (phase->layout.width - request.width) / 2.0;
    lens.new_matrix[5] += (phase->layout.height - request.height) / 2.0;
    return rp_set_up_lens(phase, &request, &lens, error);
}

static const rp_stage rp_rectify_stage = {
    .group = RP_GROUP_GEOMETRY,
    .summary = "Undistorts a stereo pair and turns it so that rows agree, as a warp: by the file's R and P, "
               "or from its pose as OpenCV's stereoRectify with alpha 0.",
    .details = "`size=` adds to or takes from all sides alike. For the files, see "
               "calibration-files.md#rectification.",
    .options = {{"value", "FILE", "a calibration by OpenCV, ROS or Kalibr; the input's own lens unless given",
                 .optional = true, .text = RP_TEXT_PATH},
                RP_LENS_OPTION_ROWS},
    .effect = RP_MOVES_PIXELS,
    .check_claims = rp_check_lenses,
    .set_up = set_up_rectify,
};
#endif

#endif
