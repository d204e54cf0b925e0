#ifndef RP_KERNELS_BLUR_H
#define RP_KERNELS_BLUR_H

#include "kernels/engine/joined.h"
#include "kernels/engine/stage.h"

typedef rp_line_values rp_blur_values;

RP_MATHS rp_vf rp_blur_line(const rp_blur_values *values, rp_picture in, rp_vi x, int y, int channel) {
    const float *weights = rp_table_of(values);
    rp_vf sum = rp_splat(0.0f);
    for (int i = values->radius; i > 0; i--)
        sum = rp_fma(rp_fetch_run(in, x - i * values->dx, y - i * values->dy, channel) +
                         rp_fetch_run(in, x + i * values->dx, y + i * values->dy, channel),
                     weights[i], sum);
    return rp_fma(rp_fetch_run(in, x, y, channel), weights[0], sum);
}

/* A result with twice the input's channels has the input's own after the blurred ones. */
RP_MATHS rp_vf rp_blur(const rp_blur_values *values, int mode, rp_picture in, rp_vi x, int y, int channel) {
    return channel < in.channels ? rp_blur_line(values, in, x, y, channel)
                                 : rp_fetch_run(in, x, y, channel - in.channels);
}

#ifdef __CUDACC__
RP_MATHS float rp_blur_tile(const rp_blur_values *, int, float blurred, float) {
    return blurred;
}
#else
#include "kernels/engine/row_form.h"

RP_MATHS rp_box rp_blur_source(const rp_blur_values *values, int mode, rp_box result) {
    return rp_widened(result, values->radius * values->dx, values->radius * values->dy);
}

/* Several sums at once hide the delay of each addition. */
RP_MATHS void rp_blur_vectors(const rp_blur_values *values, const rp_row_batch *batch, int x, int y,
                              int channel, rp_vf sums[RP_BATCH_VECTORS]) {
    const float *weights = rp_table_of(values);
    const int dx = values->dx, dy = values->dy;
    RP_EACH_BATCH_VECTOR(k) sums[k] = rp_splat(0.0f);
    for (int i = values->radius; i > 0; i--) {
        const rp_unaligned_vf *before = rp_batch_input(batch, x - i * dx, y - i * dy, channel);
        const rp_unaligned_vf *after = rp_batch_input(batch, x + i * dx, y + i * dy, channel);
        RP_EACH_BATCH_VECTOR(k) sums[k] = rp_fma(before[k] + after[k], weights[i], sums[k]);
    }
    RP_EACH_BATCH_VECTOR(k) sums[k] = rp_fma(rp_batch_input(batch, x, y, channel)[k], weights[0], sums[k]);
}

RP_MATHS void rp_blur_rows(const rp_blur_values *values, int mode, const rp_row_batch *batch) {
    RP_EACH_IN_BATCH(batch, batch->channels, x, y, channel) {
        rp_vf sums[RP_BATCH_VECTORS], *out = rp_batch_output(batch, x, y, channel);
        rp_blur_vectors(values, batch, x, y, channel, sums);
        RP_EACH_BATCH_VECTOR(k) out[k] = sums[k];
        if (batch->out_channels == batch->channels)
            continue;
        out = rp_batch_output(batch, x, y, batch->channels + channel);
        RP_EACH_BATCH_VECTOR(k) out[k] = rp_batch_input(batch, x, y, channel)[k];
    }
}
#endif

#ifdef RP_HOST_HALF
/* The first phase blurs along rows, the second along columns. */
static int rp_set_up_gaussian(const rp_setup *setup, rp_phase *phase, double sigma, rp_error *error) {
    int radius = (int)(4 * sigma + 0.5), spacing = rp_site_spacing(&phase->layout);
    phase->more = setup->phase_number == 0;
    *(rp_blur_values *)phase->values =
        (rp_blur_values){radius, phase->more ? spacing : 0, phase->more ? 0 : spacing};
    phase->operations = 2 * radius + 1;
    float *weights;
    RP_TRY(rp_make_table(phase, radius + 1, &weights, error));
    double total = 1;
    for (int i = 1; i <= radius; i++)
        total += 2 * exp(-0.5 * i * i / (sigma * sigma));
    for (int i = 0; i <= radius; i++)
        weights[i] = (float)((i ? exp(-0.5 * i * i / (sigma * sigma)) : 1) / total);
    return RP_OK;
}

static int set_up_blur(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    return rp_set_up_gaussian(setup, phase, rp_number(setup, "value"), error);
}

static const rp_stage rp_blur_stage = {
    .group = RP_GROUP_NEIGHBOURS,
    .summary =
        "A Gaussian blur, out to round(4 * SIGMA) pixels; on a mosaic, over each colour site's own samples.",
    .options = {{"value", "SIGMA", "in pixels", RP_NUMBER(0, 1000)}},
    .values_size = sizeof(rp_blur_values),
    .set_up = set_up_blur,
};
#endif

#endif
