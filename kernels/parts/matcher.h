/* What the frame kernels of `disparity` share. They work on lines along which the second camera lies ahead: a
 * frame's rows, or its columns, perhaps backwards. Each pixel has a slot for every disparity, from the
 * largest down, and slot j of the left pixel x is its match with entry x + j of the right line. */
#ifndef RP_KERNELS_PARTS_MATCHER_H
#define RP_KERNELS_PARTS_MATCHER_H

#include "kernels/engine/frame_kernel.h"

typedef struct rp_matcher {
    rp_u64 plane_words; /* of each plane in the work memory; the costs follow the planes */
    int second;         /* the right camera */
    int is_vertical, is_backwards;
    int length, lines;
    int width;        /* `length` in whole segments */
    int pitch;        /* of the planes that have margins, in words */
    int largest;      /* the disparity of slot 0 */
    int count, slots; /* of disparities; the same, padded for the back end */
} rp_matcher;

enum {
    RP_SEGMENT = 32, /* pixels; also the margin before and after a line */
    RP_GROUP = 4,    /* pixels of a line that a warp takes at once, so that its loads have 16 bytes */
    RP_PATHS = 4,
    RP_MOST_SLOTS = 1024,
    RP_SMALL_PENALTY = 14, /* for a step of one disparity along a path; a pixel costs 0 to 32 */
    RP_LARGE_PENALTY = 36, /* for a larger step */
    RP_PADDING_COST = 128, /* of the slots past `count`: more than any path would pay */
    RP_LEAD_PERCENT = 5,   /* by which the best slot must beat all but its neighbours */
    RP_SUBPIXELS = 256,
};

/* The census of a pixel that is outside, invalid or without texture. Its bits are irregular, so that it costs
 * as much as a wrong match. */
#define RP_NO_CENSUS 0x6a5c93b4u
#define RP_NO_MATCH 0xffffffffu

/* A key is a slot's sum over the four paths, times 2^16, plus the slot. */
typedef enum rp_matcher_plane {
    RP_LEFT_CENSUS,
    RP_RIGHT_CENSUS,
    RP_LEFT_MATCHES,   /* each pixel's least key; once refined, its slot in subpixels */
    RP_RIGHT_MATCHES,  /* the least key that leads to each entry */
    RP_SMOOTH_MATCHES, /* from here on, lines of `width` without margins */
    RP_REGION_NODES,
    RP_REGION_SEGMENTS,
    RP_MATCHER_PLANES,
} rp_matcher_plane;

RP_MATHS unsigned *rp_plane_of(const rp_matcher *matcher, char *work, int plane) {
    return (unsigned *)work + plane * matcher->plane_words;
}

/* Of a plane with margins. */
RP_MATHS unsigned *rp_line_of(const rp_matcher *matcher, char *work, int plane, int line) {
    return rp_plane_of(matcher, work, plane) + (rp_u64)line * matcher->pitch + RP_SEGMENT;
}

/* A byte for each of the pixel's slots. What they hold, and how many volumes there are, is up to the back
 * end. */
RP_MATHS unsigned char *rp_costs_of(const rp_matcher *matcher, char *work, rp_u64 line, int x) {
    return (unsigned char *)rp_plane_of(matcher, work, RP_MATCHER_PLANES) +
           (line * matcher->width + x) * matcher->slots;
}

/* `rival` is the least key that is more than one slot from the best. */
RP_MATHS unsigned rp_match_if_sure(unsigned best, unsigned rival) {
    return (rival >> 16) * 100 > (best >> 16) * (100 + RP_LEAD_PERCENT) ? best : RP_NO_MATCH;
}

RP_MATHS int rp_nearest_inside(int position, int count) {
    return position < 0 ? 0 : position < count ? position : count - 1;
}

/* In bytes from the frame's start. */
RP_MATHS rp_u64 rp_offset_in_frame(const rp_matcher *matcher, int x, int line, rp_u64 pixel_bytes,
                                   rp_u64 pitch) {
    int along = matcher->is_backwards ? matcher->length - 1 - x : x;
    return matcher->is_vertical ? along * pitch + line * pixel_bytes : line * pitch + along * pixel_bytes;
}

#endif
