/* The census transform: a bit for each neighbour that is darker than the pixel. The window is 7x5 without two
 * opposite corners, so that it fills a word. */
#ifndef RP_KERNELS_PARTS_CENSUS_H
#define RP_KERNELS_PARTS_CENSUS_H

#include "kernels/parts/matcher.h"

typedef rp_matcher rp_census_values;

enum {
    RP_CENSUS_REACH_X = 3,
    RP_CENSUS_REACH_Y = 2,
    RP_CENSUS_WIDTH = 248, /* of a tile; with its border, a row is one load for each of a block's threads */
    RP_CENSUS_HEIGHT = 24,
    RP_CENSUS_SPAN = RP_CENSUS_WIDTH + 2 * RP_CENSUS_REACH_X,
    RP_CENSUS_ROWS = RP_CENSUS_HEIGHT + 2 * RP_CENSUS_REACH_Y,
};

RP_MATHS float rp_gray_of_pixel(const char *pixel, int type, int channels) {
    float first = rp_sample_at(pixel, type, 0);
    if (channels == 1)
        return first;
    return first * 0.2126f + rp_sample_at(pixel, type, 1) * 0.7152f + rp_sample_at(pixel, type, 2) * 0.0722f;
}

RP_MATHS unsigned rp_census_at(const float *centre) {
    const int columns = 2 * RP_CENSUS_REACH_X + 1;
    unsigned word = 0;
    float brightest = *centre;
    RP_UNROLL
    for (int bit = 0; bit < 16; bit++) {
        int cell = bit + 1, offset = (cell / columns - RP_CENSUS_REACH_Y) * RP_CENSUS_SPAN + cell % columns -
                                     RP_CENSUS_REACH_X;
        float before = centre[offset], after = centre[-offset];
        word |= (before < *centre ? 1u << bit : 0) | (after < *centre ? 0x80000000u >> bit : 0);
        brightest = before > brightest ? before : brightest;
        brightest = after > brightest ? after : brightest;
    }
    return rp_is_finite(*centre) & (word != 0 || brightest > *centre) ? word : RP_NO_CENSUS;
}

/* The left camera's tiles come first. They cover the margins too, and clear the matches. */
RP_MATHS void rp_census(const rp_matcher *values, const rp_frame_tile *at) {
    RP_SHARED float samples[RP_CENSUS_ROWS * RP_CENSUS_SPAN];
    const rp_matcher matcher = *values;
    const int across = (matcher.pitch + RP_CENSUS_WIDTH - 1) / RP_CENSUS_WIDTH;
    const int down = (matcher.lines + RP_CENSUS_HEIGHT - 1) / RP_CENSUS_HEIGHT;
    const int side = (int)at->tile / across / down, top = (int)at->tile / across % down * RP_CENSUS_HEIGHT;
    const int entry = (int)at->tile % across * RP_CENSUS_WIDTH - RP_SEGMENT;
    const int first = side ? entry - matcher.largest : entry, camera = side ? matcher.second : at->camera;

    const rp_frame_info info = at->pass->in.info[camera];
    const char *frame = (const char *)at->pass->in.frames[camera];
    const bool is_present = at->pass->presence[camera].present;
    for (int row = 0; row < RP_CENSUS_ROWS; row++) {
        const int line = rp_nearest_inside(top - RP_CENSUS_REACH_Y + row, matcher.lines);
        RP_BLOCK_FOR(i, RP_CENSUS_SPAN) {
            int x = rp_nearest_inside(first - RP_CENSUS_REACH_X + (int)i, matcher.length);
            rp_u64 offset = rp_offset_in_frame(&matcher, x, line,
                                               (rp_u64)info.channels * RP_TYPE_SIZE(info.type), info.pitch);
            samples[row * RP_CENSUS_SPAN + i] =
                is_present ? rp_gray_of_pixel(frame + offset, info.type, info.channels) : 0;
        }
    }
    rp_block_sync();

    for (int row = 0; row < RP_CENSUS_HEIGHT && top + row < matcher.lines; row++) {
        const float *centres = &samples[(row + RP_CENSUS_REACH_Y) * RP_CENSUS_SPAN + RP_CENSUS_REACH_X];
        unsigned *words = rp_line_of(&matcher, at->work, RP_LEFT_CENSUS + side, top + row) + entry;
        unsigned *matches = rp_line_of(&matcher, at->work, RP_LEFT_MATCHES + side, top + row) + entry;
        RP_BLOCK_FOR(i, rp_least(RP_CENSUS_WIDTH, matcher.pitch - RP_SEGMENT - entry)) {
            unsigned word = rp_census_at(centres + i);
            words[i] = first + i < (unsigned)matcher.length ? word : RP_NO_CENSUS;
            matches[i] = RP_NO_MATCH;
        }
    }
}

#endif
