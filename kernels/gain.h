#ifndef RP_KERNELS_GAIN_H
#define RP_KERNELS_GAIN_H

#include "kernels/engine/stage.h"

typedef struct rp_gain_values {
    float gain;
} rp_gain_values;

RP_MATHS rp_vf rp_gain(const rp_gain_values *values, int mode, rp_vf v, rp_sample at) {
    return v * values->gain;
}

#ifdef RP_HOST_HALF
static int set_up_gain(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    *(rp_gain_values *)phase->values = (rp_gain_values){(float)rp_number(setup, "value")};
    return RP_OK;
}

static const rp_stage rp_gain_stage = {
    .group = RP_GROUP_SAMPLES,
    .summary = "Multiplies: v * G, unclipped.",
    .options = {{"value", "G", "the factor", RP_ANY_NUMBER}},
    .values_size = sizeof(rp_gain_values),
    .moves_saturation = true,
    .set_up = set_up_gain,
};
#endif

#endif
