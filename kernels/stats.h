/* Counts are summed exactly, in one reading. Floats are read again, and summed as 40-bit fractions of the
 * range that the first reading found, so their order does not matter either. */
#ifndef RP_KERNELS_STATS_H
#define RP_KERNELS_STATS_H

#include "kernels/parts/extremes.h"
#include "kernels/parts/histogram.h"

typedef struct rp_stats_values {
    unsigned rows;
    unsigned saturated_count; /* the least that is not below white */
    float white;
} rp_stats_sum_values, rp_stats_moments_values, rp_stats_report_values;

typedef struct rp_plane_sums {
    rp_extremes extremes;
    rp_u64 count, saturated;
    rp_u64 sum, squares;                  /* of counts */
    rp_long_sum float_sum, float_squares; /* of fractions */
} rp_plane_sums;

#define RP_FRACTION_ONE 0x1p40

RP_MATHS void rp_merge_sums(rp_plane_sums *all, const rp_plane_sums *own) {
    rp_merge_extremes(&all->extremes, own->extremes);
    /* A band's counts fit in half a word each. */
    rp_u64 counts = rp_block_sum(own->count << 32 | own->saturated);
    rp_u64 sum = rp_block_sum(own->sum), squares = rp_block_sum(own->squares);
    if (RP_THREAD == 0) {
        rp_atomic_add(&all->count, counts >> 32);
        rp_atomic_add(&all->saturated, (rp_u64)(unsigned)counts);
        rp_atomic_add(&all->sum, sum);
        rp_atomic_add(&all->squares, squares);
    }
}

RP_MATHS void rp_sum_sample(const rp_stats_sum_values *values, rp_plane_sums *own, float v, bool is_count) {
#ifndef __CUDACC__
    if (!is_count) {
        rp_include_if(&own->extremes, rp_key_of(v), v == v);
        own->count += v == v;
        own->saturated += v >= values->white;
        return;
    }
#endif
    if (v != v)
        return;
    unsigned count = is_count ? (unsigned)v : 0;
    rp_include(&own->extremes, rp_key_of(v));
    own->count++;
    own->saturated += v >= values->white;
    own->sum += count;
    own->squares += (rp_u64)count * count;
}

/* All but their squares. */
RP_MATHS void rp_add_counts(rp_plane_sums *own, unsigned count, unsigned least, unsigned greatest,
                            unsigned sum, unsigned unsaturated) {
    rp_include(&own->extremes, rp_key_of((float)least));
    rp_include(&own->extremes, rp_key_of((float)greatest));
    own->count += count;
    own->saturated += count - unsaturated;
    own->sum += sum;
}

enum { RP_STACKED_RUNS = 4 };

/* Whole runs of counts, each `step` bytes below the one before, into the even and the odd columns' sums.
 */
RP_MATHS void rp_sum_runs(const rp_stats_sum_values *values, rp_plane_sums own[2], const char *first,
                          rp_u64 step) {
    unsigned words[4 * RP_STACKED_RUNS], least[2], greatest[2];
    RP_UNROLL
    for (rp_u64 i = 0; i < RP_STACKED_RUNS; i++)
        rp_load_pairs(first + i * step, words + 4 * i);
    rp_pair_extremes(words, 4 * RP_STACKED_RUNS, least, greatest);
    RP_UNROLL
    for (int odd = 0; odd < 2; odd++) {
        unsigned sum = 0, unsaturated = 0;
        rp_u64 squares = own[odd].squares;
        RP_OVER_RUNS
        for (int i = 0; i < 4 * RP_STACKED_RUNS; i++) {
            unsigned count = words[i] >> 16 * odd & 0xffff;
            sum += count;
            unsaturated += (count - values->saturated_count) >> 31;
            squares += (rp_u64)count * count;
        }
        own[odd].squares = squares;
        rp_add_counts(&own[odd], 4 * RP_STACKED_RUNS, least[odd], greatest[odd], sum, unsaturated);
    }
}

