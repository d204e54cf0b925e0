#include "geometry/rectified.h"

#include "geometry/matrix.h"

#include <math.h>

/* Allows for the rounding in files. */
static bool have_equal_scales(const double *a, const double *b) {
    double difference = fabs(a[0] - b[0]) + fabs(a[1] - b[1]) + fabs(a[3] - b[3]) + fabs(a[4] - b[4]);
    return difference <= 1e-4 * (fabs(a[0]) + fabs(a[1]));
}

int rp_find_parallax(const rp_rectified *first, const rp_rectified *second, rp_parallax *parallax,
                     rp_error *error) {
    const double most_slant = 0.05, most_offset = 0.1; /* KITTI's baselines are 0.5 % off their rows */
    const double *a = first->matrix, *b = second->matrix;
    double baseline[3] = {second->centre[0] - first->centre[0], second->centre[1] - first->centre[1]},
           shift[3];
    rp_matrix_apply(a, baseline, shift);
    int along = fabs(shift[1]) > fabs(shift[0]), across = !along;
    if (shift[along] == 0 || fabs(shift[across]) > most_slant * fabs(shift[along]))
        return rp_fail(
            error, RP_ERROR_INVALID,
            "their rectification has no baseline along the rows or the columns; name the pairs with "
            "rectify's pairs=, and give it a stereo calibration");
    if (!have_equal_scales(a, b) || fabs(a[3 * across + 2] - b[3 * across + 2]) > most_offset)
        return rp_fail(error, RP_ERROR_INVALID,
                       "their %s do not agree; rectify them as one pair, with pairs=, and then crop, resize "
                       "or turn both alike",
                       along ? "columns" : "rows");
    *parallax =
        (rp_parallax){.is_vertical = along,
                      .is_backwards = shift[along] < 0,
                      .baseline = hypot(baseline[0], baseline[1]),
                      .focal_baseline = fabs(shift[along]),
                      .at_infinity = copysign(1, shift[along]) * (a[3 * along + 2] - b[3 * along + 2])};
    return RP_OK;
}

void rp_centre_of_projection(const double projection[12], double centre[2]) {
    const double *p = projection;
    double inverse[9] = {0}, offset[3] = {-p[3], -p[7], -p[11]};
    rp_matrix_invert((double[]){p[0], p[1], p[2], p[4], p[5], p[6], p[8], p[9], p[10]}, inverse);
    rp_matrix_apply(inverse, offset, offset);
    centre[0] = offset[0];
    centre[1] = offset[1];
}

void rp_rectified_move(rp_rectified *rectified, const double to_earlier[2][3]) {
    const double *x = to_earlier[0], *y = to_earlier[1];
    double from_earlier[9] = {x[0], x[1], x[2], y[0], y[1], y[2], 0, 0, 1};
    if (rectified->holds && rp_matrix_invert(from_earlier, from_earlier))
        rp_matrix_multiply(from_earlier, rectified->matrix, rectified->matrix);
}
