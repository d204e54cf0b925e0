/* Semi-global matching for the CPU, with the results of paths_gpu.cuh. There is one volume, in which the four
 * paths add up what each pays beyond the pixel's own cost. One launch walks down and up strips that stay in
 * the cache; a second walks along the lines both ways, and chooses. Behind the volume, each of its tiles has
 * a line for the pixels' own costs. */
#ifndef RP_KERNELS_PARTS_PATHS_CPU_H
#define RP_KERNELS_PARTS_PATHS_CPU_H

#include "kernels/engine/bytes_cpu.h"
#include "kernels/parts/matcher.h"

enum { RP_CPU_SLOTS = 32, RP_TILE_LINES = 16, RP_NIBBLES = 8 };
_Static_assert(RP_PATHS *RP_LARGE_PENALTY <= UINT8_MAX, "the paths' sum fits a byte");

/* Its costs have a barred slot on either side. */
typedef struct rp_cpu_path {
    rp_bytes_vector least;
    uint8_t costs[RP_CPU_SLOTS + RP_MOST_SLOTS + RP_CPU_SLOTS];
} rp_cpu_path;

RP_MATHS void rp_begin_cpu_path(rp_cpu_path *path, int slots) {
    path->least = (rp_bytes_vector){0};
    memset(path->costs, RP_PADDING_COST, slots + 2 * RP_CPU_SLOTS);
    memset(path->costs + RP_CPU_SLOTS, 0, slots);
}

RP_MATHS void rp_extend_cpu_path(rp_cpu_path *path, const uint8_t *own, int slots, bool adds, uint8_t *sums) {
    uint8_t *costs = path->costs + RP_CPU_SLOTS;
    const rp_bytes_vector before = path->least, jump = before + RP_LARGE_PENALTY;
    rp_bytes_vector least = ~(rp_bytes_vector){0}, lower = RP_BYTES_AT(costs - 1);
    for (int j = 0; j < slots; j += RP_BYTES) {
        rp_bytes_vector step = rp_bytes_min(lower, RP_BYTES_AT(costs + j + 1)) + RP_SMALL_PENALTY;
        rp_bytes_vector paid = rp_bytes_min(rp_bytes_min(step, RP_BYTES_AT(costs + j)), jump) - before;
        rp_bytes_vector now = paid + RP_BYTES_AT(own + j);
        lower = RP_BYTES_AT(costs + j + RP_BYTES - 1);
        RP_BYTES_AT(costs + j) = now;
        if (adds)
            paid += RP_BYTES_AT(sums + j);
        RP_BYTES_AT(sums + j) = paid;
        least = rp_bytes_min(least, now);
    }
    path->least = rp_spread_min(least);
}

RP_MATHS void rp_split_words(const unsigned *words, int count,
                             uint8_t nibbles[][RP_SEGMENT + RP_MOST_SLOTS]) {
    for (int i = 0; i < count; i++) {
        RP_UNROLL
        for (size_t byte = 0; byte < 4; byte++) {
            uint8_t both = ((const uint8_t *)words)[sizeof *words * i + byte];
            nibbles[2 * byte][i] = both & 15;
            nibbles[2 * byte + 1][i] = both >> 4;
        }
    }
}

/* The own costs of a segment's pixels. With the words split into nibbles, a vector counts many slots' bits.
 */
static inline void rp_cost_segment(const rp_matcher *matcher, char *work, int line, int first,
                                   uint8_t *costs) {
    const int slots = matcher->slots, count = matcher->count;
    uint8_t left[RP_NIBBLES][RP_SEGMENT + RP_MOST_SLOTS], right[RP_NIBBLES][RP_SEGMENT + RP_MOST_SLOTS];
    rp_split_words(rp_line_of(matcher, work, RP_LEFT_CENSUS, line) + first, RP_SEGMENT, left);
    rp_split_words(rp_line_of(matcher, work, RP_RIGHT_CENSUS, line) + first, RP_SEGMENT + slots, right);
    for (int x = 0; x < RP_SEGMENT; x++, costs += slots) {
        for (int j = 0; j < slots; j += RP_BYTES) {
            rp_bytes_vector bits = {0};
            RP_UNROLL
            for (int i = 0; i < RP_NIBBLES; i++)
                bits += rp_nibble_bits(RP_BYTES_AT(&right[i][x + j]) ^ left[i][x]);
            RP_BYTES_AT(costs + j) = bits;
        }
        if (count < slots)
            memset(costs + count, RP_PADDING_COST, slots - count);
    }
}

