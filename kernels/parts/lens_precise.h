/* lens.h's warp in doubles, for the lenses that floats cannot follow, as when their terms nearly cancel. It
 * has only + - * / and square roots, which round alike on every processor. */
#ifndef RP_KERNELS_PARTS_LENS_PRECISE_H
#define RP_KERNELS_PARTS_LENS_PRECISE_H

#include "kernels/engine/stage.h"

#ifndef __CUDACC__
#include <math.h>
#endif

/* The mode is 1 for a fisheye. */
typedef struct rp_lens_precise_values {
    rp_bounds bounds;
    double to_ray[9], k[8]; /* k as in rp_lens */
    double fx, fy, cx, cy;
    double last_r2; /* the turning point, squared */
} rp_lens_precise_values;

/* atan(r) / r. Three halvings of the angle leave a short series. */
RP_MATHS double rp_angle_per_radius(double r2) {
    double ratio = 1, series = 0;
    RP_UNROLL
    for (int i = 0; i < 3; i++) {
        double shrink = 1 / (1 + sqrt(1 + r2));
        r2 *= shrink * shrink;
        ratio *= 2 * shrink;
    }
    RP_UNROLL
    for (int odd = 15; odd > 0; odd -= 2)
        series = 1.0 / odd - r2 * series;
    return ratio * series;
}

/* The depth is above zero for a ray that the lens takes. */
typedef struct rp_traced {
    float x, y, depth;
} rp_traced;

RP_MATHS rp_traced rp_trace_ray(const rp_lens_precise_values *lens, int mode, double x, double y) {
    const double *m = lens->to_ray, *k = lens->k;
    double w = m[6] * x + m[7] * y + m[8], inverse = 1 / w;
    double u = (m[0] * x + m[1] * y + m[2]) * inverse, v = (m[3] * x + m[4] * y + m[5]) * inverse;
    double r2 = u * u + v * v, factor, shift_x = 0, shift_y = 0;
    if (mode) {
        double ratio = rp_angle_per_radius(r2), a2 = r2 * ratio * ratio;
        factor = ratio * (1 + a2 * (k[0] + a2 * (k[1] + a2 * (k[2] + a2 * k[3]))));
    } else {
        factor = (1 + r2 * (k[0] + r2 * (k[1] + r2 * k[4]))) / (1 + r2 * (k[5] + r2 * (k[6] + r2 * k[7]))) +
                 2 * (k[3] * u + k[2] * v);
        shift_x = k[3] * r2;
        shift_y = k[2] * r2;
    }
    rp_traced found = {(float)((u * factor + shift_x) * lens->fx + lens->cx),
                       (float)((v * factor + shift_y) * lens->fy + lens->cy),
                       r2 <= lens->last_r2 ? (float)w : 0.0f};
    return found;
}

RP_MATHS void rp_lens_precise(const rp_lens_precise_values *lens, int mode, rp_vf *x, rp_vf *y) {
    rp_vf u = *x, v = *y, depth = rp_splat(0.0f);
    RP_EACH_LANE {
        rp_traced found = rp_trace_ray(lens, mode, RP_LANE(u), RP_LANE(v));
        RP_LANE(u) = found.x;
        RP_LANE(v) = found.y;
        RP_LANE(depth) = found.depth;
    }
    *x = rp_select(depth > 0.0f, u, rp_invalid());
    *y = v;
}

#endif
