#include "geometry/lens.h"

#include "geometry/matrix.h"

#include <math.h>

static void undistort_pinhole(const double k[8], double point[2]) {
    enum { STEPS = 5 };
    double x = point[0], y = point[1];
    for (int step = 0; step < STEPS; step++) {
        double r2 = x * x + y * y;
        double shrink =
            (1 + r2 * (k[5] + r2 * (k[6] + r2 * k[7]))) / (1 + r2 * (k[0] + r2 * (k[1] + r2 * k[4])));
        if (shrink < 0)
            return;
        double shift_x = 2 * k[2] * x * y + k[3] * (r2 + 2 * x * x);
        double shift_y = 2 * k[3] * x * y + k[2] * (r2 + 2 * y * y);
        x = (point[0] - shift_x) * shrink;
        y = (point[1] - shift_y) * shrink;
    }
    point[0] = x;
    point[1] = y;
}

static void undistort_fisheye(const double k[8], double point[2]) {
    enum { STEPS = 10 };
    double radius = fmin(hypot(point[0], point[1]), M_PI_2), angle = radius, excess = 0;
    for (int step = 0; step < STEPS; step++) {
        double a2 = angle * angle;
        excess = angle * (1 + a2 * (k[0] + a2 * (k[1] + a2 * (k[2] + a2 * k[3])))) - radius;
        angle -= excess / (1 + a2 * (3 * k[0] + a2 * (5 * k[1] + a2 * (7 * k[2] + a2 * 9 * k[3]))));
    }
    if (fabs(excess) > 1e-6 || angle < 0)
        angle = NAN; /* the polynomial turns back before it gets this far out */
    for (int i = 0; i < 2 && radius > 0; i++)
        point[i] *= tan(angle) / radius;
}

void rp_lens_unproject(const rp_lens *lens, double x, double y, double ray[3]) {
    const double *m = lens->matrix;
    ray[0] = (x - m[2]) / m[0];
    ray[1] = (y - m[5]) / m[4];
    ray[2] = 1;
    (lens->model == RP_LENS_FISHEYE ? undistort_fisheye : undistort_pinhole)(lens->distortion, ray);
}

static void move_matrix(const double from_frame[9], const double turn[9], double matrix[9]) {
    rp_matrix_multiply(from_frame, matrix, matrix);
    rp_matrix_multiply(matrix, turn, matrix);
}

/* The rays' axes are swapped and mirrored with the pixels', so that the focal lengths stay positive. */
void rp_lens_move(rp_lens *lens, const double to_frame[2][3]) {
    double turn[9] = RP_MATRIX_IDENTITY, back[9], from_frame[9] = RP_MATRIX_IDENTITY;
    for (int row = 0; row < 2; row++) {
        for (int column = 0; column < 2; column++) {
            double step = to_frame[row][column];
            turn[3 * row + column] = (step > 0) - (step < 0);
            from_frame[3 * column + row] = step != 0 ? 1 / step : 0;
            if (step != 0)
                from_frame[3 * column + 2] = -to_frame[row][2] / step;
        }
    }
    rp_matrix_transpose(turn, back);
    move_matrix(from_frame, turn, lens->matrix);
    move_matrix(from_frame, turn, lens->new_matrix);
    move_matrix(back, turn, lens->rotation);
    if (lens->model == RP_LENS_PINHOLE) {
        double *k = lens->distortion, tangential[3] = {k[3], k[2], 0};
        rp_matrix_apply(back, tangential, tangential);
        k[3] = tangential[0];
        k[2] = tangential[1];
    }
}
