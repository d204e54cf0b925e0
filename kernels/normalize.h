/* Frame kernels find the range and leave it in the work memory, where the stage's own operation reads it.
 * Percentiles are exact: each round counts the samples by their keys' next 11 bits, and narrows the search to
 * one bin. */
#ifndef RP_KERNELS_NORMALIZE_H
#define RP_KERNELS_NORMALIZE_H

#include "kernels/parts/extremes.h"

typedef struct rp_normalize_values {
    double shares[2]; /* the percentiles, from 0 to 1 */
    float white;
    unsigned rows, round, rounds;
} rp_normalize_values, rp_normalize_extremes_values, rp_normalize_span_values, rp_normalize_count_values,
    rp_normalize_narrow_values;

/* Each percentile lies between two samples. */
enum { RP_SOUGHT = 4, RP_DIGIT_BITS = 11, RP_DIGITS = 1 << RP_DIGIT_BITS, RP_FLOAT_ROUNDS = 3 };

typedef struct rp_range_search {
    float low, low_rest, span; /* the result; the rest is what `low` lost as a float */
    rp_extremes extremes;
    unsigned prefixes[RP_SOUGHT]; /* the bits of their keys that are known */
    rp_u64 ranks[RP_SOUGHT];      /* among the samples with that prefix */
    double between[2];
    rp_u64 counts[RP_SOUGHT][RP_DIGITS];
} rp_range_search;

RP_MATHS rp_vf rp_normalize(const rp_normalize_values *values, int mode, rp_vf v, rp_sample at) {
    const rp_range_search *range = (const rp_range_search *)rp_table_of(values);
    rp_vf above = v - range->low - range->low_rest;
    return range->span > 0 ? above / range->span * values->white : rp_select(rp_is_valid(v), 0.0f, v);
}

/* Runs the statement for the block's share of a band's finite samples. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and statements */
#define RP_EACH_FINITE(v, at, band_rows, statement)                                                          \
    do {                                                                                                     \
        rp_band band = rp_band_of(at, band_rows);                                                            \
        unsigned samples = (at)->info.width * (at)->info.channels, runs = (samples + RP_RUN - 1) / RP_RUN;   \
        RP_BLOCK_FOR(i, band.rows *runs) {                                                                   \
            float run[RP_RUN];                                                                               \
            rp_load_run(band.first + (rp_u64)(i / runs) * (at)->info.pitch, (at)->info.type, i % runs, run); \
            RP_UNROLL                                                                                        \
            for (unsigned x = 0; x < RP_RUN; x++) {                                                          \
                float v = run[x];                                                                            \
                if (i % runs * RP_RUN + x < samples && rp_is_finite(v))                                      \
                    statement;                                                                               \
            }                                                                                                \
        }                                                                                                    \
    } while (0)
/* NOLINTEND(bugprone-macro-parentheses) */

RP_MATHS void rp_keep_range(rp_range_search *search, double low, double high) {
    bool found = high >= low;
    search->low = found ? (float)low : 0;
    search->low_rest = found ? (float)(low - search->low) : 0;
    search->span = found ? (float)(high - low) : 0;
}

RP_MATHS void rp_normalize_extremes(const rp_normalize_extremes_values *values, const rp_frame_tile *at) {
    rp_extremes own = {0, 0};
#ifdef __CUDACC__
    RP_EACH_FINITE(v, at, values->rows, rp_include(&own, rp_key_of(v)));
#else
    rp_band band = rp_band_of(at, values->rows);
    for (rp_u64 y = 0; y < band.rows; y++)
        rp_include_row(&own, band.first + y * at->info.pitch, at->info.type,
                       (size_t)at->info.width * at->info.channels);
#endif
    rp_merge_extremes(&((rp_range_search *)at->work)->extremes, own);
}

RP_MATHS void rp_normalize_span(const rp_normalize_span_values *values, const rp_frame_tile *at) {
    rp_range_search *search = (rp_range_search *)at->work;
    if (RP_THREAD == 0) {
        rp_keep_range(search, rp_value_of(~search->extremes.inverted_least),
                      rp_value_of(search->extremes.greatest));
        search->extremes.inverted_least = search->extremes.greatest = 0;
    }
}

/* Counts are their own keys, which saves a round. A key is widened to the bits that the rounds take. */
RP_MATHS void rp_count_digit(const rp_normalize_count_values *values, float v,
                             const unsigned prefixes[RP_SOUGHT], unsigned (*in_block)[RP_DIGITS]) {
    rp_u64 key = values->rounds == RP_FLOAT_ROUNDS ? (rp_u64)rp_key_of(v) << 1 : (rp_u64)(unsigned)v << 6;
    unsigned known = (unsigned)(key >> (values->rounds - values->round) * RP_DIGIT_BITS);
    unsigned digit = (unsigned)(key >> (values->rounds - 1 - values->round) * RP_DIGIT_BITS) % RP_DIGITS;
    RP_UNROLL
    for (int sought = 0; sought < RP_SOUGHT; sought++)
        if (values->round ? known == prefixes[sought] : sought == 0)
            rp_block_count(&in_block[sought][digit]);
}

RP_MATHS void rp_normalize_count(const rp_normalize_count_values *values, const rp_frame_tile *at) {
    RP_SHARED unsigned in_block[RP_SOUGHT][RP_DIGITS];
    rp_range_search *search = (rp_range_search *)at->work;
    const unsigned prefixes[RP_SOUGHT] = {search->prefixes[0], search->prefixes[1], search->prefixes[2],
                                          search->prefixes[3]};
    RP_BLOCK_FOR(i, RP_SOUGHT * RP_DIGITS) {
        in_block[i / RP_DIGITS][i % RP_DIGITS] = 0;
    }
    rp_block_sync();
    RP_EACH_FINITE(v, at, values->rows, rp_count_digit(values, v, prefixes, in_block));
    rp_block_sync();
    RP_BLOCK_FOR(i, RP_SOUGHT * RP_DIGITS) {
        if (in_block[i / RP_DIGITS][i % RP_DIGITS])
            rp_atomic_add(&search->counts[i / RP_DIGITS][i % RP_DIGITS],
                          (rp_u64)in_block[i / RP_DIGITS][i % RP_DIGITS]);
    }
}

