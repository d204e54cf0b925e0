/* One reading of the frame makes a bit mask, and the other frame kernels work on that. Roots are numbered by
 * a prefix sum, which fixes the list's order and needs no race for its length. */
#ifndef RP_KERNELS_SPOTS_H
#define RP_KERNELS_SPOTS_H

#include "kernels/parts/regions.h"

typedef struct rp_spots_values {
    rp_u64 mask_offset, nodes_offset, totals_offset; /* in the work memory, after the regions */
    float threshold;
    unsigned least_area,
        most_area; /* 0 and RP_ANY_AREA if any will do; then areas are not counted beforehand */
    unsigned capacity, words_per_row, words, tiles;
} rp_spots_values, rp_spots_mark_values, rp_spots_link_values, rp_spots_size_values, rp_spots_count_values,
    rp_spots_number_values, rp_spots_scale_values, rp_spots_weigh_values, rp_spots_report_values;

typedef struct rp_region {
    rp_long_sum sum, x, y;
    unsigned area, peak; /* the peak is a key */
    unsigned magnitude;  /* of floats, the bits of the largest */
    unsigned padding;
} rp_region;

enum { RP_REPORTED_BY_BLOCK = 256, RP_NOT_LISTED = 0x7fffffff, RP_ANY_AREA = 1 << 30 };

RP_MATHS rp_bit_mask rp_mask_of(const rp_spots_values *values, const rp_frame_tile *at) {
    rp_bit_mask mask = {(unsigned *)(at->work + values->mask_offset),
                        (unsigned *)(at->work + values->nodes_offset), values->words_per_row};
    return mask;
}

#ifndef __CUDACC__
/* Most words are, and one test of all their counts costs less than finding each bit. */
RP_MATHS bool rp_is_dark_word(const unsigned short *counts, float threshold) {
    unsigned short greatest = 0;
    RP_OVER_RUNS
    for (int i = 0; i < 32; i++)
        greatest = counts[i] > greatest ? counts[i] : greatest;
    return !((float)greatest > threshold);
}
#endif

RP_MATHS void rp_mark_runs(const rp_spots_values *values, const rp_frame_tile *at, int type) {
    enum { AT_ONCE = 4, PER_WORD = 32 / RP_RUN };
    rp_bit_mask mask = rp_mask_of(values, at);
    const unsigned first = at->tile * RP_TILE_WORDS * PER_WORD, runs = values->words * PER_WORD;
    const float threshold = values->threshold;
    for (unsigned next = first + RP_THREAD; next < first + RP_TILE_WORDS * PER_WORD;
         next += AT_ONCE * RP_THREADS) {
#ifndef __CUDACC__
        _Static_assert(AT_ONCE == PER_WORD, "each round takes one word");
        if (type == RP_U16 && next < runs &&
            rp_is_dark_word((const unsigned short *)at->frame + (rp_u64)next * RP_RUN, threshold)) {
            mask.words[next / PER_WORD] = 0;
            continue;
        }
#endif
        float samples[AT_ONCE][RP_RUN];
        RP_UNROLL
        for (unsigned i = 0; i < AT_ONCE; i++)
            rp_load_run(at->frame, type, rp_least(next + i * RP_THREADS, runs - 1), samples[i]);
        RP_UNROLL
        for (unsigned i = 0; i < AT_ONCE; i++) {
            unsigned run = next + i * RP_THREADS, bits = 0;
            RP_OVER_RUNS
            for (int x = 0; x < RP_RUN; x++)
                bits |= (unsigned)(samples[i][x] > threshold) << x;
            if (bits) {
                unsigned x = run % (values->words_per_row * PER_WORD) * RP_RUN, width = at->info.width;
                bits &= run < runs && x < width ? (1u << rp_least(width - x, RP_RUN)) - 1 : 0;
            }
            ((unsigned char *)mask.words)[run] = (unsigned char)bits;
            for (unsigned starts = bits & ~(bits << 1); starts; starts &= starts - 1)
                mask.nodes[run * (RP_RUN / 2) + rp_lowest_bit(starts) / 2] = RP_ROOT;
        }
    }
}

