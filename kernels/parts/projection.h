/* A 3x3 projective map of positions. It works from the picture's centre, which halves a float's rounding. */
#ifndef RP_KERNELS_PARTS_PROJECTION_H
#define RP_KERNELS_PARTS_PROJECTION_H

#include "kernels/engine/stage.h"

typedef struct rp_projection {
    float rows[3][3];
    float centre_x, centre_y;
} rp_projection;

/* Gives the homogeneous coordinate `row`. */
RP_MATHS rp_vf rp_project(const rp_projection *map, int row, rp_vf x, rp_vf y) {
    return rp_fma(x - map->centre_x, map->rows[row][0],
                  rp_fma(y - map->centre_y, map->rows[row][1], map->rows[row][2]));
}

/* 1 / w for a last coordinate, or invalid beyond the horizon. */
RP_MATHS rp_vf rp_inverse_ahead(rp_vf w) {
    return rp_select(w > 1e-30f, rp_reciprocal(w), rp_invalid());
}

#ifdef RP_HOST_HALF
/* For positions in an image of this layout. The matrix is scaled by a positive number, to suit floats. */
static rp_projection rp_make_projection(const double matrix[9], const rp_layout *from) {
    int centre_x = from->width / 2, centre_y = from->height / 2;
    double rows[3][3];
    for (int row = 0; row < 3; row++) {
        const double *given = matrix + (ptrdiff_t)3 * row;
        rows[row][0] = given[0];
        rows[row][1] = given[1];
        rows[row][2] = given[0] * centre_x + given[1] * centre_y + given[2];
    }
    double scale = fmax(fabs(rows[2][2]), fabs(rows[2][0]) * from->width + fabs(rows[2][1]) * from->height);
    rp_projection map = {.centre_x = (float)centre_x, .centre_y = (float)centre_y};
    for (int i = 0; i < 9; i++)
        map.rows[i / 3][i % 3] = (float)(rows[i / 3][i % 3] / scale);
    return map;
}

static void rp_take_size(const rp_argument *size, rp_layout *layout) {
    layout->width = size->text ? (int)size->numbers[0] : layout->width;
    layout->height = size->text ? (int)size->numbers[1] : layout->height;
}
#endif

#endif
