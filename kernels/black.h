#ifndef RP_KERNELS_BLACK_H
#define RP_KERNELS_BLACK_H

#include "kernels/engine/stage.h"

typedef struct rp_black_values {
    float level[RP_SITES];
} rp_black_values;

RP_MATHS rp_vf rp_black(const rp_black_values *values, int mode, rp_vf v, rp_sample at) {
    return v - rp_by_site(values->level, at);
}

#ifdef RP_HOST_HALF
static int set_up_black(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    rp_black_values *values = phase->values;
    const rp_argument *levels = rp_option(setup, "value");
    double largest = levels->numbers[0];
    for (int i = 1; i < levels->count; i++)
        largest = fmax(largest, levels->numbers[i]);
    phase->layout.white -= largest;

    for (int site = 0; site < RP_SITES; site++)
        values->level[site] = (float)largest;
    if (levels->count == 4)
        phase->passes_through = !rp_spread_colours(&phase->layout, levels->numbers, values->level);
    return RP_OK;
}

static const rp_stage rp_black_stage = {
    .group = RP_GROUP_SAMPLES,
    .summary = "Subtracts the black level: v - L. White falls by the largest L.",
    .details = "Of four levels, Gr is the green in red's row. RGB takes the two greens' mean.",
    .fits = "a mosaic (see --bayer) or RGB for four levels",
    .options = {{"value", "L|R,Gr,Gb,B", "one level, or one per Bayer site",
                 RP_ANY_NUMBERS(RP_LIST_OF(1) | RP_LIST_OF(4))}},
    .values_size = sizeof(rp_black_values),
    .set_up = set_up_black,
};
#endif

#endif