RP_MATHS void rp_spots_mark(const rp_spots_values *values, const rp_frame_tile *at) {
    if (at->info.type == RP_F32)
        rp_mark_runs(values, at, RP_F32);
    else
        rp_mark_runs(values, at, RP_U16);
}

RP_MATHS void rp_spots_link(const rp_spots_values *values, const rp_frame_tile *at) {
    rp_bit_mask mask = rp_mask_of(values, at);
    RP_EACH_USED_WORD(mask, at) {
        if (mask.words[word])
            rp_link_word(&mask, word, mask.words[word]);
    }
}

/* Counts in each root, until its region is known to be large enough, or too large. */
RP_MATHS void rp_spots_size(const rp_spots_values *values, const rp_frame_tile *at) {
    rp_bit_mask mask = rp_mask_of(values, at);
    const unsigned enough = values->most_area < RP_ANY_AREA ? values->most_area + 1 : values->least_area;
    RP_EACH_NODE(mask, at) {
        unsigned *root = &mask.nodes[rp_find_root(mask.nodes, node)];
        if (rp_atomic_read(root) - RP_ROOT < enough)
            rp_atomic_add(root, rp_length_of(stretch));
    }
}

RP_MATHS bool rp_is_kept_root(const rp_spots_values *values, unsigned node) {
    return node >= RP_ROOT + values->least_area && node <= RP_ROOT + values->most_area;
}

RP_MATHS unsigned rp_count_own_spots(const rp_spots_values *values, const rp_frame_tile *at) {
    rp_bit_mask mask = rp_mask_of(values, at);
    unsigned count = 0;
    RP_EACH_NODE(mask, at) {
        count += rp_is_kept_root(values, mask.nodes[node]);
    }
    return count;
}

RP_MATHS void rp_spots_count(const rp_spots_values *values, const rp_frame_tile *at) {
    unsigned total = (unsigned)rp_block_sum(rp_count_own_spots(values, at));
    if (RP_THREAD == 0)
        ((unsigned *)(at->work + values->totals_offset))[at->tile] = total;
}

RP_MATHS unsigned rp_spots_before(const rp_spots_values *values, const rp_frame_tile *at, unsigned tile) {
    unsigned own = 0;
    RP_BLOCK_FOR(i, tile) {
        own += ((const unsigned *)(at->work + values->totals_offset))[i];
    }
    return (unsigned)rp_block_sum(own);
}

/* Leaves in each root its place in the list. */
RP_MATHS void rp_spots_number(const rp_spots_values *values, const rp_frame_tile *at) {
    rp_bit_mask mask = rp_mask_of(values, at);
    unsigned place = 0;
    if (((const unsigned *)(at->work + values->totals_offset))[at->tile]) {
        place = rp_spots_before(values, at, at->tile);
        place += (unsigned)rp_block_prefix_sum(rp_count_own_spots(values, at));
    }
    RP_EACH_NODE(mask, at) {
        if (mask.nodes[node] < RP_ROOT)
            continue;
        bool is_spot = rp_is_kept_root(values, mask.nodes[node]),
             listed = is_spot && place < values->capacity;
        rp_region empty = RP_ZEROED;
        if (listed)
            ((rp_region *)at->work)[place] = empty;
        mask.nodes[node] = RP_ROOT + (listed ? place : RP_NOT_LISTED);
        place += is_spot;
    }
}

/* Null if it is not listed. */
RP_MATHS rp_region *rp_region_of(const rp_bit_mask *mask, const rp_frame_tile *at, unsigned node) {
    unsigned place = rp_atomic_read(&mask->nodes[rp_find_root(mask->nodes, node)]) - RP_ROOT;
    return place == RP_NOT_LISTED ? (rp_region *)0 : (rp_region *)at->work + place;
}

RP_MATHS float rp_lit_sample(const rp_frame_tile *at, unsigned word, unsigned bit) {
    return rp_sample_at(at->frame + (rp_u64)word * 32 * RP_TYPE_SIZE(at->info.type), at->info.type, bit);
}

