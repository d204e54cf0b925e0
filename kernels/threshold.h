#ifndef RP_KERNELS_THRESHOLD_H
#define RP_KERNELS_THRESHOLD_H

#include "kernels/engine/stage.h"

typedef struct rp_threshold_values {
    float level, white;
} rp_threshold_values;

RP_MATHS rp_vf rp_threshold(const rp_threshold_values *values, int mode, rp_vf v, rp_sample at) {
    return rp_select(v > values->level, values->white, rp_select(rp_is_valid(v), 0.0f, v));
}

#ifdef RP_HOST_HALF
static int set_up_threshold(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    *(rp_threshold_values *)phase->values =
        (rp_threshold_values){(float)rp_number(setup, "value"), (float)phase->layout.white};
    rp_bound_by_white(&phase->layout);
    return RP_OK;
}

static const rp_stage rp_threshold_stage = {
    .group = RP_GROUP_SAMPLES,
    .summary = "Gives white where v > T, else 0.",
    .options = {{"value", "T", "the level in counts, taken as float32", RP_ANY_NUMBER}},
    .values_size = sizeof(rp_threshold_values),
    .set_up = set_up_threshold,
};
#endif

#endif
