#ifndef RP_KERNELS_RECTIFY_H
#define RP_KERNELS_RECTIFY_H

#include "kernels/parts/lens.h"

#ifdef RP_HOST_HALF
/* A pair's frames are of one size, so the camera's own stands in for its partner's, which may be yet to come.
 */
static rp_lens_request ask_for_partner(const rp_setup *setup, const rp_layout *frame) {
    rp_setup other = *setup;
    other.camera = setup->camera_names[setup->pairing.partner];
    other.arguments = setup->partner_arguments;
    return rp_ask_for_lens(&other, frame);
}

static int set_up_rectify(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    rp_lens_request request = rp_ask_for_lens(setup, &phase->layout);
    request.rectify = true;
    request.alpha = rp_number(setup, "alpha");
    rp_lens_request partner;
    if (setup->pairing.role) {
        partner = ask_for_partner(setup, &phase->layout);
        request.partner = &partner;
        request.is_second = setup->pairing.role == RP_SECOND_OF_PAIR;
        request.is_pair_named = setup->pairing.is_named;
    }
    rp_lens lens;
    RP_TRY(rp_take_lens(&request, phase, &lens, error));
    /* Both cameras' views grow alike, so that rows and disparities still agree. */
    rp_take_size(rp_option(setup, "size"), &phase->layout);
    const double added[2] = {phase->layout.width - request.width, phase->layout.height - request.height};
    for (int axis = 0; axis < 2; axis++) {
        lens.new_matrix[3 * axis + 2] += added[axis] / 2;
        phase->layout.placement.rectified.matrix[3 * axis + 2] += added[axis] / 2;
    }
    return rp_set_up_lens(phase, &request, &lens, error);
}

static const rp_stage rp_rectify_stage = {
    .group = RP_GROUP_GEOMETRY,
    .summary = "Undistorts a stereo pair and turns it so that rows agree, as a warp: by the file's R and P, "
               "or from its pose as OpenCV's stereoRectify.",
    .details = "`size=` adds to or takes from all sides alike. The new matrix and the baseline go with the "
               "frames, for `depth` and the report. For the files, see "
               "calibration-files.md#rectification.",
    .options = {{"value", "FILE", "a calibration by OpenCV, ROS or Kalibr; the input's own lens unless given",
                 .optional = true, .text = RP_TEXT_PATH},
                {"alpha", "A", "0 shows only what the frames cover, and 1 all of them", .fallback = "0",
                 RP_NUMBER(0, 1), .for_all = true},
                RP_PAIRS_OPTION_ROW("the left and right camera of each pair; other cameras pass unchanged"),
                RP_LENS_OPTION_ROWS},
    .pairs = RP_FORMS_PAIRS,
    .effect = RP_MOVES_PIXELS,
    .check_claims = rp_check_lenses,
    .set_up = set_up_rectify,
};
#endif

#endif
