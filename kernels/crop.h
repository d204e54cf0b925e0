#ifndef RP_KERNELS_CROP_H
#define RP_KERNELS_CROP_H

#include "kernels/parts/move.h"

#ifdef RP_HOST_HALF
static int set_up_crop(rp_setup *setup, rp_error *error) {
    const double *box = setup->arguments[0].numbers;
    int x = (int)box[0], y = (int)box[1], width = (int)box[2], height = (int)box[3];
    if (!width || !height || x + width > setup->layout.width || y + height > setup->layout.height)
        return rp_fail(error, RP_ERROR_INVALID,
                       "%dx%d at %d,%d is not a part of the %dx%d frame; give X,Y,W,H within it", width,
                       height, x, y, setup->layout.width, setup->layout.height);
    rp_set_up_move(setup, (const int[2][3]){{1, 0, x}, {0, 1, y}}, width, height);
    return RP_OK;
}

static const rp_stage rp_crop_stage = {
    .group = RP_GROUP_GEOMETRY,
    .summary = "Cuts out a rectangle. A mosaic's pattern follows.",
    .options = {{"value", "X,Y,W,H", "its top-left pixel and its size", .counts = RP_LIST_OF(4), .min = 0,
                 .max = RP_MAX_SIDE, .whole = true}},
    .set_up = set_up_crop,
};
#endif

#endif
