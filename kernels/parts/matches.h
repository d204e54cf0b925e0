/* Checks and refines the matches that the paths have chosen. A tile is one line. */
#ifndef RP_KERNELS_PARTS_MATCHES_H
#define RP_KERNELS_PARTS_MATCHES_H

#include "kernels/parts/matcher.h"

typedef rp_matcher rp_matches_refine_values, rp_matches_smooth_values;

enum { RP_REFINING_LINES = 3, RP_REFINING_REACH = 2 };

/* Where two lines of opposite slope through the costs of the slot and its neighbours meet. The costs are
 * summed over a window: the paths' own sums have their penalties in them, which would pull towards whole
 * pixels. */
RP_MATHS int rp_subpixel_offset(const unsigned *const *left, const unsigned *const *right, int x, int slot) {
    int costs[3] = {0};
    RP_OVER_RUNS
    for (int line = 0; line < RP_REFINING_LINES; line++) {
        const unsigned *own = left[line] + x, *other = right[line] + x + slot;
        RP_UNROLL
        for (int dx = -RP_REFINING_REACH; dx <= RP_REFINING_REACH; dx++) {
            RP_UNROLL
            for (int i = 0; i < 3; i++)
                costs[i] += rp_count_bits(own[dx] ^ other[dx + i - 1]);
        }
    }
    int slope = (costs[0] > costs[2] ? costs[0] : costs[2]) - costs[1];
    int offset = RP_SUBPIXELS / 2 * (costs[0] - costs[2]) / (slope > 1 ? slope : 1);
    return rp_nearest_inside(offset + RP_SUBPIXELS / 2, RP_SUBPIXELS + 1) - RP_SUBPIXELS / 2;
}

/* A match stands if both pixels have a census, and the right one's own choice is within a slot of it. */
RP_MATHS void rp_matches_refine(const rp_matcher *values, const rp_frame_tile *at) {
    const rp_matcher matcher = *values;
    const unsigned *left[RP_REFINING_LINES], *right[RP_REFINING_LINES];
    RP_UNROLL
    for (int i = 0; i < RP_REFINING_LINES; i++) {
        int line = rp_nearest_inside((int)at->tile + (i - 1) * RP_REFINING_REACH, matcher.lines);
        left[i] = rp_line_of(&matcher, at->work, RP_LEFT_CENSUS, line);
        right[i] = rp_line_of(&matcher, at->work, RP_RIGHT_CENSUS, line);
    }
    unsigned *matches = rp_line_of(&matcher, at->work, RP_LEFT_MATCHES, (int)at->tile);
    const unsigned *returned = rp_line_of(&matcher, at->work, RP_RIGHT_MATCHES, (int)at->tile);
    RP_BLOCK_FOR(x, matcher.width) {
        int slot = (int)(matches[x] & 0xffff);
        bool stands = matches[x] != RP_NO_MATCH && left[1][x] != RP_NO_CENSUS &&
                      right[1][x + slot] != RP_NO_CENSUS && (returned[x + slot] & 0xffff) - slot + 1 <= 2;
        matches[x] = stands ? (unsigned)rp_nearest_inside(slot * RP_SUBPIXELS +
                                                              rp_subpixel_offset(left, right, (int)x, slot),
                                                          (matcher.count - 1) * RP_SUBPIXELS + 1)
                            : RP_NO_MATCH;
    }
}

RP_MATHS unsigned rp_middle_of(unsigned a, unsigned b, unsigned c) {
    return rp_most(rp_least(a, b), rp_least(rp_most(a, b), c));
}

/* The median of the valid matches among 3x3; of an even number, the lower. The others count as the least and
 * the greatest in turn. */
RP_MATHS void rp_matches_smooth(const rp_matcher *values, const rp_frame_tile *at) {
    const unsigned *lines[3];
    RP_UNROLL
    for (int i = 0; i < 3; i++)
        lines[i] = rp_line_of(values, at->work, RP_LEFT_MATCHES,
                              rp_nearest_inside((int)at->tile + i - 1, values->lines)) -
                   1;
    unsigned *smooth = rp_plane_of(values, at->work, RP_SMOOTH_MATCHES) + (rp_u64)at->tile * values->width;
    RP_BLOCK_FOR(x, values->width) {
        unsigned low[3], middle[3], high[3], stand_in = RP_NO_MATCH;
        RP_UNROLL
        for (int i = 0; i < 3; i++) {
            unsigned v[3];
            RP_UNROLL
            for (int j = 0; j < 3; j++) {
                unsigned own = (lines[i] + x)[j];
                stand_in ^= -(unsigned)(own == RP_NO_MATCH);
                v[j] = own == RP_NO_MATCH ? stand_in : own;
            }
            low[i] = rp_least(rp_least(v[0], v[1]), v[2]);
            middle[i] = rp_middle_of(v[0], v[1], v[2]);
            high[i] = rp_most(rp_most(v[0], v[1]), v[2]);
        }
        unsigned median = rp_middle_of(rp_most(rp_most(low[0], low[1]), low[2]),
                                       rp_middle_of(middle[0], middle[1], middle[2]),
                                       rp_least(rp_least(high[0], high[1]), high[2]));
        smooth[x] = (lines[1] + x)[1] == RP_NO_MATCH ? RP_NO_MATCH : median;
    }
}

#endif
