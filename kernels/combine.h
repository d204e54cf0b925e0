#ifndef RP_KERNELS_COMBINE_H
#define RP_KERNELS_COMBINE_H

#include "kernels/parts/depths.h"
#include "kernels/parts/order.h"

enum { RP_COMBINE_MEAN, RP_COMBINE_MEDIAN, RP_COMBINE_MIN, RP_COMBINE_MAX, RP_COMBINE_SUM, RP_COMBINE_SIGMA };

typedef struct rp_combine_values {
    float spread; /* how many median absolute deviations from the median a sample may lie */
} rp_combine_values;

RP_MATHS rp_vf rp_clipped_mean(rp_vf *v, rp_vf *spare, int count, float spread) {
    RP_UNROLL_CAMERAS
    for (int i = 0; i < count; i++)
        spare[i] = v[i];
    rp_vf median = rp_median_of(spare, count);
    RP_UNROLL_CAMERAS
    for (int i = 0; i < count; i++)
        spare[i] = rp_abs(v[i] - median);
    rp_vf limit = spread * rp_median_of(spare, count);
    RP_UNROLL_CAMERAS
    for (int i = 0; i < count; i++)
        v[i] = rp_select(rp_abs(v[i] - median) <= limit, v[i], rp_invalid());
    rp_vf kept = rp_replace_invalid(v, count, rp_splat(0.0f));
    return rp_select(kept > 0.0f, rp_sum(v, count) / kept, median);
}

RP_MATHS rp_vf rp_extreme(rp_vf *v, int count, bool greatest) {
    rp_vf extreme = greatest ? -rp_infinity() : rp_infinity();
    rp_vf valid = rp_replace_invalid(v, count, extreme);
    RP_UNROLL_CAMERAS
    for (int i = 0; i < count; i++)
        extreme = greatest ? rp_max(extreme, v[i]) : rp_min(extreme, v[i]);
    return rp_select(valid > 0.0f, extreme, rp_invalid());
}

RP_MATHS rp_vf rp_combine(const rp_combine_values *values, int mode, rp_vf *v, rp_vf *spare, int count) {
    rp_even_depths(values, mode, v, count);
    mode &= ~RP_UNEQUAL_DEPTHS;
    if (mode == RP_COMBINE_MEDIAN)
        return rp_median_of(v, count);
    if (mode == RP_COMBINE_SIGMA)
        return rp_clipped_mean(v, spare, count, values->spread);
    if (mode == RP_COMBINE_MIN || mode == RP_COMBINE_MAX)
        return rp_extreme(v, count, mode == RP_COMBINE_MAX);
    rp_vf valid = rp_replace_invalid(v, count, rp_splat(0.0f)), sum = rp_sum(v, count);
    return rp_select(valid > 0.0f, mode == RP_COMBINE_MEAN ? sum / valid : sum, rp_invalid());
}

#ifdef RP_HOST_HALF
static int set_up_combine(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    phase->mode = rp_option(setup, "value")->choice;
    *(rp_combine_values *)phase->values = (rp_combine_values){(float)(rp_number(setup, "kappa") * 1.4826)};
    if (phase->mode != RP_COMBINE_SUM)
        return rp_set_up_depths(setup, phase, error);
    phase->layout.white = 0;
    for (int i = 0; i < setup->member_count; i++)
        phase->layout.white += setup->members[i].white;
    return RP_OK;
}

static const rp_stage rp_combine_stage = {
    .group = RP_GROUP_ACROSS,
    .summary = "Merges equal-sized cameras, pixel by pixel, over their valid samples. White is the largest "
               "of theirs, or for sum their sum.",
    .details = "An even count's median is the mean of the middle two. `sigma` is the mean of what lies "
               "within kappa * 1.4826 MAD of the median, or else the median. " RP_ABOUT_DEPTHS
               " Only `sum` adds their counts as they are.",
    .options = {{"value", "mean|median|min|max|sum|sigma", "the method",
                 .choices = "mean|median|min|max|sum|sigma"},
                {"kappa", "K", "for sigma", .fallback = "3", RP_NUMBER(0, 1e6)}},
    .values_size = sizeof(rp_combine_values),
    .set_up = set_up_combine,
};
#endif

#endif
