#ifndef RP_KERNELS_ROTATE_H
#define RP_KERNELS_ROTATE_H

#include "kernels/parts/move.h"

#ifdef RP_HOST_HALF
static int set_up_rotate(rp_setup *setup, rp_error *error) {
    int width = setup->layout.width, height = setup->layout.height, turn = setup->arguments[0].choice;
    const int turns[3][2][3] = {{{0, 1, 0}, {-1, 0, height - 1}},
                                {{-1, 0, width - 1}, {0, -1, height - 1}},
                                {{0, -1, width - 1}, {1, 0, 0}}};
    rp_set_up_move(setup, turns[turn], turn == 1 ? width : height, turn == 1 ? height : width);
    return RP_OK;
}

static const rp_stage rp_rotate_stage = {
    .group = RP_GROUP_GEOMETRY,
    .summary = "Turns the image clockwise. A mosaic's pattern follows.",
    .options = {{"value", "90|180|270", "degrees", .choices = "90|180|270"}},
    .set_up = set_up_rotate,
};
#endif

#endif
