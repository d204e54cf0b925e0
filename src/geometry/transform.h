/* Homographies, as 3x3 matrices that act on columns (x, y, 1). */
#ifndef RP_GEOMETRY_TRANSFORM_H
#define RP_GEOMETRY_TRANSFORM_H

#include "geometry/matrix.h"

#include <math.h>

typedef struct rp_transform {
    double at[9];
} rp_transform;

typedef struct rp_position {
    double x, y;
} rp_position;

/* Scales about the origin, then shifts. */
static inline rp_transform rp_transform_scale_shift(double scale, double x, double y) {
    return (rp_transform){{scale, 0, x, 0, scale, y, 0, 0, 1}};
}

static inline rp_transform rp_transform_rotation(double radians) {
    return (rp_transform){{cos(radians), -sin(radians), 0, sin(radians), cos(radians), 0, 0, 0, 1}};
}

static inline rp_transform rp_transform_chain(rp_transform first, rp_transform then) {
    rp_transform product;
    rp_matrix_multiply(then.at, first.at, product.at);
    return product;
}

/* The adjugate, scaled so that its last entry is 1; a fit that degenerates gets one too. */
static inline rp_transform rp_transform_inverse(rp_transform m) {
    rp_transform inverse;
    rp_matrix_adjugate(m.at, inverse.at);
    double last = inverse.at[8];
    for (int i = 0; i < 9; i++)
        inverse.at[i] = inverse.at[i] / last + 0.0; /* no negative zeros */
    return inverse;
}

static inline rp_position rp_transform_apply(const rp_transform *m, double x, double y) {
    double scale = 1 / (m->at[6] * x + m->at[7] * y + m->at[8]);
    return (rp_position){(m->at[0] * x + m->at[1] * y + m->at[2]) * scale,
                         (m->at[3] * x + m->at[4] * y + m->at[5]) * scale};
}

#endif
