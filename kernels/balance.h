/* Three frame kernels share one work memory: the first samples each camera at the same pixels, the second
 * compares each pair's samples, and the third solves for the gains. No two blocks write to one place, and
 * every sum has a fixed order. */
#ifndef RP_KERNELS_BALANCE_H
#define RP_KERNELS_BALANCE_H

#include "kernels/engine/frame_kernel.h"

enum {
    RP_BALANCE_CAMERAS = 64,
    RP_BALANCE_SAMPLES = 1 << 17, /* of a channel, at most */
    RP_BALANCE_LANES = 256,       /* partial sums */
    RP_BALANCE_TILE = 4096,       /* samples */
};

/* What the others must know of a camera. */
typedef struct rp_balance_levels {
    float clipped; /* from here on a sample may have been */
    float depth;   /* its full scale; 0 for floats of no stated white */
    int is_stated, is_eight_bit;
} rp_balance_levels;

typedef struct rp_balance_values {
    rp_balance_levels levels;
    unsigned camera, cameras, channels;
    unsigned stride;  /* from one sampled pixel to the next, counted along the rows */
    unsigned samples; /* in whole tiles; those past the last pixel are invalid */
} rp_balance_values, rp_balance_sample_values, rp_balance_compare_values, rp_balance_solve_values;

/* Of the samples that a camera shares with another. With itself, it shares all its finite ones. */
typedef struct rp_overlap {
    double sum, count;
} rp_overlap;

/* The overlaps, the equations and the samples follow it. */
typedef struct rp_balance_work {
    float gains[RP_BALANCE_CAMERAS][RP_SITES];
    rp_balance_levels levels[RP_BALANCE_CAMERAS];
    int is_present[RP_BALANCE_CAMERAS];
} rp_balance_work;

/* A square of cameras by cameras. */
RP_MATHS rp_overlap *rp_overlaps_of(const rp_balance_values *values, char *work, unsigned channel) {
    return (rp_overlap *)(work + sizeof(rp_balance_work)) +
           (rp_u64)channel * values->cameras * values->cameras;
}

/* A row for each camera, with its right-hand side last. */
RP_MATHS double *rp_equations_of(const rp_balance_values *values, char *work, unsigned channel) {
    return (double *)rp_overlaps_of(values, work, values->channels) +
           (rp_u64)channel * values->cameras * (values->cameras + 1);
}

RP_MATHS float *rp_samples_of(const rp_balance_values *values, char *work, unsigned camera,
                              unsigned channel) {
    return (float *)rp_equations_of(values, work, values->channels) +
           (rp_u64)(camera * values->channels + channel) * values->samples;
}

RP_MATHS void rp_balance_sample(const rp_balance_sample_values *values, const rp_frame_tile *at) {
    rp_balance_work *work = (rp_balance_work *)at->work;
    if (at->tile == 0 && RP_THREAD == 0) {
        work->levels[values->camera] = values->levels;
        work->is_present[values->camera] = 1;
    }
    const unsigned first = at->tile * RP_BALANCE_TILE, width = at->info.width;
    RP_BLOCK_FOR(i, RP_BALANCE_TILE) {
        unsigned pixel = (first + i) * values->stride, x = pixel % width, y = pixel / width;
        for (unsigned channel = 0; channel < values->channels; channel++)
            rp_samples_of(values, at->work, values->camera, channel)[first + i] =
                y < (unsigned)at->info.height ? rp_sample_at(at->frame + (rp_u64)y * at->info.pitch,
                                                             at->info.type, x * values->channels + channel)
                                              : rp_float_of(0x7fc00000u);
    }
}

/* What brings a camera to the deepest one's counts, by the rule of parts/depths.h. */
RP_MATHS float rp_balance_factor(const rp_balance_work *work, unsigned cameras, unsigned camera) {
    const rp_balance_levels *own = &work->levels[camera];
    float deepest = 0;
    for (unsigned i = 0; i < cameras; i++)
        if (work->is_present[i] && (work->levels[i].is_stated || own->is_eight_bit))
            deepest = work->levels[i].depth > deepest ? work->levels[i].depth : deepest;
    return own->is_stated && deepest > 1.9f * own->depth ? deepest / own->depth : 1;
}

/* A tile is one channel of one other camera. Samples that differ by more than any exposure would are of
 * different things, such as the black around a fisheye's circle. */
