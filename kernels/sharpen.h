#ifndef RP_KERNELS_SHARPEN_H
#define RP_KERNELS_SHARPEN_H

#include "kernels/blur.h"

typedef struct rp_sharpen_values {
    rp_blur_values blur;
    float amount;
} rp_sharpen_values;

/* The input is blurred along rows, and carries the sharp channels after those. */
RP_MATHS rp_vf rp_sharpen(const rp_sharpen_values *values, int mode, rp_picture in, rp_vi x, int y,
                          int channel) {
    rp_vf v = rp_fetch_run(in, x, y, channel + in.channels / 2);
    return rp_fma(v - rp_blur_line(&values->blur, in, x, y, channel), values->amount, v);
}

#ifdef __CUDACC__
RP_MATHS float rp_sharpen_tile(const rp_sharpen_values *values, int, float blurred, float v) {
    return rp_fma(v - blurred, values->amount, v);
}
#else
RP_MATHS rp_box rp_sharpen_source(const rp_sharpen_values *values, int mode, rp_box result) {
    return rp_blur_source(&values->blur, mode, result);
}

RP_MATHS void rp_sharpen_rows(const rp_sharpen_values *values, int mode, const rp_row_batch *batch) {
    RP_EACH_IN_BATCH(batch, batch->out_channels, x, y, channel) {
        rp_vf blurred[RP_BATCH_VECTORS], *out = rp_batch_output(batch, x, y, channel);
        const rp_unaligned_vf *v = rp_batch_input(batch, x, y, channel + batch->out_channels);
        rp_blur_vectors(&values->blur, batch, x, y, channel, blurred);
        RP_EACH_BATCH_VECTOR(k) out[k] = rp_fma(v[k] - blurred[k], values->amount, v[k]);
    }
}
#endif

#ifdef RP_HOST_HALF
static int set_up_sharpen(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    rp_layout *layout = &phase->layout;
    if (setup->phase_number == 0 && 2 * layout->channels > RP_MAX_CHANNELS)
        return rp_fail(error, RP_ERROR_UNSUPPORTED, "it takes up to %d channels; sharpen before bands",
                       RP_MAX_CHANNELS / 2);
    RP_TRY(rp_set_up_gaussian(setup, phase, rp_number(setup, "sigma"), error));
    ((rp_sharpen_values *)phase->values)->amount = (float)rp_number(setup, "value");
    phase->operation = phase->more ? RP_OP_blur : RP_OP_sharpen;
    phase->operations /= 1 + phase->more;
    layout->channels = phase->more ? 2 * layout->channels : layout->channels / 2;
    return RP_OK;
}

static const rp_stage rp_sharpen_stage = {
    .group = RP_GROUP_NEIGHBOURS,
    .summary = "An unsharp mask: v + AMOUNT * (v - blur(v)), unclipped.",
    .details = "It takes up to 8 channels.",
    .options = {{"value", "AMOUNT", "1 doubles the fine detail", RP_NUMBER(0, 100)},
                {"sigma", "SIGMA", "the blur's, in pixels", .fallback = "1", RP_NUMBER(0, 1000)}},
    .values_size = sizeof(rp_sharpen_values),
    .set_up = set_up_sharpen,
};
#endif

#endif