/* Every `spacing`th row of a band of one channel of counts, from its row `top` on. */
RP_MATHS void rp_sum_rows(const rp_stats_sum_values *values, const rp_frame_tile *at, unsigned top,
                          unsigned spacing, rp_plane_sums own[2]) {
    rp_band band = rp_band_of(at, values->rows);
    const char *first = band.first + (rp_u64)top * at->info.pitch;
    rp_u64 step = (rp_u64)spacing * at->info.pitch;
    unsigned rows = (band.rows + spacing - 1 - top) / spacing, stacks = rows / RP_STACKED_RUNS;
    unsigned width = at->info.width, runs = width / RP_RUN;
    RP_BLOCK_FOR(i, stacks * runs) {
        rp_sum_runs(values, own,
                    first + i / runs * step * RP_STACKED_RUNS +
                        (rp_u64)(i % runs) * RP_RUN * sizeof(unsigned short),
                    step);
    }
    /* What is left at the right and at the bottom. */
    for (unsigned y = width % RP_RUN ? 0 : stacks * RP_STACKED_RUNS; y < rows; y++) {
        unsigned left = y < stacks * RP_STACKED_RUNS ? runs * RP_RUN : 0;
        RP_BLOCK_FOR(pair, (width - left + 1) / 2) {
            RP_UNROLL
            for (unsigned odd = 0; odd < 2; odd++) {
                unsigned x = left + 2 * pair + odd;
                if (x < width)
                    rp_sum_sample(values, &own[odd], rp_sample_at(first + y * step, RP_U16, x), true);
            }
        }
    }
}

RP_MATHS void rp_sum_counts_of_one_channel(const rp_stats_sum_values *values, const rp_frame_tile *at) {
    rp_plane_sums *all = (rp_plane_sums *)at->work;
    unsigned spacing = at->info.bayer == RP_BAYER_NONE ? 1 : 2;
    for (unsigned top = 0; top < spacing; top++) {
        rp_plane_sums own[2] = RP_ZEROED;
        rp_sum_rows(values, at, top, spacing, own);
        if (spacing == 2) {
            rp_merge_sums(&all[rp_plane_of_site(at, 2 * top + 1)], &own[1]);
        } else if (own[1].count) {
            rp_include(&own[0].extremes, ~own[1].extremes.inverted_least);
            rp_include(&own[0].extremes, own[1].extremes.greatest);
            own[0].count += own[1].count;
            own[0].saturated += own[1].saturated;
            own[0].sum += own[1].sum;
            own[0].squares += own[1].squares;
        }
        rp_merge_sums(&all[rp_plane_of_site(at, 2 * top)], &own[0]);
    }
}

#ifdef __CUDACC__
/* A thread takes 8 pixels, which are three runs. What is left at the right goes sample by sample. */
RP_MATHS void rp_sum_counts_of_rgb(const rp_stats_sum_values *values, const rp_frame_tile *at) {
    const rp_band band = rp_band_of(at, values->rows);
    const unsigned groups = at->info.width / RP_RUN, left_over = at->info.width % RP_RUN;
    rp_plane_sums own[3] = RP_ZEROED;
    RP_BLOCK_FOR(i, band.rows * groups) {
        const char *first =
            band.first + (rp_u64)(i / groups) * at->info.pitch + (rp_u64)(i % groups) * 6 * RP_RUN;
        unsigned words[3 * RP_RUN / 2];
        RP_UNROLL
        for (rp_u64 run = 0; run < 3; run++)
            rp_load_pairs(first + run * 2 * RP_RUN, words + run * RP_RUN / 2);
        RP_UNROLL
        for (int channel = 0; channel < 3; channel++) {
            unsigned least = ~0u, greatest = 0, sum = 0, unsaturated = 0;
            RP_UNROLL
            for (int k = channel; k < 3 * RP_RUN; k += 3) {
                unsigned count = words[k / 2] >> k % 2 * 16 & 0xffff;
                least = rp_least(least, count);
                greatest = rp_most(greatest, count);
                sum += count;
                unsaturated += (count - values->saturated_count) >> 31;
                own[channel].squares += (rp_u64)count * count;
            }
            rp_add_counts(&own[channel], RP_RUN, least, greatest, sum, unsaturated);
        }
    }
    RP_UNROLL
    for (unsigned channel = 0; channel < 3; channel++) {
        RP_BLOCK_FOR(i, band.rows * left_over) {
            const char *row = band.first + (rp_u64)(i / left_over) * at->info.pitch;
            rp_sum_sample(values, &own[channel],
                          rp_sample_at(row, RP_U16, (groups * RP_RUN + i % left_over) * 3 + channel), true);
        }
        rp_merge_sums((rp_plane_sums *)at->work + channel, &own[channel]);
    }
}
#endif

