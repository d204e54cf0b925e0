/* Removes small regions of matches, and writes the disparities. Neighbours along or across the lines are
 * joined if they differ by at most a pixel. A node of the union-find (regions.h) is a stretch of joined
 * pixels within a segment, and has its first pixel's number. */
#ifndef RP_KERNELS_PARTS_SPECKLES_H
#define RP_KERNELS_PARTS_SPECKLES_H

#include "kernels/parts/matcher.h"
#include "kernels/parts/regions.h"

typedef rp_matcher rp_speckles_mark_values, rp_speckles_link_values, rp_speckles_size_values,
    rp_speckles_drop_values;

enum { RP_LEAST_REGION = 100, RP_TILE_SEGMENTS = 256 };

/* A bit for each pixel. */
typedef struct rp_segment {
    unsigned starts; /* of stretches */
    unsigned joins_before, joins_above;
} rp_segment;

RP_MATHS rp_segment *rp_segments_of(const rp_matcher *matcher, const rp_frame_tile *at) {
    return (rp_segment *)rp_plane_of(matcher, at->work, RP_REGION_SEGMENTS);
}

RP_MATHS unsigned rp_count_own_segments(const rp_matcher *matcher, const rp_frame_tile *at) {
    return rp_least(RP_TILE_SEGMENTS,
                    matcher->width / RP_SEGMENT * matcher->lines - at->tile * RP_TILE_SEGMENTS);
}

/* The node that holds this pixel of the segment. */
RP_MATHS unsigned rp_stretch_at(const rp_segment *segments, unsigned segment, unsigned bit) {
    return segment * RP_SEGMENT + rp_highest_bit(segments[segment].starts & ~0u >> (31 - bit));
}

RP_MATHS unsigned rp_stretch_length(rp_segment segment, unsigned start) {
    return rp_lowest_bit(~(segment.joins_before >> 1 >> start)) + 1;
}

RP_MATHS unsigned rp_are_joined(unsigned a, unsigned b) {
    return (a != RP_NO_MATCH) & (b != RP_NO_MATCH) & (a - b + RP_SUBPIXELS <= 2 * RP_SUBPIXELS);
}

RP_MATHS void rp_speckles_mark(const rp_matcher *matcher, const rp_frame_tile *at) {
    RP_BLOCK_FOR(i, rp_count_own_segments(matcher, at)) {
        const unsigned segment = at->tile * RP_TILE_SEGMENTS + i, first = segment * RP_SEGMENT;
        const bool has_above = first >= (unsigned)matcher->width;
        /* Another plane precedes this one, so the word before the first can be read. */
        const unsigned *own = rp_plane_of(matcher, at->work, RP_SMOOTH_MATCHES) + first,
                       *above = has_above ? own - matcher->width : own;
        unsigned valid = 0, before = 0, over = 0;
        RP_OVER_RUNS
        for (int x = 0; x < RP_SEGMENT; x++) {
            valid |= (unsigned)(own[x] != RP_NO_MATCH) << x;
            before |= rp_are_joined(own[x], own[x - 1]) << x;
            over |= rp_are_joined(own[x], above[x]) << x;
        }
        rp_segment marks = {valid & (~before | 1), first % matcher->width ? before : before & ~1u,
                            has_above ? over : 0};
        rp_segments_of(matcher, at)[segment] = marks;
        for (unsigned starts = marks.starts; starts; starts &= starts - 1)
            rp_plane_of(matcher, at->work, RP_REGION_NODES)[first + rp_lowest_bit(starts)] = RP_ROOT;
    }
}

