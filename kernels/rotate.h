#ifndef RP_KERNELS_ROTATE_H
#define RP_KERNELS_ROTATE_H

#include "kernels/parts/move.h"

#ifdef RP_HOST_HALF
static int set_up_rotate(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    int width = phase->layout.width, height = phase->layout.height, turn = rp_option(setup, "value")->choice;
    const int turns[3][2][3] = {{{0, 1, 0}, {-1, 0, height - 1}},
                                {{-1, 0, width - 1}, {0, -1, height - 1}},
                                {{0, -1, width - 1}, {1, 0, 0}}};
    rp_set_up_move(phase, turns[turn], turn == 1 ? width : height, turn == 1 ? height : width);
    return RP_OK;
}

static const rp_stage rp_rotate_stage = {
    .group = RP_GROUP_GEOMETRY,
    .summary = "Turns the image clockwise. A mosaic's pattern follows.",
    .options = {{"value", "90|180|270", "degrees", .choices = "90|180|270"}},
    .effect = RP_MOVES_PIXELS,
    .set_up = set_up_rotate,
};
#endif

#endif