RP_MATHS void rp_balance_compare(const rp_balance_compare_values *values, const rp_frame_tile *at) {
    const float widest_ratio = 32;
    const rp_balance_work *work = (const rp_balance_work *)at->work;
    const unsigned own = values->camera, other = at->tile / values->channels,
                   channel = at->tile % values->channels;
    if (other < own || !work->is_present[other])
        return;
    const float *firsts = rp_samples_of(values, at->work, own, channel);
    const float *seconds = rp_samples_of(values, at->work, other, channel);
    const float factors[2] = {rp_balance_factor(work, values->cameras, own),
                              rp_balance_factor(work, values->cameras, other)};
    const float tops[2] = {work->levels[own].clipped * factors[0], work->levels[other].clipped * factors[1]};
    RP_SHARED float sums[3][RP_BALANCE_LANES];
    RP_BLOCK_FOR(lane, RP_BALANCE_LANES) {
        sums[0][lane] = sums[1][lane] = sums[2][lane] = 0;
    }
    for (unsigned tile = 0; tile < values->samples; tile += RP_BALANCE_TILE) {
        const float *first = firsts + tile, *second = seconds + tile;
        RP_BLOCK_FOR(lane, RP_BALANCE_LANES) {
            float of_own = sums[0][lane], of_other = sums[1][lane], count = sums[2][lane];
            RP_UNROLL
            for (rp_u64 row = 0; row < RP_BALANCE_TILE; row += RP_BALANCE_LANES) {
                float a = first[row + lane] * factors[0], b = second[row + lane] * factors[1];
                bool agree = (a < tops[0]) & (b < tops[1]) & (a < widest_ratio * b) & (b < widest_ratio * a);
                bool counts = agree | ((own == other) & (a - a == 0));
                of_own += counts ? a : 0;
                of_other += counts ? b : 0;
                count += counts ? 1.0f : 0;
            }
            sums[0][lane] = of_own, sums[1][lane] = of_other, sums[2][lane] = count;
        }
    }
    rp_block_sync();
    if (RP_THREAD)
        return;
    double totals[3] = {0, 0, 0};
    for (int lane = 0; lane < RP_BALANCE_LANES; lane++)
        for (int i = 0; i < 3; i++)
            totals[i] += sums[i][lane];
    rp_overlap *overlaps = rp_overlaps_of(values, at->work, channel);
    rp_overlap first = {totals[0], totals[2]}, second = {totals[1], totals[2]};
    overlaps[own * values->cameras + other] = first;
    overlaps[other * values->cameras + own] = second;
}

/* A bit for each camera whose overlap with `camera` counts. */
RP_MATHS rp_u64 rp_neighbours_of(const rp_balance_work *work, const rp_overlap *overlaps, unsigned cameras,
                                 unsigned camera) {
    rp_u64 found = 0;
    for (unsigned i = 0; work->is_present[camera] && i < cameras; i++)
        if (i != camera && work->is_present[i] && overlaps[camera * cameras + i].count > 0)
            found |= 1ull << i;
    return found;
}

/* The least sum of count * (g_i mean_i - g_j mean_j)^2, for a given sum of g_i total_i, has A g in proportion
 * to the totals. A is singular where the overlaps can agree exactly, so its diagonal gains a trace. */
RP_MATHS void rp_state_balance(const rp_balance_work *work, const rp_overlap *overlaps, unsigned cameras,
                               double *equations) {
    for (unsigned i = 0; i < cameras; i++) {
        double *row = equations + (rp_u64)i * (cameras + 1), diagonal = 0;
        rp_u64 neighbours = rp_neighbours_of(work, overlaps, cameras, i);
        for (unsigned j = 0; j < cameras; j++) {
            rp_overlap own = overlaps[i * cameras + j];
            double mean = neighbours >> j & 1 ? own.sum / own.count : 0;
            row[j] = neighbours >> j & 1 ? -mean * overlaps[j * cameras + i].sum : 0;
            diagonal += neighbours >> j & 1 ? mean * own.sum : 0;
        }
        double total = overlaps[i * cameras + i].sum;
        row[i] = neighbours ? diagonal * (1 + 1e-10) : 1;
        row[cameras] = neighbours && total > 0 ? total : 1;
    }
}

/* Gauss and Jordan's elimination, which needs no pivots for a positive definite matrix. */
RP_MATHS void rp_solve_in_place(double *equations, unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        double *pivot = equations + (rp_u64)i * (count + 1);
        for (unsigned column = count; column > i; column--)
            pivot[column] /= pivot[i];
        for (double *row = equations; row < equations + (rp_u64)count * (count + 1); row += count + 1)
            for (unsigned column = i + 1; row != pivot && row[i] != 0 && column <= count; column++)
                row[column] -= row[i] * pivot[column];
    }
}

/* The cameras that overlaps link with `camera`, and itself. */
RP_MATHS rp_u64 rp_group_of(const rp_balance_work *work, const rp_overlap *overlaps, unsigned cameras,
                            unsigned camera) {
    rp_u64 group = 1ull << camera, visited = 0;
    for (unsigned i = camera; group != visited; i = (i + 1) % cameras) {
        if ((group & ~visited) >> i & 1) {
            visited |= 1ull << i;
            group |= rp_neighbours_of(work, overlaps, cameras, i);
        }
    }
    return group;
}