RP_MATHS void rp_walk_strip(const rp_matcher *matcher, char *work, int first, bool is_back) {
    enum { CACHE_LINE = 64 };
    const int slots = matcher->slots, lines = matcher->lines;
    rp_cpu_path paths[RP_SEGMENT];
    uint8_t own[RP_SEGMENT * RP_MOST_SLOTS];
    for (int x = 0; x < RP_SEGMENT; x++)
        rp_begin_cpu_path(&paths[x], slots);
    for (int step = 0; step < lines; step++) {
        int line = is_back ? lines - 1 - step : step;
        rp_cost_segment(matcher, work, line, first, own);
        uint8_t *sums = rp_costs_of(matcher, work, line, first);
        const uint8_t *next =
            rp_costs_of(matcher, work, rp_nearest_inside(line + (is_back ? -1 : 1), lines), first);
        for (size_t x = 0; x < RP_SEGMENT; x++) {
            for (int j = 0; j < slots; j += CACHE_LINE)
                __builtin_prefetch(next + x * slots + j);
            rp_extend_cpu_path(&paths[x], own + x * slots, slots, is_back, sums + x * slots);
        }
    }
}

RP_MATHS unsigned rp_choose_slot(const uint8_t *own, const uint8_t *paid, int slots,
                                 unsigned *restrict right) {
    const int count = slots / RP_CPU_SLOTS * RP_CPU_SLOTS; /* tells the compiler that no loop has a tail */
    int16_t sums[RP_MOST_SLOTS], rival = INT16_MAX;
    unsigned best = RP_NO_MATCH;
    for (int j = 0; j < count; j++)
        sums[j] = (int16_t)(RP_PATHS * own[j] + paid[j]);
    for (int j = 0; j < count; j++) {
        unsigned key = (unsigned)(uint16_t)sums[j] << 16 | j;
        best = rp_least(best, key);
        right[j] = rp_least(right[j], key);
    }
    uint16_t from_before_best = (uint16_t)(1 - best);
    for (int j = 0; j < count; j++, from_before_best++) {
        int16_t other = (int16_t)(sums[j] | (from_before_best < 3 ? INT16_MAX : 0));
        rival = (int16_t)(other < rival ? other : rival);
    }
    return rp_match_if_sure(best, (unsigned)rival << 16);
}

/* The two paths take turns, so that neither waits for its own last step. */
RP_MATHS void rp_match_line(const rp_matcher *matcher, char *work, int line, uint8_t *own) {
    const int slots = matcher->slots;
    const size_t width = matcher->width;
    uint8_t *sums = rp_costs_of(matcher, work, line, 0);
    for (size_t x = 0; x < width; x += RP_SEGMENT)
        rp_cost_segment(matcher, work, line, (int)x, own + x * slots);
    rp_cpu_path ahead, back;
    rp_begin_cpu_path(&ahead, slots);
    rp_begin_cpu_path(&back, slots);
    for (size_t x = 0, opposite = width - 1; x < width; x++, opposite--) {
        rp_extend_cpu_path(&ahead, own + x * slots, slots, true, sums + x * slots);
        rp_extend_cpu_path(&back, own + opposite * slots, slots, true, sums + opposite * slots);
    }
    unsigned *left = rp_line_of(matcher, work, RP_LEFT_MATCHES, line),
             *right = rp_line_of(matcher, work, RP_RIGHT_MATCHES, line);
    for (size_t x = 0; x < width; x++)
        left[x] = rp_choose_slot(own + x * slots, sums + x * slots, slots, right + x);
}

#endif
