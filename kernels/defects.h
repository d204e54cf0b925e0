#ifndef RP_KERNELS_DEFECTS_H
#define RP_KERNELS_DEFECTS_H

#include "kernels/parts/order.h"

/* The mode's bits. Above them, for listed pixels, is the channel that marks those. */
enum { RP_DEFECTS_BY_SITE = 1, RP_DEFECTS_LISTED = 2, RP_DEFECTS_MARK_SHIFT = 2 };

typedef struct rp_defects_values {
    float margin; /* in counts */
} rp_defects_values;

RP_MATHS rp_vf rp_neighbour(rp_window window, int mode, int neighbour, int channel) {
    int spacing = mode & RP_DEFECTS_BY_SITE ? 2 : 1, place = neighbour + (neighbour >= 4);
    return rp_channel_tap(window, (place % 3 - 1) * spacing, (place / 3 - 1) * spacing, channel);
}

RP_MATHS rp_vf rp_mend_listed(int mode, rp_window window, int channel) {
    int marks = mode >> RP_DEFECTS_MARK_SHIFT;
    rp_vf centre = rp_channel_tap(window, 0, 0, channel), around[8];
    rp_vm listed = rp_channel_tap(window, 0, 0, marks) > 0.0f;
    if (!rp_any(listed))
        return centre;
    RP_UNROLL
    for (int i = 0; i < 8; i++)
        around[i] = rp_select(rp_neighbour(window, mode, i, marks) > 0.0f, rp_invalid(),
                              rp_neighbour(window, mode, i, channel));
    return rp_select(listed, rp_median_of(around, 8), centre);
}

/* Whether the light of a spot reaches the pixels that touch the centre, whatever their colour. Each is held
 * against the two of its own colour to either side, across the line from the centre. One must top both, which
 * none does at an edge. One on the other axis must top either, which none does beside a pair of defects.
 * `sign` is -1 for a dark spot. */
RP_MATHS rp_vm rp_is_spot(int mode, rp_window window, int channel, rp_vf sign, rp_vf least) {
    int spacing = mode & RP_DEFECTS_BY_SITE ? 2 : 1;
    /* Counted in floats, as a GPU adds twice as fast as it compares. */
    rp_vf both = rp_splat(0.0f), either[2];
    RP_UNROLL
    for (int i = 0; i < 4; i++) {
        int step = i % 2 * 2 - 1, dx = i < 2 ? step : 0, dy = i < 2 ? 0 : step;
        rp_vf own = rp_channel_tap(window, dx, dy, channel) * sign, tops[2];
        RP_UNROLL
        for (int side = 0, apart = spacing; side < 2; side++, apart = -apart) {
            rp_vf other = rp_channel_tap(window, dx + dy * apart, dy + dx * apart, channel);
            tops[side] = rp_select(rp_fma(other, -sign, own) > least, 1.0f, 0.0f);
        }
        both = rp_fma(tops[0], tops[1], both);
        either[i / 2] = i % 2 ? either[i / 2] + tops[0] + tops[1] : tops[0] + tops[1];
    }
    return both * either[0] * either[1] > 0.0f;
}

/* `noise` is the spread of the half of the neighbours that a spot would light least. */
RP_MATHS rp_vf rp_mend_unless_spot(int mode, rp_window window, int channel, rp_vf median, rp_vf noise,
                                   rp_vm bright) {
    rp_vf centre = rp_channel_tap(window, 0, 0, channel), height = rp_abs(centre - median);
    /* As the noise also shows the spot's own slope, twice that is held between 4 and 12 % of the height. */
    rp_vf least = rp_min(rp_max(noise + noise, height * 0.04f), height * 0.12f);
    /* With an invalid neighbour the order is of no use. */
    rp_vf sizes = rp_abs(rp_neighbour(window, mode, 0, channel));
    RP_UNROLL
    for (int i = 1; i < 8; i++)
        sizes = sizes + rp_abs(rp_neighbour(window, mode, i, channel));
    rp_vm spot = rp_is_spot(mode, window, channel, rp_select(bright, 1.0f, -1.0f), least);
    return rp_select(spot | rp_is_invalid(sizes), centre, median);
}

/* A defect stands out from all but one of its neighbours, which spares edges and lines and still finds pairs.
 * It does so by the margin plus twice their own spread, which spares texture. */