RP_MATHS void rp_stats_sum(const rp_stats_sum_values *values, const rp_frame_tile *at) {
    if (at->info.type == RP_U16 && at->info.channels == 1) {
        rp_sum_counts_of_one_channel(values, at);
        return;
    }
#ifdef __CUDACC__
    /* The mode spares other frames its registers. */
    if (RP_MODE && at->info.type == RP_U16 && at->info.channels == 3) {
        rp_sum_counts_of_rgb(values, at);
        return;
    }
#endif
    const unsigned together = rp_planes_at_once(at);
    for (unsigned first = 0; first < rp_plane_count(&at->info); first += together) {
        rp_plane_sums own = RP_ZEROED;
        RP_EACH_IN_PLANES(v, at, values->rows, first, together,
                          rp_sum_sample(values, &own, v, at->info.type == RP_U16));
        for (unsigned i = 0; i < together; i++) {
            const rp_plane_sums none = RP_ZEROED, share = i == RP_THREAD % together ? own : none;
            rp_merge_sums((rp_plane_sums *)at->work + first + i, &share);
        }
    }
}

#ifdef __CUDACC__
RP_MATHS rp_u64 rp_round_fraction(double fraction) {
    return ((long long)(fraction * (2 * RP_FRACTION_ONE)) + 1) >> 1;
}

RP_MATHS void rp_add_fraction(double fraction, rp_u64 sums[2]) {
    if (fraction == fraction) {
        sums[0] += rp_round_fraction(fraction);
        sums[1] += rp_round_fraction(fraction * fraction);
    }
}
#else
/* The same sums. AVX2 has no conversion to 64 bits, but a whole number plus 2^52 has it in its low bits. */
RP_MATHS rp_u64 rp_round_fraction(double fraction) {
    rp_u64 bits = RP_REINTERPRET(double, rp_u64, floor(fraction * (2 * RP_FRACTION_ONE)) + 0x1p52);
    return ((bits & ((1ull << 52) - 1)) + 1) >> 1;
}

RP_MATHS void rp_add_fraction(double fraction, rp_u64 sums[2]) {
    fraction = fraction > 0 ? fraction : 0;
    sums[0] += rp_round_fraction(fraction);
    sums[1] += rp_round_fraction(fraction * fraction);
}
#endif

RP_MATHS void rp_stats_moments(const rp_stats_moments_values *values, const rp_frame_tile *at) {
    const unsigned together = rp_planes_at_once(at), own = RP_THREAD % together;
    for (unsigned first = 0; at->info.type == RP_F32 && first < rp_plane_count(&at->info);
         first += together) {
        rp_plane_sums *all = (rp_plane_sums *)at->work + first;
        float least = rp_value_of(~all[own].extremes.inverted_least),
              greatest = rp_value_of(all[own].extremes.greatest);
        rp_u64 sums[2] = {0, 0};
        if (rp_is_finite(least) && rp_is_finite(greatest) && least != greatest) {
            double per_unit = 1 / ((double)greatest - least);
            RP_EACH_IN_PLANES(v, at, values->rows, first, together,
                              rp_add_fraction(((double)v - least) * per_unit, sums));
        }
        for (unsigned i = 0; i < together; i++) {
            rp_long_sum sum = {0, 0}, squares = {0, 0};
            rp_extend_sum(&sum, (long long)rp_block_sum(i == own ? sums[0] : 0));
            rp_extend_sum(&squares, (long long)rp_block_sum(i == own ? sums[1] : 0));
            if (RP_THREAD == 0) {
                rp_merge_sum(&all[i].float_sum, sum);
                rp_merge_sum(&all[i].float_squares, squares);
            }
        }
    }
}

/* The moments are taken from the least sample, so that an offset costs the deviation no digits. */
RP_MATHS rp_channel_stats rp_sum_up_plane(const rp_plane_sums *all, unsigned plane, int type) {
    double none = rp_no_number(), count = (double)all->count;
    rp_channel_stats found = {plane, none, none, none, none, (long long)all->saturated};
    if (!all->count)
        return found;
    found.min = rp_value_of(~all->extremes.inverted_least);
    found.max = rp_value_of(all->extremes.greatest);
    if (!rp_is_finite((float)found.min) || !rp_is_finite((float)found.max)) {
        found.mean = found.min + found.max == found.min + found.max ? found.min + found.max : none;
        return found;
    }
    rp_u64 least = type == RP_U16 ? (rp_u64)found.min : 0, above = all->sum - all->count * least;
    double unit = type == RP_U16 ? 1 : found.max - found.min;
    double sum = type == RP_U16 ? (double)above : rp_value_of_sum(all->float_sum) / RP_FRACTION_ONE;
    double squares = type == RP_U16 ? (double)(all->squares - least * (all->sum + above))
                                    : rp_value_of_sum(all->float_squares) / RP_FRACTION_ONE;
    double mean = sum / count, variance = squares / count - mean * mean;
    found.mean = found.min + mean * unit;
    found.std = variance > 0 ? sqrt(variance) * unit : 0;
    return found;
}

