#ifndef RP_KERNELS_GRAY_H
#define RP_KERNELS_GRAY_H

#include "kernels/engine/stage.h"

typedef void rp_gray_values;

RP_MATHS void rp_gray(const rp_gray_values *values, int mode, const rp_vf *in, rp_vf *out) {
    out[0] = rp_fma(in[2], 0.0722f, rp_fma(in[1], 0.7152f, in[0] * 0.2126f));
}

#ifdef RP_HOST_HALF
static int set_up_gray(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    RP_TRY(rp_need_rgb(phase, error));
    phase->layout.channels = 1;
    return RP_OK;
}

static const rp_stage rp_gray_stage = {
    .group = RP_GROUP_SAMPLES,
    .summary = "Turns RGB into mono with the Rec. 709 weights: 0.2126 R + 0.7152 G + 0.0722 B.",
    .fits = "RGB",
    .set_up = set_up_gray,
};
#endif

#endif
