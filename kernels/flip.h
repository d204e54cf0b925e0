#ifndef RP_KERNELS_FLIP_H
#define RP_KERNELS_FLIP_H

#include "kernels/parts/move.h"

#ifdef RP_HOST_HALF
static int set_up_flip(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    int width = phase->layout.width, height = phase->layout.height;
    const int flips[2][2][3] = {{{-1, 0, width - 1}, {0, 1, 0}}, {{1, 0, 0}, {0, -1, height - 1}}};
    rp_set_up_move(phase, flips[rp_option(setup, "value")->choice], width, height);
    return RP_OK;
}

static const rp_stage rp_flip_stage = {
    .group = RP_GROUP_GEOMETRY,
    .summary = "Mirrors the image. A mosaic's pattern follows.",
    .options = {{"value", "h|v", "h swaps left and right, v top and bottom", .choices = "h|v"}},
    .effect = RP_MOVES_PIXELS,
    .set_up = set_up_flip,
};
#endif

#endif
