/* Vectors of three numbers. */
#ifndef RP_GEOMETRY_VECTOR_H
#define RP_GEOMETRY_VECTOR_H

#include <math.h>

static inline double rp_vector_dot(const double a[3], const double b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static inline void rp_vector_normalize(double vector[3]) {
    double scale = 1 / sqrt(rp_vector_dot(vector, vector));
    for (int i = 0; i < 3; i++)
        vector[i] *= scale;
}

/* Two vectors of length 1, at right angles to each other and to `unit`. */
static inline void rp_vector_basis(const double unit[3], double across[2][3]) {
    int axis = fabs(unit[0]) > 0.5;
    for (int i = 0; i < 3; i++)
        across[0][i] = (i == axis) - unit[axis] * unit[i];
    rp_vector_normalize(across[0]);
    for (int i = 0; i < 3; i++)
        across[1][i] =
            unit[(i + 1) % 3] * across[0][(i + 2) % 3] - unit[(i + 2) % 3] * across[0][(i + 1) % 3];
}

#endif