/* Each group keeps its own level. */
RP_MATHS void rp_find_gains(const rp_balance_values *values, char *memory, unsigned channel) {
    rp_balance_work *work = (rp_balance_work *)memory;
    const unsigned cameras = values->cameras;
    const rp_overlap *overlaps = rp_overlaps_of(values, memory, channel);
    double *equations = rp_equations_of(values, memory, channel);
    rp_state_balance(work, overlaps, cameras, equations);
    rp_solve_in_place(equations, cameras);
    rp_u64 done = 0;
    for (unsigned first = 0; first < cameras; first++) {
        rp_u64 group = done >> first & 1 ? 0 : rp_group_of(work, overlaps, cameras, first);
        double before = 0, after = 0;
        for (unsigned i = 0; i < cameras; i++) {
            if (group >> i & 1) {
                before += overlaps[i * cameras + i].sum;
                after += overlaps[i * cameras + i].sum * equations[i * (cameras + 1) + cameras];
            }
        }
        for (unsigned i = 0; i < cameras; i++) {
            float gain = (float)(equations[i * (cameras + 1) + cameras] * before / after);
            if (group >> i & 1)
                work->gains[i][channel] = gain > 0 && rp_is_finite(gain) ? gain : 1;
        }
        done |= group;
    }
}

RP_MATHS void rp_balance_solve(const rp_balance_solve_values *values, const rp_frame_tile *at) {
    RP_BLOCK_FOR(channel, values->channels) {
        rp_find_gains(values, at->work, channel);
    }
    rp_block_sync();
    RP_BLOCK_FOR(camera, values->cameras) {
        ((rp_balance_work *)at->work)->is_present[camera] = 0;
    }
}

RP_MATHS rp_vf rp_balance(const rp_balance_values *values, int mode, rp_vf v, rp_sample at) {
    return v * rp_measured_by_site(((const rp_balance_work *)rp_table_of(values))->gains[values->camera], at);
}

#ifdef RP_HOST_HALF
#include "core/hash.h"

/* One that shares no factor with the width, so that the samples fall in all columns. */
static unsigned choose_stride(const rp_layout *layout) {
    for (unsigned stride = rp_divide_up((int64_t)layout->width * layout->height, RP_BALANCE_SAMPLES);;
         stride++) {
        unsigned factor = stride;
        while (stride % factor || layout->width % factor)
            factor--;
        if (factor == 1)
            return stride;
    }
}

static int set_up_balance(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    static const int operations[] = {RP_OP_balance_sample, RP_OP_balance_compare, RP_OP_balance_solve,
                                     RP_OP_balance};
    const rp_layout *layout = &phase->layout;
    RP_TRY(rp_refuse_mosaic(layout, error));
    if (setup->camera_count > RP_BALANCE_CAMERAS)
        return rp_fail(error, RP_ERROR_INVALID, "%d cameras are over the limit of %d; give it fewer",
                       setup->camera_count, RP_BALANCE_CAMERAS);
    bool is_bounded = layout->white_source || !rp_is_float_source(layout);
    size_t cameras = setup->camera_count, stride = choose_stride(layout);
    size_t samples =
        rp_divide_up((int64_t)layout->width * layout->height, (int64_t)stride * RP_BALANCE_TILE) *
        RP_BALANCE_TILE;
    *(rp_balance_values *)phase->values = (rp_balance_values){
        {is_bounded ? (float)(0.999 * layout->white) : INFINITY, is_bounded ? (float)layout->full_scale : 0,
         layout->white_source != RP_WHITE_OF_CONTAINER, layout->eight_bit},
        setup->camera_index,
        cameras,
        layout->channels,
        stride,
        samples};
    phase->work_bytes =
        sizeof(rp_balance_work) +
        layout->channels * cameras *
            (cameras * sizeof(rp_overlap) + (cameras + 1) * sizeof(double) + samples * sizeof(float));
    phase->work_is_shared = true;
    phase->operation = operations[setup->phase_number];
    phase->more = phase->operation != RP_OP_balance;
    phase->tiles = phase->operation == RP_OP_balance_sample    ? (int)(samples / RP_BALANCE_TILE)
                   : phase->operation == RP_OP_balance_compare ? setup->camera_count * layout->channels
                                                               : RP_ONCE_FOR_ALL;
    const int shape[] = {layout->width, layout->height, layout->channels};
    phase->claim.item = rp_hash(RP_HASH_START, shape, sizeof shape);
    return RP_OK;
}

static int check_balanced_shapes(const rp_claim *a, const rp_claim *b, const char *file, rp_error *error) {
    if (a->item != b->item)
        return rp_fail(
            error, RP_ERROR_INVALID,
            "their sizes or channels differ; put them into one frame first with project or warp, or "
            "choose some with only=");
    return RP_OK;
}

static const rp_stage rp_balance_stage = {
    .group = RP_GROUP_MEASURES,
    .summary =
        "Gives each camera and channel a gain, so that views in one frame agree where they overlap: v * "
        "gain, unclipped. The mean level stays.",
    .details =
        "The gains are each set's own. They minimise the squared differences between the overlaps' "
        "means, each weighted by its area. Cameras that no overlap links keep their levels apart. The "
        "means are over at most 131,072 evenly spread pixels. They leave out samples at white, at 0 or "
        "below, and those that differ by a factor of 32 or more. Cameras of unequal depth are compared "
        "as `blend` scales them.",
    .values_size = sizeof(rp_balance_values),
    .moves_saturation = true,
    .approximate = true,
    .check_claims = check_balanced_shapes,
    .set_up = set_up_balance,
};
#endif

#endif
