#ifndef RP_KERNELS_HDR_H
#define RP_KERNELS_HDR_H

#include "kernels/parts/depths.h"

enum { RP_HDR_CAMERAS = 32 };

typedef struct rp_hdr_values {
    float exposure[RP_HDR_CAMERAS]; /* as a multiple of the shortest */
    float saturation[RP_HDR_CAMERAS];
} rp_hdr_values;

/* After stages such as `flat`, each sample has a saturation level of its own, from a dry run. A first phase
 * then marks the saturated samples by a power of two, which the merge can take off again exactly. */
enum { RP_HDR_BY_WHITE, RP_HDR_BY_MARKS };
#define RP_HDR_MARK 0x1p80f
#define RP_HDR_LEAST_MARKED 0x1p50f

typedef void rp_hdr_mark_values;

RP_MATHS rp_vf rp_hdr_mark(const rp_hdr_mark_values *values, int mode, rp_vf v, rp_sample at) {
    return rp_select(v < at.map, v, v * RP_HDR_MARK);
}

/* All the light that was counted, over all the time that it took, is the best estimate under shot noise. */
RP_MATHS rp_vf rp_hdr(const rp_hdr_values *values, int mode, rp_vf *v, rp_vf *spare, int count) {
    rp_vf light = rp_splat(0.0f), time = light, at_least = rp_invalid();
    RP_UNROLL_CAMERAS
    for (int i = 0; i < count; i++) {
        rp_vm usable = v[i] < values->saturation[i];
        light += rp_select(usable, v[i], 0.0f);
        time += rp_select(usable, values->exposure[i], 0.0f);
        rp_vf bound = v[i] * (1 / values->exposure[i]) * (mode == RP_HDR_BY_MARKS ? 1 / RP_HDR_MARK : 1.0f);
        at_least = rp_select((bound > at_least) | rp_is_invalid(at_least), bound, at_least);
    }
    return rp_select(time > 0.0f, light / time, at_least);
}

#ifdef RP_HOST_HALF
static int find_saturation(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    const rp_layout *layout = &setup->dry_run->layout;
    double share = rp_number(setup, "saturation");
    phase->operation = RP_OP_hdr_mark;
    phase->values_size = 0;
    RP_TRY(rp_image_allocate(&phase->made, layout, error));
    for (int y = 0; y < layout->height; y++) {
        const float *tops = rp_image_row(setup->dry_run, y);
        float *levels = rp_image_row(&phase->made, y);
        /* Stages that follow the frames' content, such as `normalize`, make nothing useful of a dry run. */
        for (int i = 0; i < layout->width * layout->channels; i++)
            levels[i] = (float)(share * (tops[i] > 0 && isfinite(tops[i]) ? tops[i] : phase->layout.white));
    }
    return RP_OK;
}

static int set_up_hdr(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    rp_hdr_values *values = phase->values;
    const rp_argument *exposures = rp_option(setup, "value");
    if (exposures->count != setup->member_count)
        return rp_fail(
            error, RP_ERROR_INVALID,
            "there are %d exposures for %d cameras; give one for each, in their order, for up to %d",
            exposures->count, setup->member_count, RP_HDR_CAMERAS);
    int shortest = 0;
    for (int i = 1; i < exposures->count; i++)
        shortest = exposures->numbers[i] < exposures->numbers[shortest] ? i : shortest;
    for (int i = 0; i < exposures->count; i++) {
        /* A shallower camera counts less light, as if its exposure were shorter. */
        values->exposure[i] =
            (float)(exposures->numbers[i] / exposures->numbers[shortest] / rp_depth_factor(setup, i));
        values->saturation[i] = setup->members_are_prepared
                                    ? RP_HDR_LEAST_MARKED
                                    : (float)(rp_number(setup, "saturation") * setup->members[i].white);
    }
    phase->mode = setup->members_are_prepared ? RP_HDR_BY_MARKS : RP_HDR_BY_WHITE;
    phase->white_need = RP_NEEDS_TRUE_WHITE;
    phase->layout.white = setup->members[shortest].white * rp_depth_factor(setup, shortest);
    phase->layout.floats = RP_FLOATS_NEEDED;
    return RP_OK;
}

static const rp_stage rp_hdr_stage = {
    .group = RP_GROUP_ACROSS,
    .summary = "Merges cameras by exposure: sum(v) / sum(t) over the valid, unsaturated samples. White is "
               "the shortest exposure's.",
    .details = "t is in units of the shortest exposure. Where all samples are saturated, the result is the "
               "largest v / t. Saturation is the sensor's, wherever `dark`, `flat` or `gain` have moved it "
               "since. Subtract black first. It takes up to 32 cameras. " RP_ABOUT_DEPTHS,
    .options = {{"value", "EXPOSURES", "one for each camera, in any unit",
                 .counts = RP_LIST_UP_TO(RP_HDR_CAMERAS), .min = 1e-9, .max = 1e12},
                {"saturation", "S", "the share of the sensor's white from which a sample is saturated",
                 .fallback = "0.98", RP_NUMBER(0.01, 100)}},
    .values_size = sizeof(rp_hdr_values),
    .dry_run = RP_FINDS_SATURATION,
    .prepare = find_saturation,
    .set_up = set_up_hdr,
};
#endif

#endif
