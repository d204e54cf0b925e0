/* A bilateral filter. Its weights are polynomials, which cost less than exponentials and end at zero. */
#ifndef RP_KERNELS_DENOISE_H
#define RP_KERNELS_DENOISE_H

#include "kernels/ccm.h"

/* Differences count in units of the one at which a weight reaches zero. */
typedef struct rp_denoise_values {
    float unit, inverse_unit, colour_unit, inverse_colour_unit;
} rp_denoise_values, rp_denoise_colour_values;

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names */
/* The 5x5 window, without its centre and its corners. */
#define RP_EACH_NEIGHBOUR(dx, dy)                                                                            \
    RP_UNROLL                                                                                                \
    for (int dy = -2; dy <= 2; dy++)                                                                         \
        RP_UNROLL                                                                                            \
    for (int dx = -2; dx <= 2; dx++)                                                                         \
        if ((dx || dy) && dx * dx + dy * dy < 8)
/* NOLINTEND(bugprone-macro-parentheses) */

/* From -1 to 1. An invalid neighbour gives -1, and so has no weight. */
RP_MATHS rp_vf rp_difference(rp_vf neighbour, rp_vf scaled_centre, float inverse_unit) {
    return rp_clamp(rp_fma(neighbour, inverse_unit, -scaled_centre), -1.0f, 1.0f);
}

RP_MATHS rp_vf rp_denoise_plane(const rp_denoise_values *values, rp_window window, int spacing, int channel) {
    /* By the square of the distance, the root of its weight: exp(-r^2 / 8). */
    const float nearness[6] = {1, 0.8824969f, 0.7788008f, 0, 0.6065307f, 0.5352614f};
    const rp_vf centre = rp_channel_tap(window, 0, 0, channel), scaled = centre * values->inverse_unit;
    rp_vf sum = rp_splat(0.0f), total = rp_splat(1.0f);
    RP_EACH_NEIGHBOUR(dx, dy) {
        const rp_vf d = rp_difference(rp_channel_tap(window, dx * spacing, dy * spacing, channel), scaled,
                                      values->inverse_unit);
        const rp_vf root = rp_fma(-d, d, 1.0f) * nearness[dx * dx + dy * dy], weight = root * root;
        sum = rp_fma(weight, d, sum);
        total = total + weight;
    }
    return rp_fma(sum / total, values->unit, centre);
}

/* The mode is the spacing of a site's samples. */
RP_MATHS rp_vf rp_denoise(const rp_denoise_values *values, int mode, rp_window window, int channel) {
    return mode == 1 ? rp_denoise_plane(values, window, 1, channel)
                     : rp_denoise_plane(values, window, 2, channel);
}

/* Takes brightness and two colour differences. Those have little detail, so they are smoothed more. */
RP_MATHS void rp_denoise_colour(const rp_denoise_colour_values *values, int mode, rp_window window,
                                rp_vf *out) {
    const float inverse = values->inverse_colour_unit;
    rp_vf scaled[3], sums[3], total = rp_splat(1.0f);
    RP_UNROLL
    for (int i = 1; i < 3; i++) {
        scaled[i] = rp_channel_tap(window, 0, 0, i) * inverse;
        sums[i] = rp_splat(0.0f);
    }
    RP_EACH_NEIGHBOUR(dx, dy) {
        const rp_vf a = rp_difference(rp_channel_tap(window, dx, dy, 1), scaled[1], inverse),
                    b = rp_difference(rp_channel_tap(window, dx, dy, 2), scaled[2], inverse);
        const rp_vf root = rp_max(rp_fma(-a, a, rp_fma(-b, b, 1.0f)), rp_splat(0.0f)), weight = root * root;
        sums[1] = rp_fma(weight, a, sums[1]);
        sums[2] = rp_fma(weight, b, sums[2]);
        total = total + weight;
    }
    const rp_vf share = values->colour_unit / total;
    out[0] = rp_denoise_plane(values, window, 1, 0);
    RP_UNROLL
    for (int i = 1; i < 3; i++)
        out[i] = rp_fma(sums[i], share, rp_channel_tap(window, 0, 0, i));
}

#ifdef RP_HOST_HALF
/* It is a rotation, so the noise keeps its size, and the way back is the transpose. */
static void set_up_opponents(rp_phase *phase, bool is_back) {
    const double rows[3][3] = {{1, 1, 1}, {1, 0, -1}, {1, -2, 1}}, squares[3] = {3, 2, 6};
    rp_ccm_values *values = phase->values;
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            values->matrix[is_back ? column : row][is_back ? row : column] =
                (float)(rows[row][column] / sqrt(squares[row]));
    phase->operation = RP_OP_ccm;
    phase->values_size = sizeof *values;
}

static int set_up_denoise(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    const bool is_rgb = phase->layout.channels == 3;
    phase->more = is_rgb && setup->phase_number < 2;
    if (is_rgb && setup->phase_number != 1) {
        set_up_opponents(phase, setup->phase_number == 2);
        return RP_OK;
    }
    const double sigma = fmax(rp_number(setup, "value"), 1e-20), unit = 5.5 * sigma, colour_unit = 8 * sigma;
    *(rp_denoise_values *)phase->values =
        (rp_denoise_values){(float)unit, (float)(1 / unit), (float)colour_unit, (float)(1 / colour_unit)};
    phase->operation = is_rgb ? RP_OP_denoise_colour : RP_OP_denoise;
    phase->mode = rp_site_spacing(&phase->layout);
    phase->radius = 2 * phase->mode;
    phase->operations = 100; /* five for each neighbour */
    return RP_OK;
}

static const rp_stage rp_denoise_stage = {
    .group = RP_GROUP_NEIGHBOURS,
    .summary =
        "Smooths noise and keeps edges, by a bilateral filter; on a mosaic, over each colour site's own "
        "samples.",
    .details =
        "The result is a weighted mean over the 5x5 window without its corners. A neighbour at distance r "
        "that differs by d weighs exp(-r^2 / 4) * max(1 - (d / (5.5 * SIGMA))^2, 0)^2. Invalid ones are "
        "ignored.\n"
        "In RGB that filter takes (R + G + B) / sqrt(3). The colour differences (R - B) / sqrt(2) and (R "
        "- 2G + B) / sqrt(6) share the weight max(1 - (c / (8 * SIGMA))^2, 0)^2, where c is the distance "
        "between two such pairs. A pixel with an invalid channel is invalid in all three.",
    .options = {{"value", "SIGMA", "the noise's standard deviation, in counts", RP_NUMBER(0, 1e12)}},
    .values_size = sizeof(rp_denoise_values),
    .approximate = true,
    .set_up = set_up_denoise,
};
#endif

#endif
