#include "geometry/lens.h"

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
