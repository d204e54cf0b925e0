#ifndef RP_KERNELS_HDR_H
#define RP_KERNELS_HDR_H

#include "kernels/engine/stage.h"

enum { RP_HDR_CAMERAS = 32 };

typedef struct rp_hdr_values {
    float exposure[RP_HDR_CAMERAS]; /* as a multiple of the shortest */
    float saturation[RP_HDR_CAMERAS];
} rp_hdr_values;

/* All the light that was counted, over all the time that it took, is the best estimate under shot noise. */
RP_MATHS rp_vf rp_hdr(const rp_hdr_values *values, int mode, rp_vf *v, rp_vf *spare, int count) {
    rp_vf light = rp_splat(0.0f), time = light, at_least = rp_invalid();
    RP_UNROLL_CAMERAS
    for (int i = 0; i < count; i++) {
        rp_vm usable = v[i] < values->saturation[i];
        light += rp_select(usable, v[i], 0.0f);
        time += rp_select(usable, values->exposure[i], 0.0f);
        rp_vf bound = v[i] * (1 / values->exposure[i]);
        at_least = rp_select((bound > at_least) | rp_is_invalid(at_least), bound, at_least);
    }
    return rp_select(time > 0.0f, light / time, at_least);
}

#ifdef RP_HOST_HALF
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
        values->exposure[i] = (float)(exposures->numbers[i] / exposures->numbers[shortest]);
        values->saturation[i] = (float)(rp_number(setup, "saturation") * setup->members[i].white);
    }
    phase->layout.white = setup->members[shortest].white;
    return RP_OK;
}

static const rp_stage rp_hdr_stage = {
    .group = RP_GROUP_ACROSS,
    .summary = "Merges cameras by exposure: sum(v) / sum(t) over the valid, unsaturated samples. White is "
               "the shortest exposure's.",
    .details = "t is in units of the shortest exposure. Where all samples are saturated, the result is the "
               "largest v / t. Subtract black first. It takes up to 32 cameras.",
    .options = {{"value", "EXPOSURES", "one for each camera, in any unit",
                 .counts = RP_LIST_UP_TO(RP_HDR_CAMERAS), .min = 1e-9, .max = 1e12},
                {"saturation", "S", "the share of its camera's white from which a sample is saturated",
                 .fallback = "0.98", RP_NUMBER(0.01, 100)}},
    .values_size = sizeof(rp_hdr_values),
    .set_up = set_up_hdr,
};
#endif

#endif
