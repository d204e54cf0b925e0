/* Frame kernels: launches of their own, which read stored frames. NAME is `void rp_NAME(values, const
 * rp_frame_tile *at)`, and a block of threads runs it for each tile. On the CPU a block has one thread, so
 * the same C serves both back ends. Blocks share results only through integer atomics, whose order does not
 * matter.
 *
 *   RP_BLOCK_FOR(i, count)       a loop over 0..count-1, divided among the block's threads
 *   RP_SHARED, rp_block_sync()   an array in shared memory, and the block's barrier
 *   rp_block_sum, rp_block_max   over the block; every thread must call them, and gets the result
 *   rp_block_prefix_sum(own)     the sum over the threads before this one
 *   rp_block_count(counter)      adds 1 to a counter in shared memory
 *   rp_load_run, rp_load_pairs   a run as floats; or, of counts, as four words
 *   rp_store_pairs               a run of counts, from four words
 *   rp_pair_extremes             of words' low halves and of their high ones
 *   RP_OVER_RUNS                 before a short loop that the GPU unrolls and the CPU vectorises
 *   rp_atomic_...                add, max, min, replace and read, on the stage's work memory
 */
#ifndef RP_KERNELS_FRAME_KERNEL_H
#define RP_KERNELS_FRAME_KERNEL_H

#include "kernels/engine/geometry.h"
#include "kernels/engine/stage.h"

#include <rigpipe/lists.h>

typedef unsigned long long rp_u64;

enum { RP_RUN = 8 }; /* samples; padding makes a row's last run whole */

#ifdef __CUDACC__
#include "kernels/engine/block_gpu.cuh"
#else
#include "kernels/engine/block_cpu.h"
#endif

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator */
#define RP_BLOCK_FOR(i, count) for (unsigned i = RP_THREAD, i##_end = (count); i < i##_end; i += RP_THREADS)

typedef struct rp_frame_tile {
    const rp_pass_arguments *pass;
    int camera;
    unsigned tile;
    const char *frame;
    rp_frame_info info;
    char *work; /* the stage's, zeroed at first and kept between sets */
} rp_frame_tile;

RP_MATHS rp_frame_tile rp_begin_frame_tile(const rp_pass_arguments *pass, rp_tile tile, const void *values) {
    rp_frame_tile at = {pass,
                        tile.camera,
                        (unsigned)tile.index,
                        (const char *)pass->in.frames[tile.camera],
                        pass->in.info[tile.camera],
                        (char *)rp_table_of(values)};
    return at;
}

/* The camera's list that the stage reads, if it names one. Its records follow it. */
RP_MATHS const rp_list *rp_input_list(const rp_frame_tile *at, int camera) {
    return (const rp_list *)at->pass->lists.frames[camera];
}

/* The camera's list, in host memory. Returns where its records go. */
RP_MATHS void *rp_report_list(const rp_frame_tile *at, rp_u64 found, unsigned capacity,
                              unsigned record_size) {
    rp_list *list = (rp_list *)at->pass->out[0].frames[at->camera], head = {found, capacity, record_size};
    if (at->tile == 0 && RP_THREAD == 0)
        *list = head;
    return list + 1;
}

RP_MATHS unsigned rp_least(unsigned a, unsigned b) {
    return a < b ? a : b;
}

RP_MATHS unsigned rp_most(unsigned a, unsigned b) {
    return a > b ? a : b;
}

RP_MATHS float rp_sample_at(const char *row, int type, unsigned index) {
    return type == RP_F32 ? ((const float *)row)[index] : ((const unsigned short *)row)[index];
}

/* Keys are in the order of their floats. No number has the key 0. */
RP_MATHS unsigned rp_key_of(float v) {
    unsigned bits = rp_bits_of(v + 0.0f);
    return bits >> 31 ? ~bits : bits | 0x80000000u;
}

RP_MATHS float rp_value_of(unsigned key) {
    return rp_float_of(key >> 31 ? key & 0x7fffffffu : ~key);
}

RP_MATHS bool rp_is_finite(float v) {
    return (rp_bits_of(v) & 0x7fffffffu) < 0x7f800000u;
}

/* The least and the greatest of some samples; zeroed, of none. */
typedef struct rp_extremes {
    unsigned inverted_least, greatest;
} rp_extremes;

RP_MATHS void rp_include(rp_extremes *extremes, unsigned key) {
    extremes->inverted_least = rp_most(extremes->inverted_least, ~key);
    extremes->greatest = rp_most(extremes->greatest, key);
}

RP_MATHS void rp_merge_extremes(rp_extremes *all, rp_extremes own) {
    unsigned inverted_least = rp_block_max(own.inverted_least), greatest = rp_block_max(own.greatest);
    if (RP_THREAD == 0) {
        rp_atomic_max(&all->inverted_least, inverted_least);
        rp_atomic_max(&all->greatest, greatest);
    }
}

/* A sum of up to 2^30 signed terms of 62 bits, as high * 2^32 + low. */
typedef struct rp_long_sum {
    rp_u64 low, high;
} rp_long_sum;

RP_MATHS void rp_extend_sum(rp_long_sum *sum, long long term) {
    sum->low += (unsigned)term;
    sum->high += term >> 32;
}

RP_MATHS void rp_merge_sum(rp_long_sum *all, rp_long_sum own) {
    rp_atomic_add(&all->low, own.low);
    if (own.high)
        rp_atomic_add(&all->high, own.high);
}

RP_MATHS double rp_value_of_sum(rp_long_sum sum) {
    return (double)(long long)(sum.high + (sum.low >> 32)) * 0x1p32 + (double)(unsigned)sum.low;
}

/* Processors differ in the NaN that they make. */
RP_MATHS double rp_no_number(void) {
    return rp_double_of(0x7ff8000000000000ull);
}

/* A tile of `rows` whole rows. */
typedef struct rp_band {
    const char *first;
    unsigned rows;
} rp_band;

RP_MATHS rp_band rp_band_of(const rp_frame_tile *at, unsigned rows) {
    rp_band band = {at->frame + (rp_u64)at->tile * rows * at->info.pitch,
                    rp_least(rows, at->info.height - at->tile * rows)};
    return band;
}

#ifdef RP_HOST_HALF

/* Bands of some 32,000 pixels, and of a multiple of 8 rows, so of at most 2^21 pixels. Returns their rows. */
static inline unsigned rp_split_into_bands(rp_phase *phase) {
    int rows = rp_divide_up(4096, phase->layout.width) * 8;
    phase->tiles = rp_divide_up(phase->layout.height, rows);
    return rows;
}

#endif
#endif
