/* Gradient-based threshold-free demosaicing (Pekkucuksen and Altunbasak, 2010), in three stencils. A
 * difference here is green minus red or blue; it varies far less than either. */
#ifndef RP_KERNELS_PARTS_GBTF_H
#define RP_KERNELS_PARTS_GBTF_H

#include "kernels/parts/mosaic.h"

typedef void rp_gbtf_differences_values, rp_gbtf_colours_values;

/* The line's other colour at the centre, by Hamilton and Adams' filter, less the centre. */
RP_MATHS rp_vf rp_gbtf_excess(rp_window window, int dx, int dy) {
    rp_vf near = rp_tap(window, -dx, -dy) + rp_tap(window, dx, dy);
    rp_vf far = rp_tap(window, -2 * dx, -2 * dy) + rp_tap(window, 2 * dx, 2 * dy);
    return rp_fma(far, -0.25f, 0.5f * (near - rp_tap(window, 0, 0)));
}

/* Gives the sample, and the difference as its row and as its column suggest it. */
RP_MATHS void rp_gbtf_differences(const void *values, int mode, rp_window window, rp_vf *out) {
    rp_vf by_row = rp_gbtf_excess(window, 1, 0), by_column = rp_gbtf_excess(window, 0, 1);
    out[0] = rp_tap(window, 0, 0);
    out[1] = rp_select(rp_is_green(mode, window), -by_row, by_row);
    out[2] = rp_select(rp_is_green(mode, window), -by_column, by_column);
}

typedef struct rp_gbtf_green_values {
    float inverse_white;
} rp_gbtf_green_values;

/* The difference by rows (or by columns), `along` that direction and `aside` from it. */
RP_MATHS rp_vf rp_gbtf_tap(rp_window window, bool upright, int along, int aside) {
    return upright ? rp_channel_tap(window, aside, along, 2) : rp_channel_tap(window, along, aside, 1);
}

/* Adds the estimates of two opposite directions: each the mean of five differences, weighted by the inverse
 * square of the gradients in its 5x5 window. */
RP_MATHS void rp_gbtf_weigh(rp_window window, bool upright, float inverse_white, rp_vf *sum, rp_vf *weights) {
    rp_vf gradients[9];
    RP_UNROLL
    for (int along = -4; along <= 4; along++) {
        gradients[along + 4] = rp_splat(0.0f);
        RP_UNROLL
        for (int aside = -2; aside <= 2; aside++)
            gradients[along + 4] += rp_abs(rp_gbtf_tap(window, upright, along - 1, aside) -
                                           rp_gbtf_tap(window, upright, along + 1, aside));
    }
    RP_UNROLL
    for (int side = -1; side <= 1; side += 2) {
        rp_vf gradient = gradients[4], differences = rp_gbtf_tap(window, upright, 0, 0);
        RP_UNROLL
        for (int step = 1; step <= 4; step++) {
            gradient += gradients[4 + side * step];
            differences += rp_gbtf_tap(window, upright, side * step, 0);
        }
        /* The floor keeps a flat field's weights finite, and rounding noise out of them. */
        gradient = rp_fma(gradient, inverse_white, 1e-3f);
        rp_vf weight = 1.0f / (gradient * gradient);
        *sum = rp_fma(weight, differences, *sum);
        *weights += weight;
    }
}

/* Gives the sample, and at red and blue sites the final difference. */
RP_MATHS void rp_gbtf_green(const rp_gbtf_green_values *values, int mode, rp_window window, rp_vf *out) {
    rp_vf sum = rp_splat(0.0f), weights = rp_splat(0.0f);
    rp_gbtf_weigh(window, false, values->inverse_white, &sum, &weights);
    rp_gbtf_weigh(window, true, values->inverse_white, &sum, &weights);
    out[0] = rp_tap(window, 0, 0);
    out[1] = rp_select(rp_is_green(mode, window), 0.0f, sum / (5.0f * weights));
}

/* The four differences at (x, y) + (+-dx, +-dy). */
RP_MATHS rp_vf rp_gbtf_four(rp_window window, int x, int y, int dx, int dy) {
    return (rp_channel_tap(window, x - dx, y - dy, 1) + rp_channel_tap(window, x - dx, y + dy, 1)) +
           (rp_channel_tap(window, x + dx, y - dy, 1) + rp_channel_tap(window, x + dx, y + dy, 1));
}

/* At a red site blue's difference, and at a blue site red's, from the twelve nearest of that colour. */
RP_MATHS rp_vf rp_gbtf_opposite(rp_window window, int x, int y) {
    rp_vf outer = rp_gbtf_four(window, x, y, 3, 1) + rp_gbtf_four(window, x, y, 1, 3);
    return rp_fma(rp_gbtf_four(window, x, y, 1, 1), 0.3125f, outer * -0.03125f);
}

/* At a green site, the mean difference of the four neighbours, for the colour that lies at +-(dx, dy). */
RP_MATHS rp_vf rp_gbtf_around(rp_window window, int dx, int dy) {
    return 0.25f * ((rp_channel_tap(window, -dx, -dy, 1) + rp_channel_tap(window, dx, dy, 1)) +
                    (rp_gbtf_opposite(window, -dy, -dx) + rp_gbtf_opposite(window, dy, dx)));
}

RP_MATHS void rp_gbtf_colours(const void *values, int mode, rp_window window, rp_vf *rgb) {
    rp_vm at_green = rp_is_green(mode, window);
    rp_vf centre = rp_tap(window, 0, 0);
    rp_vf green = rp_select(at_green, centre, centre + rp_channel_tap(window, 0, 0, 1));
    rp_vf own = rp_select(at_green, green - rp_gbtf_around(window, 1, 0), centre);
    rp_vf other = green - rp_select(at_green, rp_gbtf_around(window, 0, 1), rp_gbtf_opposite(window, 0, 0));
    rp_arrange_colours(mode, window, own, green, other, rgb);
}

#ifdef RP_HOST_HALF
static void rp_set_up_gbtf(const rp_setup *setup, rp_phase *phase) {
    static const struct {
        int operation, radius, channels;
    } phases[] = {{RP_OP_gbtf_differences, 2, 3}, {RP_OP_gbtf_green, 5, 2}, {RP_OP_gbtf_colours, 4, 3}};
    phase->operation = phases[setup->phase_number].operation;
    phase->radius = phases[setup->phase_number].radius;
    phase->layout.channels = phases[setup->phase_number].channels;
    phase->operations = phase->operation == RP_OP_gbtf_green ? 20 : 4;
    phase->more = setup->phase_number + 1 < RP_COUNT(phases);
    *(rp_gbtf_green_values *)phase->values = (rp_gbtf_green_values){(float)(1 / phase->layout.white)};
    phase->values_size = sizeof(rp_gbtf_green_values);
}
#endif

#endif
