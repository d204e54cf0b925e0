#ifndef RP_KERNELS_RESIZE_H
#define RP_KERNELS_RESIZE_H

#include "kernels/parts/area.h"

#ifdef RP_HOST_HALF
/* In one phase, every new pixel of the side that grows would sum the same long boxes again. So the other side
 * shrinks first, in a phase of its own. */
static bool is_lopsided(rp_area_side shrinking, rp_area_side growing) {
    enum { FACTOR = 4 };
    return shrinking.covered > FACTOR * shrinking.count && growing.count > FACTOR * growing.covered;
}

static int set_up_resize(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    const double *size = rp_option(setup, "value")->numbers;
    RP_TRY(rp_refuse_mosaic(&phase->layout, error));
    rp_area_side across = {(int)size[0], phase->layout.width}, down = {(int)size[1], phase->layout.height};
    if (is_lopsided(across, down) || is_lopsided(down, across)) {
        rp_area_side *growing = across.count > across.covered ? &across : &down;
        growing->count = growing->covered;
        phase->more = true;
    }
    return rp_set_up_area(phase, across, down, error);
}

static const rp_stage rp_resize_stage = {
    .group = RP_GROUP_GEOMETRY,
    .summary =
        "Scales to a size: by the mean over each pixel's area where it shrinks, linearly where it grows.",
    .details = "Each side is judged by itself, and one that grows is held at the edges. It refuses a mosaic.",
    .options = {{"value", "WxH", "the new size", RP_SIZE}},
    .effect = RP_MOVES_PIXELS,
    .set_up = set_up_resize,
};
#endif

#endif
