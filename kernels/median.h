#ifndef RP_KERNELS_MEDIAN_H
#define RP_KERNELS_MEDIAN_H

#include "kernels/parts/order.h"

/* The mode is the window's side, with this bit on a mosaic. */
enum { RP_MEDIAN_BY_SITE = 8 };

typedef void rp_median_values;

RP_MATHS rp_vf rp_window_median(rp_window window, int channel, int radius, int spacing) {
    rp_vf v[25];
    int side = 2 * radius + 1;
    RP_UNROLL
    for (int i = 0; i < side * side; i++)
        v[i] = rp_channel_tap(window, (i % side - radius) * spacing, (i / side - radius) * spacing, channel);
    return rp_median_of(v, side * side);
}

RP_MATHS rp_vf rp_median(const rp_median_values *values, int mode, rp_window window, int channel) {
    int spacing = mode & RP_MEDIAN_BY_SITE ? 2 : 1;
    rp_vf centre = rp_channel_tap(window, 0, 0, channel);
    rp_vf median = (mode & ~RP_MEDIAN_BY_SITE) == 3 ? rp_window_median(window, channel, 1, spacing)
                                                    : rp_window_median(window, channel, 2, spacing);
    return rp_select(rp_is_valid(centre), median, centre);
}

#ifdef RP_HOST_HALF
static int set_up_median(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    int radius = 1 + rp_option(setup, "value")->choice, spacing = rp_site_spacing(&phase->layout);
    phase->radius = radius * spacing;
    phase->mode = (2 * radius + 1) | (spacing > 1 ? RP_MEDIAN_BY_SITE : 0);
    return RP_OK;
}

static const rp_stage rp_median_stage = {
    .group = RP_GROUP_NEIGHBOURS,
    .summary = "The median of the valid samples in a square window; on a mosaic, of each colour site's own.",
    .details = "An invalid centre stays invalid.",
    .options = {{"value", "3|5", "the window's side", .choices = "3|5"}},
    .set_up = set_up_median,
};
#endif

#endif
