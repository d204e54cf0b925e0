#ifndef RP_KERNELS_UNDISTORT_H
#define RP_KERNELS_UNDISTORT_H

#include "kernels/parts/lens.h"

#ifdef RP_HOST_HALF
#include <string.h>

static int set_up_undistort(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    const rp_argument *k = rp_option(setup, "K"), *d = rp_option(setup, "D");
    const rp_argument *matrix = rp_option(setup, "matrix"), *zoom = rp_option(setup, "zoom");
    rp_lens_request request = rp_ask_for_lens(setup, &phase->layout);
    request.matrix_path = k->text;
    request.distortion_path = d->text;
    if (request.path ? k->text || d->text : !k->text != !d->text)
        return rp_fail(error, RP_ERROR_INVALID, "give either a calibration FILE, or both K= and D=");
    rp_lens lens;
    RP_TRY(rp_take_lens(&request, phase, &lens, error));
    rp_take_size(rp_option(setup, "size"), &phase->layout);
    if (rp_option(setup, "size")->text) {
        lens.new_matrix[2] = phase->layout.width / 2.0;
        lens.new_matrix[5] = phase->layout.height / 2.0;
    }
    const double *m = matrix->numbers;
    if (matrix->text)
        memcpy(lens.new_matrix, (const double[9]){m[0], 0, m[2], 0, m[1], m[3], 0, 0, 1},
               sizeof lens.new_matrix);
    lens.new_matrix[0] *= zoom->numbers[0];
    lens.new_matrix[1] *= zoom->numbers[0];
    lens.new_matrix[3] *= zoom->numbers[0];
    lens.new_matrix[4] *= zoom->numbers[0];
    return rp_set_up_lens(phase, &request, &lens, error);
}

static const rp_stage rp_undistort_stage = {
    .group = RP_GROUP_GEOMETRY,
    .summary =
        "Removes a lens's distortion, as a warp. The camera matrix is kept unless an option changes it.",
    .details = "`size=` puts the optical axis at (W/2, H/2), `matrix=` replaces the matrix, and `zoom=` then "
               "scales its focal lengths. As in OpenCV's maps, a skew counts only in the result's matrix. "
               "Rays beyond the point where the model turns back are invalid. For the files, see "
               "calibration-files.md#lenses.",
    .options = {{"value", "FILE", "a calibration by OpenCV, ROS or Kalibr; the input's own lens unless given",
                 .optional = true, .text = RP_TEXT_PATH},
                RP_LENS_OPTION_ROWS,
                {"K", "FILE", "the camera matrix as .npy, in place of a calibration", .optional = true,
                 .text = RP_TEXT_PATH},
                {"D", "FILE", "the coefficients as .npy", .optional = true, .text = RP_TEXT_PATH},
                {"matrix", "fx,fy,cx,cy", "the result's camera matrix", .optional = true,
                 .counts = RP_LIST_OF(4), .min = -1e9, .max = 1e9},
                {"zoom", "Z", "multiplies the focal lengths; below 1 shows more", .fallback = "1",
                 RP_NUMBER(1e-3, 1e3)}},
    .effect = RP_MOVES_PIXELS,
    .check_claims = rp_check_lenses,
    .set_up = set_up_undistort,
};
#endif

#endif