RP_MATHS void rp_stats_report(const rp_stats_report_values *values, const rp_frame_tile *at) {
    unsigned planes = rp_plane_count(&at->info);
    rp_channel_stats *records = (rp_channel_stats *)rp_report_list(at, planes, planes, sizeof *records);
    RP_BLOCK_FOR(plane, planes) {
        rp_plane_sums *all = (rp_plane_sums *)at->work + plane, cleared = RP_ZEROED;
        records[plane] = rp_sum_up_plane(all, plane, at->info.type);
        *all = cleared;
    }
}

#ifdef RP_HOST_HALF

static int set_up_stats(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    static const int kernels[] = {RP_OP_stats_sum, RP_OP_stats_moments, RP_OP_stats_report,
                                  RP_OP_histogram_count, RP_OP_histogram_report};
    const rp_argument *range = rp_option(setup, "range");
    const size_t sums_bytes = RP_MAX_CHANNELS * sizeof(rp_plane_sums);
    double white = phase->layout.white;
    int planes = phase->layout.bayer == RP_BAYER_NONE ? phase->layout.channels : 4;
    int bins = rp_option(setup, "bins")->text                       ? (int)rp_number(setup, "bins")
               : rp_option(setup, "histogram")->text || range->text ? 256
                                                                    : 0;
    phase->operation = kernels[setup->phase_number + (setup->phase_number && !setup->reads_floats)];
    phase->more = phase->operation != (bins ? RP_OP_histogram_report : RP_OP_stats_report);
    phase->work_bytes = sums_bytes + sizeof(unsigned) * planes * bins;
    if (phase->operation == RP_OP_histogram_count || phase->operation == RP_OP_histogram_report) {
        phase->list = 1;
        return rp_set_up_histogram(phase, sums_bytes, planes, bins, range->text ? range->numbers[0] : 0,
                                   range->text ? range->numbers[1] : white, error);
    }
    *(rp_stats_sum_values *)phase->values = (rp_stats_sum_values){
        rp_split_into_bands(phase), (unsigned)fminf(ceilf((float)white), 65536), (float)white};
    phase->mode = phase->operation == RP_OP_stats_sum && phase->layout.channels == 3;
    if (phase->operation == RP_OP_stats_report) {
        phase->tiles = 1;
        phase->list_capacity = planes;
    }
    return RP_OK;
}

static const rp_stage rp_stats_stage = {
    .group = RP_GROUP_MEASURES,
    .summary = "Lists `frame,camera,channel,min,max,mean,std,saturated,set`, and on request each channel's "
               "histogram.",
    .details = "Channels count from 0. A mosaic has four: R, Gr, Gb and B, whatever its pattern. The figures "
               "are of the valid samples, or nan if there are none. `std` divides by their number, and is "
               "nan if one is infinite. `saturated` counts the samples at white or above. Counts are summed "
               "exactly; floats, and so the results of other stages, to 40 bits of the frame's range.\n"
               "A histogram's rows are `frame,camera,channel,low,high,count,set`, with or without the first "
               "file. A bin holds low <= v < high, and the outer two also whatever lies beyond them. With "
               "12-bit data, `bins=4096` gives each count its own. For the files, see measuring.md.",
    .options = {{"value", "FILE.csv", "where the rows go; - for standard output", .optional = true},
                {"histogram", "FILE.csv", "where the histograms go", .optional = true},
                {"bins", "N", "the histograms' bins; 256 unless given", .optional = true, RP_NUMBER(1, 65536),
                 .whole = true},
                {"range", "LO,HI", "what the bins span; 0 to white unless given", .optional = true,
                 RP_ANY_NUMBERS(RP_LIST_OF(2))}},
    .lists = {{"stats", "value", RP_CHANNEL_STATS_COLUMNS},
              {"histogram", "histogram", RP_HISTOGRAM_BIN_COLUMNS}},
    .values_size = sizeof(rp_stats_sum_values),
    .effect = RP_ONLY_READS,
    .set_up = set_up_stats,
};

#endif
#endif
