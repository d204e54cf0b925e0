/* Warps from whole positions to whole positions: crops, flips and quarter turns. They copy samples exactly.
 */
#ifndef RP_KERNELS_PARTS_MOVE_H
#define RP_KERNELS_PARTS_MOVE_H

#include "kernels/parts/placement.h"

typedef struct rp_move_values {
    rp_bounds bounds;
    float rows[2][3]; /* the source's x and y, from the output's x, y and 1 */
} rp_move_values;

RP_MATHS void rp_move(const rp_move_values *values, int mode, rp_vf *x, rp_vf *y) {
    (void)mode;
    rp_vf u = *x, v = *y;
    *x = rp_fma(u, values->rows[0][0], rp_fma(v, values->rows[0][1], values->rows[0][2]));
    *y = rp_fma(u, values->rows[1][0], rp_fma(v, values->rows[1][1], values->rows[1][2]));
}

#ifdef RP_HOST_HALF
static void rp_set_up_move(rp_phase *phase, const int rows[2][3], int width, int height) {
    rp_move_values *values = phase->values;
    rp_layout *layout = &phase->layout;
    for (int row = 0; row < 2; row++)
        for (int column = 0; column < 3; column++)
            values->rows[row][column] = (float)rows[row][column];
    rp_place(phase, (const double[2][3]){{rows[0][0], rows[0][1], rows[0][2]},
                                         {rows[1][0], rows[1][1], rows[1][2]}});
    /* The new pattern is that whose red cell comes from the old red cell. */
    int red = (int)layout->bayer - RP_BAYER_RGGB;
    for (int cell = 0; red >= 0 && cell < 4; cell++) {
        int x = rows[0][0] * (cell % 2) + rows[0][1] * (cell / 2) + rows[0][2];
        int y = rows[1][0] * (cell % 2) + rows[1][1] * (cell / 2) + rows[1][2];
        if ((x & 1) + 2 * (y & 1) == red)
            layout->bayer = (rp_bayer)(RP_BAYER_RGGB + cell);
    }
    layout->width = width;
    layout->height = height;
    phase->operation = RP_OP_move;
    phase->mode = rows[0][1] != 0; /* rows become columns */
    phase->is_exact = true;
    phase->values_size = sizeof *values;
}
#endif

#endif
