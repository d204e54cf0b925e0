#ifndef RP_KERNELS_CROP_H
#define RP_KERNELS_CROP_H

#include "kernels/parts/move.h"

#ifdef RP_HOST_HALF
static int set_up_crop(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    const double *box = rp_option(setup, "value")->numbers;
    int x = (int)box[0], y = (int)box[1], width = (int)box[2], height = (int)box[3];
    if (!width || !height || x + width > phase->layout.width || y + height > phase->layout.height)
        return rp_fail(error, RP_ERROR_INVALID,
                       "%dx%d at %d,%d is not a part of the %dx%d frame; give X,Y,W,H within it", width,
                       height, x, y, phase->layout.width, phase->layout.height);
    rp_set_up_move(phase, (const int[2][3]){{1, 0, x}, {0, 1, y}}, width, height);
    return RP_OK;
}

static const rp_stage rp_crop_stage = {
    .group = RP_GROUP_GEOMETRY,
    .summary = "Cuts out a rectangle. A mosaic's pattern follows.",
    .options = {{"value", "X,Y,W,H", "its top-left pixel and its size", .counts = RP_LIST_OF(4), .min = 0,
                 .max = RP_MAX_SIDE, .whole = true}},
    .effect = RP_MOVES_PIXELS,
    .set_up = set_up_crop,
};
#endif

#endif
