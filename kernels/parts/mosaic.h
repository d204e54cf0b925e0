/* Which colour a stencil stands on. */
#ifndef RP_KERNELS_PARTS_MOSAIC_H
#define RP_KERNELS_PARTS_MOSAIC_H

#include "kernels/engine/stage.h"

/* The pattern, in a mode's low bits. */
enum { RP_RED_IN_ODD_COLUMNS = 1, RP_RED_IN_ODD_ROWS = 2 };

RP_MATHS bool rp_is_red_row(int mode, rp_window window) {
    return window.odd_row == ((mode & RP_RED_IN_ODD_ROWS) != 0);
}

RP_MATHS rp_vm rp_is_green(int mode, rp_window window) {
    bool green_is_odd = rp_is_red_row(mode, window) != ((mode & RP_RED_IN_ODD_COLUMNS) != 0);
    return green_is_odd ? window.odd_column : window.even_column;
}

/* `own` is the colour, red or blue, that this row of the mosaic has. */
RP_MATHS void rp_arrange_colours(int mode, rp_window window, rp_vf own, rp_vf green, rp_vf other,
                                 rp_vf *rgb) {
    rgb[0] = rp_is_red_row(mode, window) ? own : other;
    rgb[1] = green;
    rgb[2] = rp_is_red_row(mode, window) ? other : own;
}

#endif