RP_MATHS rp_vf rp_mend_detected(float margin, int mode, rp_window window, int channel) {
    /* In this order, the sort begins with the comparisons of the test before it. */
    const int order[8] = {0, 1, 2, 3, 7, 4, 5, 6};
    rp_vf centre = rp_channel_tap(window, 0, 0, channel), around[8];
    RP_UNROLL
    for (int i = 0; i < 8; i++)
        around[i] = rp_neighbour(window, mode, order[i], channel);
    /* A defect passes the margin against three of any four neighbours, which most samples fail at less cost.
     */
    rp_vf upper = rp_max(rp_min(around[0], around[4]), rp_min(around[2], around[6]));
    rp_vf lower = rp_min(rp_max(around[0], around[4]), rp_max(around[2], around[6]));
    if (!rp_any(rp_max(centre - upper, lower - centre) > margin))
        return centre;
    rp_sort(around, 8);
    rp_vm far = rp_max(centre - around[6], around[1] - centre) > rp_fma(around[5] - around[2], 2.0f, margin);
    if (!rp_any(far))
        return centre;
    rp_vf median = rp_fma(around[3], 0.5f, 0.5f * around[4]);
    rp_vm bright = centre > median;
    rp_vf noise = rp_select(bright, around[3] - around[0], around[7] - around[4]);
    return rp_select(far, rp_mend_unless_spot(mode, window, channel, median, noise, bright), centre);
}

RP_MATHS rp_vf rp_defects(const rp_defects_values *values, int mode, rp_window window, int channel) {
    return mode & RP_DEFECTS_LISTED ? rp_mend_listed(mode, window, channel)
                                    : rp_mend_detected(values->margin, mode, window, channel);
}

#ifdef RP_HOST_HALF
#include "formats/calibration/defect_marks.h"

static int mark_defects(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    RP_TRY(rp_make_map(phase, RP_U16, error));
    RP_TRY(rp_mark_defects(rp_option(setup, "value")->text, &phase->layout, &phase->made, error));
    phase->operation = RP_OP_attach;
    phase->layout.channels++;
    phase->more = true;
    return RP_OK;
}

static int set_up_defects(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    bool listed = rp_option(setup, "value")->text;
    if (listed && setup->phase_number == 0)
        return mark_defects(setup, phase, error);
    phase->radius = rp_site_spacing(&phase->layout);
    phase->mode = phase->radius > 1 ? RP_DEFECTS_BY_SITE : 0;
    if (listed)
        phase->mode |= RP_DEFECTS_LISTED | --phase->layout.channels << RP_DEFECTS_MARK_SHIFT;
    ((rp_defects_values *)phase->values)->margin = (float)(rp_number(setup, "margin") * setup->likely_white);
    phase->white_need = listed ? RP_TAKES_ANY_WHITE : RP_TAKES_LIKELY_WHITE;
    return RP_OK;
}

static const rp_stage rp_defects_stage = {
    .group = RP_GROUP_NEIGHBOURS,
    .summary = "Replaces hot and dead pixels with the median of their eight neighbours of the same colour.",
    .details =
        "A listed pixel takes the median of those that are valid and not listed, and is invalid if "
        "none is. For the list, see calibration-files.md#defect-lists.\n"
        "Without a list, a sample is replaced if all eight are valid and, taking them in order, it is "
        "above the 7th or below the 2nd by more than margin * white + 2 * (6th - 3rd). Edges and "
        "lines stay. So does a star or spot, whose light also reaches the pixels that touch it, of any "
        "colour, along both axes. One that lights a single pixel looks like a defect, and only a list "
        "tells them apart. Where nobody states the white of integers, the margin follows the depth that the "
        "first frames reach, from 10 bits.",
    .options = {{"value", "FILE",
                 "a list of x,y as CSV or .npy, or a .npy mask; without it, they are detected in each frame",
                 .optional = true, .text = RP_TEXT_PATH},
                {"margin", "M", "how far a detected one stands out at least, as a share of white",
                 .fallback = "0.03", RP_NUMBER(0, 1)}},
    .values_size = sizeof(rp_defects_values),
    .set_up = set_up_defects,
};
#endif

#endif
