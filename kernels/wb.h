#ifndef RP_KERNELS_WB_H
#define RP_KERNELS_WB_H

#include "kernels/engine/joined.h"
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
    rp_site_sums all;
    float gains[4];
} rp_wb_work;

#ifndef __CUDACC__
/* Three vectors hold whole pixels, so each of their lanes keeps to one site. */
RP_MATHS void rp_wb_sum_row(const char *row, int type, int samples, float scale, int period,
                            rp_u64 *site_sums, rp_u64 *site_counts) {
    typedef unsigned short counts __attribute__((vector_size(2 * RP_LANES), aligned(2), may_alias));
    rp_vi sums[3] = {{0}}, valid[3] = {{0}}, lanes = {0};
    RP_EACH_LANE lanes[lane] = lane;
    for (int first = 0; first < samples; first += 3 * RP_LANES) {
        RP_UNROLL
        for (int k = 0; k < 3; k++) {
            const int x = first + k * RP_LANES;
            if (x >= samples)
                break;
            rp_vf v = type == RP_F32
                          ? *(const rp_unaligned_vf *)((const float *)row + x)
                          : rp_to_float(__builtin_convertvector(((const counts *)row)[x / RP_LANES], rp_vi));
            rp_vm counted = rp_is_valid(v) & (lanes < samples - x);
            valid[k] -= counted;
            sums[k] += rp_unbias(rp_clamp(v * scale, 0, 65535) + RP_BIAS) & counted;
        }
    }
    for (int i = 0; i < 3 * RP_LANES; i++) {
        const int site = period == 2 ? i % 2 : i % 3;
        site_sums[site] += (unsigned)sums[i / RP_LANES][i % RP_LANES];
        site_counts[site] += (unsigned)valid[i / RP_LANES][i % RP_LANES];
    }
}

RP_MATHS void rp_wb_sum(const rp_wb_sum_values *values, const rp_frame_tile *at) {
    const rp_band band = rp_band_of(at, values->rows);
    const int channels = at->info.channels, period = channels == 1 ? 2 : 3, type = at->info.type;
    /* In pieces, as a lane's sum has 31 bits. */
    const int samples = at->info.width * channels, piece = 3 << 16;
    rp_site_sums own = {0}, *work = (rp_site_sums *)at->work;
    for (rp_u64 y = 0; y < band.rows; y++) {
        const int site = channels == 1 ? (int)(y % 2 * 2) : 0;
        for (int x = 0; x < samples; x += piece)
            rp_wb_sum_row(band.first + y * at->info.pitch + (size_t)x * RP_TYPE_SIZE(type), type,
                          samples - x < piece ? samples - x : piece, values->to_integer, period,
                          own.sums + site, own.counts + site);
    }
    for (int site = 0; site < 4; site++) {
        rp_atomic_add(&work->sums[site], own.sums[site]);
        rp_atomic_add(&work->counts[site], own.counts[site]);
    }
}
#else
/* An invalid sample gives 0. */
RP_MATHS unsigned rp_wb_sum_tile(const rp_wb_sum_values *values, int mode, float v) {
    return rp_unbias(rp_clamp(v * values->to_integer, 0, 65535) + RP_BIAS);
}

RP_MATHS void rp_wb_sum(const rp_wb_sum_values *values, const rp_frame_tile *at) {
    rp_site_sums *work = (rp_site_sums *)at->work;
    for (unsigned site = 0; site < rp_plane_count(&at->info); site++) {
        rp_u64 sum = 0;
        unsigned count = 0;
        RP_EACH_IN_PLANE(v, at, values->rows, rp_plane_of_site(at, site),
                         (sum += rp_wb_sum_tile(values, 0, v), count += v == v));
        /* A band has at most 2^21 pixels, so one word holds both. */
        rp_u64 both = rp_block_sum(sum << 24 | count);
        if (RP_THREAD == 0) {
            rp_atomic_add(&work->sums[site], both >> 24);
            rp_atomic_add(&work->counts[site], both & 0xffffff);
        }
    }
}
#endif

RP_MATHS void rp_wb_gains(const rp_wb_gains_values *values, const rp_frame_tile *at) {
    if (RP_THREAD)
        return;
    rp_wb_work *work = (rp_wb_work *)at->work;
    rp_site_sums *all = &work->all;
    float means[4], green = 0;
    for (int site = 0; site < 4; site++) {
        means[site] = all->counts[site] ? (float)all->sums[site] / (float)all->counts[site] : 0.0f;
        green += values->green_shares[site] * means[site];
        all->sums[site] = all->counts[site] = 0;
    }
    for (int site = 0; site < 4; site++)
        work->gains[site] =
            values->green_shares[site] == 0 && means[site] > 0 && green > 0 ? green / means[site] : 1;
}

/* In this mode a gain below 1 leaves a clipped sample alone, so that it cannot tint a highlight. */
enum { RP_WB_KEEPS_WHITE = 1 };

RP_MATHS rp_vf rp_wb_auto(const rp_wb_auto_values *values, int mode, rp_vf v, rp_sample at) {
    rp_vf balanced = v * rp_measured_by_site(((const rp_wb_work *)rp_table_of(values))->gains, at);
    return rp_at_most(mode == RP_WB_KEEPS_WHITE ? rp_select(v >= values->white, v, balanced) : balanced,
                      values->white);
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
    phase->reads_no_samples = phase->operation == RP_OP_wb_gains;
    if (phase->operation == RP_OP_wb_sum)
        values->rows = rp_split_into_bands(phase);
}

static int set_up_wb(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    phase->layout.corrected |= RP_GAINS;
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
