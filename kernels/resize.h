#ifndef RP_KERNELS_RESIZE_H
#define RP_KERNELS_RESIZE_H

#include "kernels/parts/area.h"
#include "kernels/parts/by_channel.h"
#include "kernels/parts/nearest.h"

#ifdef RP_HOST_HALF
/* In one phase, every new pixel of the side that grows would sum the same long boxes again. So the other side
 * shrinks first, in a phase of its own. */
static bool is_lopsided(rp_area_side shrinking, rp_area_side growing) {
    enum { FACTOR = 4 };
    return shrinking.covered > FACTOR * shrinking.count && growing.count > FACTOR * growing.covered;
}

static int resize_by_area(rp_phase *phase, int width, int height, rp_error *error) {
    rp_area_side across = {width, phase->layout.width}, down = {height, phase->layout.height};
    if (is_lopsided(across, down) || is_lopsided(down, across)) {
        rp_area_side *growing = across.count > across.covered ? &across : &down;
        growing->count = growing->covered;
        phase->more = true;
    }
    return rp_set_up_area(phase, across, down, error);
}

/* The largest of the frame's aspect, to the nearest pixel, in the middle of the result. */
static rp_rect fit_inside(const rp_layout *frame, int width, int height) {
    bool fills_width = (int64_t)frame->width * height >= (int64_t)frame->height * width;
    double other = fills_width ? (double)frame->height * width / frame->width
                               : (double)frame->width * height / frame->height;
    int side = (int)fmax(1, round(other));
    return fills_width ? (rp_rect){0, (height - side) / 2, width, side}
                       : (rp_rect){(width - side) / 2, 0, side, height};
}

static int set_up_resize(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    const rp_layout *frame = &phase->layout;
    const double *size = rp_option(setup, "value")->numbers;
    int width = (int)size[0], height = (int)size[1];
    bool pads = rp_option(setup, "fit")->choice, picks = rp_option(setup, "method")->choice;
    RP_TRY(rp_refuse_mosaic(frame, error));
    if (!pads && rp_option(setup, "fill")->given)
        return rp_fail(error, RP_ERROR_INVALID, "fill is for a border; add fit=pad, or leave it out");
    if (!pads && !picks)
        return resize_by_area(phase, width, height, error);

    float fill[RP_SITES] = {0};
    RP_TRY(rp_take_by_channel(setup, "fill", frame, fill, error));
    rp_rect picture = pads ? fit_inside(frame, width, height) : (rp_rect){0, 0, width, height};
    /* After a first phase one side fills the result, so the picture is the frame. */
    if (!picks && (picture.width != frame->width || picture.height != frame->height)) {
        phase->more = picture.width != width || picture.height != height;
        return resize_by_area(phase, picture.width, picture.height, error);
    }
    memcpy(((rp_nearest_values *)phase->values)->fill, fill, sizeof fill);
    return rp_set_up_nearest(phase, picture, width, height, error);
}

static const rp_stage rp_resize_stage = {
    .group = RP_GROUP_GEOMETRY,
    .summary =
        "Scales to a size: by the mean over each pixel's area where it shrinks, linearly where it grows.",
    .details =
        "Each side is judged by itself, and one that grows is held at the edges. `nearest` copies the "
        "pixel under each centre instead, as labels and depths need. It refuses a mosaic.\n"
        "`pad` scales the frame until one side fits, and rounds the other to the nearest pixel. An odd "
        "pixel of border goes to the right or the bottom. The border is valid, and `fill` is in counts like "
        "the samples: 114 of a white of 255 is the same gray as 1831 of 4095.",
    .options = {{"value", "WxH", "the new size", RP_SIZE},
                {"fit", "stretch|pad", "pad keeps the aspect, centred in a border", .fallback = "stretch",
                 .choices = "stretch|pad"},
                {"fill", "V", "the border's counts; one for all channels, or one for each", .fallback = "0",
                 RP_ANY_NUMBERS(RP_LIST_UP_TO(RP_MAX_CHANNELS))},
                {"method", "area|nearest", "how it samples", .fallback = "area", .choices = "area|nearest"}},
    .effect = RP_MOVES_PIXELS,
    .set_up = set_up_resize,
};
#endif

#endif
