/* Homographies, as 3x3 matrices that act on columns (x, y, 1). */
#ifndef RP_TOOLS_ALIGN_TRANSFORM_H
#define RP_TOOLS_ALIGN_TRANSFORM_H

#include <math.h>

typedef struct rp_transform {
    double at[3][3];
} rp_transform;

typedef struct rp_position {
    double x, y;
} rp_position;

/* Scales about the origin, then shifts. */
static inline rp_transform rp_transform_placing(double scale, double x, double y) {
    return (rp_transform){{{scale, 0, x}, {0, scale, y}, {0, 0, 1}}};
}

static inline rp_transform rp_transform_turning(double radians) {
    return (rp_transform){{{cos(radians), -sin(radians), 0}, {sin(radians), cos(radians), 0}, {0, 0, 1}}};
}

static inline rp_transform rp_transform_chain(rp_transform first, rp_transform then) {
    rp_transform product = {0};
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            for (int i = 0; i < 3; i++)
                product.at[row][column] += then.at[row][i] * first.at[i][column];
    return product;
}

/* The adjugate, scaled so that its last entry is 1; a fit that degenerates gets one too. */
static inline rp_transform rp_transform_inverse(rp_transform m) {
    rp_transform inverse;
    double last = m.at[0][0] * m.at[1][1] - m.at[0][1] * m.at[1][0];
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 3; column++) {
            const double *a = m.at[(column + 1) % 3], *b = m.at[(column + 2) % 3];
            int i = (row + 1) % 3, j = (row + 2) % 3;
            inverse.at[row][column] = (a[i] * b[j] - a[j] * b[i]) / last + 0.0; /* no negative zeros */
        }
    }
    return inverse;
}

static inline rp_position rp_transform_apply(const rp_transform *m, double x, double y) {
    double scale = 1 / (m->at[2][0] * x + m->at[2][1] * y + m->at[2][2]);
    return (rp_position){(m->at[0][0] * x + m->at[0][1] * y + m->at[0][2]) * scale,
                         (m->at[1][0] * x + m->at[1][1] * y + m->at[1][2]) * scale};
}

#endif