RP_MATHS void rp_spots_scale(const rp_spots_values *values, const rp_frame_tile *at) {
    rp_bit_mask mask = rp_mask_of(values, at);
    RP_EACH_NODE(mask, at) {
        rp_region *region = rp_region_of(&mask, at, node);
        unsigned magnitude = 0;
        for (unsigned left = stretch; region && left; left &= left - 1)
            magnitude =
                rp_most(magnitude, rp_bits_of(rp_lit_sample(at, word, rp_lowest_bit(left))) & 0x7fffffffu);
        if (region && magnitude > rp_atomic_read(&region->magnitude))
            rp_atomic_max(&region->magnitude, magnitude);
    }
}

/* Floats are summed as integers: this power of two brings a region's largest to just below 2^38. */
RP_MATHS double rp_weight_scale(const rp_frame_tile *at, const rp_region *region) {
    return at->info.type == RP_F32 ? rp_double_of((rp_u64)(1023 + 127 + 37 - (region->magnitude >> 23)) << 52)
                                   : 1;
}

RP_MATHS void rp_pool_region(rp_region *all, const rp_region *own) {
    rp_merge_sum(&all->sum, own->sum);
    rp_merge_sum(&all->x, own->x);
    rp_merge_sum(&all->y, own->y);
    rp_atomic_add(&all->area, own->area);
    rp_atomic_max(&all->peak, own->peak);
}

/* A thread sums by itself for as long as it stays in one region. */
RP_MATHS void rp_spots_weigh(const rp_spots_values *values, const rp_frame_tile *at) {
    rp_bit_mask mask = rp_mask_of(values, at);
    const rp_region empty = RP_ZEROED;
    rp_region *current = 0, own = empty;
    RP_EACH_NODE(mask, at) {
        rp_region *region = rp_region_of(&mask, at, node);
        if (!region)
            continue;
        if (current && region != current) {
            rp_pool_region(current, &own);
            own = empty;
        }
        current = region;
        double scale = rp_weight_scale(at, region);
        long long sum = 0, moment = 0;
        for (unsigned left = stretch; left; left &= left - 1) {
            float v = rp_lit_sample(at, word, rp_lowest_bit(left));
            long long weight = at->info.type == RP_U16 ? (int)v
                               : rp_is_finite(v)       ? (long long)(v * scale)
                                                       : 0;
            sum += weight;
            moment += weight * rp_lowest_bit(left);
            own.peak = rp_most(own.peak, rp_key_of(v));
        }
        rp_extend_sum(&own.sum, sum);
        rp_extend_sum(&own.x, moment + sum * (word % mask.words_per_row) * 32);
        rp_extend_sum(&own.y, sum * (word / mask.words_per_row));
        own.area += rp_length_of(stretch);
    }
    if (current)
        rp_pool_region(current, &own);
}

RP_MATHS void rp_spots_report(const rp_spots_values *values, const rp_frame_tile *at) {
    unsigned found = rp_spots_before(values, at, values->tiles), first = at->tile * RP_REPORTED_BY_BLOCK;
    unsigned kept = rp_least(found, values->capacity);
    rp_spot *records = (rp_spot *)rp_report_list(at, found, values->capacity, sizeof *records);
    RP_BLOCK_FOR(i, kept > first ? rp_least(kept - first, RP_REPORTED_BY_BLOCK) : 0) {
        const rp_region *region = (const rp_region *)at->work + first + i;
        double sum = rp_value_of_sum(region->sum), peak = rp_value_of(region->peak);
        rp_spot spot = {rp_no_number(), rp_no_number(), region->area, peak, peak};
        if (rp_is_finite((float)peak))
            spot.sum = sum / rp_weight_scale(at, region);
        if (rp_is_finite((float)peak) && sum != 0) {
            spot.x = rp_value_of_sum(region->x) / sum;
            spot.y = rp_value_of_sum(region->y) / sum;
        }
        records[first + i] = spot;
    }
}

#ifdef RP_HOST_HALF

static int choose_spots_kernel(const rp_setup *setup, bool sizes) {
    int kernels[8] = {RP_OP_spots_mark, RP_OP_spots_link}, count = 2;
    if (sizes)
        kernels[count++] = RP_OP_spots_size;
    kernels[count++] = RP_OP_spots_count;
    kernels[count++] = RP_OP_spots_number;
    if (setup->reads_floats)
        kernels[count++] = RP_OP_spots_scale;
    kernels[count++] = RP_OP_spots_weigh;
    kernels[count] = RP_OP_spots_report;
    return kernels[setup->phase_number];
}

