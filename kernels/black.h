#ifndef RP_KERNELS_BLACK_H
#define RP_KERNELS_BLACK_H

#include "kernels/parts/placement.h"

typedef struct rp_black_values {
    float level[RP_SITES];
} rp_black_values;

RP_MATHS rp_vf rp_black(const rp_black_values *values, int mode, rp_vf v, rp_sample at) {
    return v - rp_by_site(values->level, at);
}

#ifdef RP_HOST_HALF
static int take_own_levels(const rp_setup *setup, rp_phase *phase, rp_argument *levels, rp_error *error) {
    const rp_layout *layout = &phase->layout;
    if (layout->corrected & (RP_BLACK | RP_SHADING | RP_OTHER_SCALING))
        return rp_fail(
            error, RP_ERROR_INVALID,
            "an earlier stage has changed the black level that the frame states; begin the pipeline "
            "with `black tags`, and take it off only there");
    if (!(setup->source->stated & RP_BLACK))
        return rp_fail(error, RP_ERROR_INVALID,
                       "the frame states no black level; give the number, as in `black 64`");
    phase->reads_tags = true;
    levels->count = layout->bayer || layout->channels == 3 ? 4 : 1;
    const double scale = ldexp(layout->white / setup->source->white, -setup->source->shift);
    for (int i = 0; setup->tags && i < levels->count; i++)
        levels->numbers[i] = setup->tags->colour.black[rp_colour_in_camera(layout, i)] * scale;
    return RP_OK;
}

static int set_up_black(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    rp_black_values *values = phase->values;
    rp_argument levels = *rp_option(setup, "value");
    if (levels.choice == 0)
        RP_TRY(take_own_levels(setup, phase, &levels, error));
    double largest = levels.numbers[0];
    for (int i = 1; i < levels.count; i++)
        largest = fmax(largest, levels.numbers[i]);
    phase->layout.white -= largest;
    phase->layout.corrected |= RP_BLACK;

    for (int site = 0; site < RP_SITES; site++)
        values->level[site] = (float)largest;
    if (levels.count == 4)
        phase->passes_through = !rp_spread_colours(&phase->layout, levels.numbers, values->level);
    return RP_OK;
}

static const rp_stage rp_black_stage = {
    .group = RP_GROUP_SAMPLES,
    .summary = "Subtracts the black level: v - L. White falls by the largest L.",
    .details = "Of four levels, Gr is the green in red's row. RGB takes the two greens' mean.",
    .fits = "a mosaic (see --bayer) or RGB for four levels",
    .options = {{"value", "L|R,Gr,Gb,B|tags",
                 "one level, one per Bayer site, or those that each frame states", .choices = "tags",
                 RP_ANY_NUMBERS(RP_LIST_OF(1) | RP_LIST_OF(4))}},
    .values_size = sizeof(rp_black_values),
    .set_up = set_up_black,
};
#endif

#endif
