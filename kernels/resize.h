#ifndef RP_KERNELS_RESIZE_H
#define RP_KERNELS_RESIZE_H

#include "kernels/parts/area.h"

#ifdef RP_HOST_HALF
static int set_up_resize(rp_setup *setup, rp_error *error) {
    const double *size = setup->arguments[0].numbers;
    RP_TRY(rp_refuse_mosaic(&setup->layout, error));
    return rp_set_up_area(setup, (rp_area_side){(int)size[0], setup->layout.width},
                          (rp_area_side){(int)size[1], setup->layout.height}, error);
}

static const rp_stage rp_resize_stage = {
    .group = RP_GROUP_GEOMETRY,
    .summary =
        "Scales to a size: by the mean over each pixel's area where it shrinks, linearly where it grows.",
    .details = "Each side is judged by itself, and one that grows is held at the edges. It refuses a mosaic.",
    .options = {{"value", "WxH", "the new size", RP_SIZE}},
    .set_up = set_up_resize,
};
#endif

#endif