static int set_up_spots(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    const rp_layout *layout = &phase->layout;
    const rp_argument *min_area = rp_option(setup, "min_area"), *max_area = rp_option(setup, "max_area");
    if (layout->channels != 1 || layout->bayer != RP_BAYER_NONE)
        return rp_fail(error, RP_ERROR_INVALID,
                       "it needs mono, not %s; put %sgray first, or choose cameras with only=",
                       rp_layout_describe(layout).text, layout->channels == 1 ? "demosaic | " : "");
    rp_spots_values *values = phase->values;
    values->threshold = (float)rp_number(setup, "threshold");
    values->least_area = min_area->numbers[0] > 1 ? (unsigned)min_area->numbers[0] : 0;
    values->most_area = max_area->text ? (unsigned)max_area->numbers[0] : RP_ANY_AREA;
    if (values->most_area < values->least_area)
        return rp_fail(error, RP_ERROR_INVALID, "max_area=%s is below min_area=%s; raise it", max_area->text,
                       min_area->text);
    values->capacity = (unsigned)fmin(rp_number(setup, "capacity"), (double)rp_divide_up(layout->width, 2) *
                                                                        rp_divide_up(layout->height, 2));
    values->words_per_row = rp_divide_up(layout->width, 32);
    values->words = values->words_per_row * layout->height;
    values->tiles = rp_divide_up(values->words, RP_TILE_WORDS);
    values->mask_offset = values->capacity * sizeof(rp_region);
    values->nodes_offset = values->mask_offset + sizeof(unsigned) * values->tiles * RP_TILE_WORDS;
    values->totals_offset = values->nodes_offset + sizeof(unsigned) * 16 * values->words;
    phase->work_bytes = values->totals_offset + sizeof(unsigned) * values->tiles;

    phase->operation = choose_spots_kernel(setup, values->least_area || min_area->varies || max_area->text ||
                                                      max_area->varies);
    phase->more = phase->operation != RP_OP_spots_report;
    phase->tiles = phase->more ? (int)values->tiles : rp_divide_up(values->capacity, RP_REPORTED_BY_BLOCK);
    phase->list_capacity = phase->more ? 0 : values->capacity;
    return RP_OK;
}

static const rp_stage rp_spots_stage = {
    .group = RP_GROUP_MEASURES,
    .summary =
        "Lists `frame,camera,x,y,area,sum,peak,set` for each 8-connected region of v > T, in the raster "
        "order of their first pixels.",
    .details =
        "It takes mono frames, and regions of any shape and size. x and y are the centroid, weighted by v, "
        "so subtract the background first; they are nan where the sum is 0 or infinite. Counts are summed "
        "exactly, and floats to 38 bits of the region's largest.\n"
        "Past `capacity` it keeps the first, names the true number, and counts the rest as the report's "
        "`records_lost`; the run goes on, and exits with 1. It takes about 2.2 bytes a pixel and 64 a spot "
        "on the device, and 40 bytes a spot for each set in the ring. For the file, see measuring.md.",
    .options = {{"value", "FILE.csv", "where the rows go; - for standard output", .optional = true},
                {"threshold", "T", "the level in counts, taken as float32", RP_ANY_NUMBER},
                {"min_area", "N", "smaller regions are left out", .fallback = "1",
                 RP_NUMBER(1, RP_MAX_PIXELS), .whole = true},
                {"max_area", "N", "larger regions are left out", .optional = true,
                 RP_NUMBER(1, RP_MAX_PIXELS), .whole = true},
                {"capacity", "N", "for each frame; further spots are counted, and fail the run",
                 .fallback = "65536", RP_NUMBER(1, 1 << 24), .whole = true}},
    .lists = {{"spots", "value", RP_SPOT_COLUMNS}},
    .values_size = sizeof(rp_spots_values),
    .effect = RP_ONLY_READS,
    .set_up = set_up_spots,
};

#endif
#endif