RP_MATHS void rp_speckles_link(const rp_matcher *matcher, const rp_frame_tile *at) {
    const rp_segment *segments = rp_segments_of(matcher, at);
    unsigned *nodes = rp_plane_of(matcher, at->work, RP_REGION_NODES);
    RP_BLOCK_FOR(i, rp_count_own_segments(matcher, at)) {
        const unsigned segment = at->tile * RP_TILE_SEGMENTS + i,
                       above = segment - matcher->width / RP_SEGMENT;
        const rp_segment own = segments[segment];
        if (own.joins_before & 1)
            rp_unite(nodes, segment * RP_SEGMENT, rp_stretch_at(segments, segment - 1, RP_SEGMENT - 1));
        if (!own.joins_above)
            continue;
        /* Where both lines' stretches go on, the pixel before has linked them already. */
        unsigned links =
            own.joins_above & ~(own.joins_above << 1 & own.joins_before & segments[above].joins_before);
        for (; links; links &= links - 1)
            rp_unite(nodes, rp_stretch_at(segments, segment, rp_lowest_bit(links)),
                     rp_stretch_at(segments, above, rp_lowest_bit(links)));
    }
}

/* Counts in each root, until its region is known to be large enough. */
RP_MATHS void rp_speckles_size(const rp_matcher *matcher, const rp_frame_tile *at) {
    unsigned *nodes = rp_plane_of(matcher, at->work, RP_REGION_NODES);
    RP_BLOCK_FOR(i, rp_count_own_segments(matcher, at)) {
        const unsigned segment = at->tile * RP_TILE_SEGMENTS + i;
        const rp_segment own = rp_segments_of(matcher, at)[segment];
        for (unsigned starts = own.starts; starts; starts &= starts - 1) {
            unsigned *root = &nodes[rp_find_root(nodes, segment * RP_SEGMENT + rp_lowest_bit(starts))];
            if (rp_atomic_read(root) - RP_ROOT < RP_LEAST_REGION)
                rp_atomic_add(root, rp_stretch_length(own, rp_lowest_bit(starts)));
        }
    }
}

/* The segment's pixels that lie in large regions. No node changes any more, so the cache may serve them. */
RP_MATHS unsigned rp_kept_pixels(const unsigned *nodes, unsigned segment, rp_segment own) {
    unsigned kept = 0;
    for (unsigned starts = own.starts; starts; starts &= starts - 1) {
        unsigned start = rp_lowest_bit(starts), node = segment * RP_SEGMENT + start;
        while (node < RP_ROOT)
            node = nodes[node];
        if (node - RP_ROOT >= RP_LEAST_REGION)
            kept |= ~0u >> (RP_SEGMENT - rp_stretch_length(own, start)) << start;
    }
    return kept;
}

RP_MATHS void rp_speckles_drop(const rp_matcher *values, const rp_frame_tile *at) {
    RP_SHARED unsigned kept[RP_TILE_SEGMENTS];
    const rp_matcher matcher = *values;
    const unsigned first = at->tile * RP_TILE_SEGMENTS, count = rp_count_own_segments(&matcher, at);
    RP_BLOCK_FOR(i, count) {
        kept[i] = rp_kept_pixels(rp_plane_of(&matcher, at->work, RP_REGION_NODES), first + i,
                                 rp_segments_of(&matcher, at)[first + i]);
    }
    rp_block_sync();
    const unsigned *matches = rp_plane_of(&matcher, at->work, RP_SMOOTH_MATCHES);
    char *image = (char *)at->pass->out[0].frames[at->camera];
    const rp_u64 pitch = at->pass->out[0].info[at->camera].pitch;
    RP_BLOCK_FOR(i, count * RP_SEGMENT) {
        const unsigned pixel = first * RP_SEGMENT + i;
        const int x = (int)(pixel % matcher.width), line = (int)(pixel / matcher.width);
        float disparity = (float)matcher.largest - (float)matches[pixel] / RP_SUBPIXELS;
        if (x < matcher.length)
            *(float *)(image + rp_offset_in_frame(&matcher, x, line, sizeof disparity, pitch)) =
                kept[i / RP_SEGMENT] >> i % RP_SEGMENT & 1 ? disparity : rp_float_of(0x7fc00000u);
    }
}

#endif
