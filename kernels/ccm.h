#ifndef RP_KERNELS_CCM_H
#define RP_KERNELS_CCM_H

#include "kernels/engine/stage.h"

typedef struct rp_ccm_values {
    float matrix[3][3];
} rp_ccm_values;

RP_MATHS void rp_ccm(const rp_ccm_values *values, int mode, const rp_vf *in, rp_vf *out) {
    RP_UNROLL
    for (int row = 0; row < 3; row++) {
        const float *weights = values->matrix[row];
        out[row] = rp_fma(in[2], weights[2], rp_fma(in[1], weights[1], in[0] * weights[0]));
    }
}

#ifdef RP_HOST_HALF
static int set_up_ccm(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    rp_ccm_values *values = phase->values;
    for (int i = 0; i < 9; i++)
        values->matrix[i / 3][i % 3] = (float)rp_option(setup, "value")->numbers[i];
    phase->layout.corrected |= RP_MATRIX;
    return rp_need_rgb(phase, error);
}

static const rp_stage rp_ccm_stage = {
    .group = RP_GROUP_SAMPLES,
    .summary = "Colour correction: M * rgb, unclipped.",
    .fits = "RGB",
    .options = {{"value", "M", "the matrix's nine values, row by row", RP_ANY_NUMBERS(RP_LIST_OF(9))}},
    .values_size = sizeof(rp_ccm_values),
    .moves_saturation = true,
    .set_up = set_up_ccm,
};
#endif

#endif
