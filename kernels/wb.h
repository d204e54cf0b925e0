#ifndef RP_KERNELS_WB_H
#define RP_KERNELS_WB_H

#include "kernels/parts/planes.h"

typedef struct rp_wb_values {
    float gain[4];
    float white;
} rp_wb_values;

RP_MATHS rp_vf rp_wb(const rp_wb_values *values, int mode, rp_vf v, rp_sample at) {
    return rp_at_most(v * rp_by_site(values->gain, at), values->white);
}

/* For `auto`, one frame kernel sums each site, and a second leaves the gains in the work memory. */
typedef struct rp_wb_auto_values {
    float green_shares[4];
    float white, to_integer; /* samples are summed as 16-bit integers, so that their order does not matter */
    unsigned rows;
} rp_wb_auto_values, rp_wb_sum_values, rp_wb_gains_values;

typedef struct rp_wb_work {
    float gains[4];
    rp_u64 sums[4], counts[4];
} rp_wb_work;

RP_MATHS void rp_wb_add(float v, rp_u64 *sum, unsigned *count) {
    *count += v == v;
    v = v > 0 ? v : 0;
    *sum += rp_bits_of((v < 65535 ? v : 65535) + RP_BIAS) & 0xffff;
}

RP_MATHS void rp_wb_sum(const rp_wb_sum_values *values, const rp_frame_tile *at) {
    rp_wb_work *work = (rp_wb_work *)at->work;
    for (unsigned site = 0; site < rp_plane_count(&at->info); site++) {
        rp_u64 sum = 0;
        unsigned count = 0;
        RP_EACH_IN_PLANE(v, at, values->rows, rp_plane_of_site(at, site),
                         rp_wb_add(v * values->to_integer, &sum, &count));
        /* A band has at most 2^21 pixels, so one word holds both. */
        rp_u64 both = rp_block_sum(sum << 24 | count);
        if (RP_THREAD == 0) {
            rp_atomic_add(&work->sums[site], both >> 24);
            rp_atomic_add(&work->counts[site], both & 0xffffff);
        }
    }
}

RP_MATHS void rp_wb_gains(const rp_wb_gains_values *values, const rp_frame_tile *at) {
    if (RP_THREAD)
        return;
    rp_wb_work *work = (rp_wb_work *)at->work;
    float means[4], green = 0;
    for (int site = 0; site < 4; site++) {
        means[site] = work->counts[site] ? (float)work->sums[site] / (float)work->counts[site] : 0.0f;
        green += values->green_shares[site] * means[site];
        work->sums[site] = work->counts[site] = 0;
    }
    for (int site = 0; site < 4; site++)
        work->gains[site] =
            values->green_shares[site] == 0 && means[site] > 0 && green > 0 ? green / means[site] : 1;
}

RP_MATHS rp_vf rp_wb_auto(const rp_wb_auto_values *values, int mode, rp_vf v, rp_sample at) {
    return rp_at_most(v * rp_by_site(((const rp_wb_work *)rp_table_of(values))->gains, at), values->white);
}

#ifdef RP_HOST_HALF
static float clipping_level(const rp_layout *layout) {
    return layout->white_source == RP_WHITE_OF_CONTAINER ? INFINITY : (float)layout->white;
}

static void set_up_auto(const rp_setup *setup, rp_phase *phase) {
    static const int operations[] = {RP_OP_wb_sum, RP_OP_wb_gains, RP_OP_wb_auto};
    rp_wb_auto_values *values = phase->values;
    double share = phase->layout.bayer == RP_BAYER_NONE ? 1 : 0.5;
    const double greens[4] = {0, share, share, 0};
    phase->passes_through = !rp_spread_colours(&phase->layout, greens, values->green_shares);
    phase->white_need = RP_NEEDS_WHITE_OF_FLOATS;
    values->white = setup->phase_number == 2 ? clipping_level(&phase->layout) : (float)phase->layout.white;
    values->to_integer = (float)(65535 / phase->layout.white);
    phase->values_size = sizeof *values;
    phase->work_bytes = sizeof(rp_wb_work);
    phase->operation = operations[setup->phase_number];
    phase->more = phase->operation != RP_OP_wb_auto;
    phase->tiles = 1;
    if (phase->operation == RP_OP_wb_sum)
        values->rows = rp_split_into_bands(phase);
}

static int set_up_wb(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    if (rp_option(setup, "value")->choice == 0) {
        set_up_auto(setup, phase);
        return RP_OK;
    }
    rp_wb_values *values = phase->values;
    const double *rgb = rp_option(setup, "value")->numbers;
    const double colours[4] = {rgb[0], rgb[1], rgb[1], rgb[2]};
    phase->passes_through = !rp_spread_colours(&phase->layout, colours, values->gain);
    values->white = clipping_level(&phase->layout);
    return RP_OK;
}

static const rp_stage rp_wb_stage = {
    .group = RP_GROUP_SAMPLES,
    .summary = "White balance: min(v * gain, white), with a gain per colour. The clip keeps highlights "
               "neutral, and is left out if nobody stated white.",
    .details = "`auto` brings red's and blue's means to green's, which on a mosaic is the mean of its two "
               "sites'. The means are each frame's own, over its valid samples held to 0..white and rounded "
               "to white / 65535.",
    .fits = "a mosaic (see --bayer) or RGB",
    .options = {{"value", "R,G,B|auto", "the gains, or auto for each frame's own", .choices = "auto",
                 .counts = RP_LIST_OF(3), .min = 0, .max = 1e12}},
    .values_size = sizeof(rp_wb_values),
    .moves_saturation = true,
    .set_up = set_up_wb,
};
#endif

#endif