/* Finds the next digit of one sought sample. Each thread looks through its own stretch of the counts. */
RP_MATHS void rp_narrow_one(const rp_normalize_narrow_values *values, rp_range_search *search, int sought) {
    const unsigned stretch = RP_DIGITS / RP_THREADS, first = RP_THREAD * stretch;
    const rp_u64 *counts = search->counts[values->round ? sought : 0];
    rp_u64 own = 0, rank = search->ranks[sought];
    for (unsigned digit = first; digit < first + stretch; digit++)
        own += counts[digit];
    rp_u64 total = rp_block_sum(own), before = rp_block_prefix_sum(own);
    if (!values->round) {
        double place = values->shares[sought / 2] * (double)(total ? total - 1 : 0);
        rank = (rp_u64)place;
        if (RP_THREAD == 0)
            search->between[sought / 2] = total ? place - (double)rank : rp_no_number();
        rank += sought % 2 && rank + 1 < total;
    }
    for (unsigned digit = first; digit < first + stretch; before += counts[digit++]) {
        if (rank >= before && rank < before + counts[digit]) {
            search->ranks[sought] = rank - before;
            search->prefixes[sought] =
                values->round + 1 == RP_FLOAT_ROUNDS
                    ? search->prefixes[sought] << (RP_DIGIT_BITS - 1) | digit >> 1
                    : (values->round ? search->prefixes[sought] << RP_DIGIT_BITS : 0) | digit;
        }
    }
}

RP_MATHS void rp_normalize_narrow(const rp_normalize_narrow_values *values, const rp_frame_tile *at) {
    rp_range_search *search = (rp_range_search *)at->work;
    for (int sought = 0; sought < RP_SOUGHT; sought++)
        rp_narrow_one(values, search, sought);
    rp_block_sync();
    RP_BLOCK_FOR(i, RP_SOUGHT * RP_DIGITS) {
        search->counts[i / RP_DIGITS][i % RP_DIGITS] = 0;
    }
    if (RP_THREAD || values->round + 1 < values->rounds)
        return;
    double found[RP_SOUGHT];
    for (int i = 0; i < RP_SOUGHT; i++)
        found[i] = values->rounds == RP_FLOAT_ROUNDS ? rp_value_of(search->prefixes[i])
                                                     : (float)(search->prefixes[i] >> 6);
    rp_keep_range(search, found[0] + (found[1] - found[0]) * search->between[0],
                  found[2] + (found[3] - found[2]) * search->between[1]);
}

#ifdef RP_HOST_HALF

static int set_up_normalize(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    double low = rp_number(setup, "low"), high = rp_number(setup, "high");
    if (low >= high)
        return rp_fail(error, RP_ERROR_INVALID,
                       "low=%g is not below high=%g; give percentiles such as low=1 high=99", low, high);
    bool varies = rp_option(setup, "low")->varies || rp_option(setup, "high")->varies;
    if (varies && rp_option(setup, "shared")->choice)
        return rp_fail(error, RP_ERROR_INVALID, "shared=1 finds one range for all cameras; drop @CAM");
    /* All cameras take the same frame kernels. */
    bool whole = !varies && low == 0 && high == 100;
    unsigned round = setup->phase_number / 2, rounds = whole ? 1 : setup->reads_floats ? RP_FLOAT_ROUNDS : 2;
    *(rp_normalize_values *)phase->values = (rp_normalize_values){
        {low / 100, high / 100}, (float)phase->layout.white, rp_split_into_bands(phase), round, rounds};
    phase->work_bytes = whole ? offsetof(rp_range_search, counts) : sizeof(rp_range_search);
    phase->work_is_shared = rp_option(setup, "shared")->choice;
    phase->more = round < rounds;
    if (!phase->more)
        rp_bound_by_white(&phase->layout);
    if (phase->more && setup->phase_number % 2 == 0) {
        phase->operation = whole ? RP_OP_normalize_extremes : RP_OP_normalize_count;
    } else if (phase->more) {
        phase->operation = whole ? RP_OP_normalize_span : RP_OP_normalize_narrow;
        phase->tiles = phase->work_is_shared ? RP_ONCE_FOR_ALL : 1;
    }
    return RP_OK;
}

static const rp_stage rp_normalize_stage = {
    .group = RP_GROUP_MEASURES,
    .summary =
        "Maps each frame's range, or percentiles, L..H to 0..white: (v - L) * white / (H - L), unclipped.",
    .details = "L and H are percentiles of the frame's finite samples, over all its channels or colours, "
               "interpolated as by `numpy.percentile`. They are exact, and never leave the device. With "
               "`shared=1` they are those of all the set's cameras together, in counts; each camera keeps "
               "its white. Where H equals L, valid samples become 0.",
    .options = {{"low", "P", "the percentile that becomes 0", .fallback = "0", RP_NUMBER(0, 100)},
                {"high", "P", "the percentile that becomes white", .fallback = "100", RP_NUMBER(0, 100)},
                {"shared", "0|1", "1 takes one range from all of the set's cameras", .fallback = "0",
                 .choices = "0|1", .for_all = true}},
    .values_size = sizeof(rp_normalize_values),
    .approximate = true,
    .set_up = set_up_normalize,
};

#endif
#endif
