/* The two launches of semi-global matching, which each back end does in its own way. */
#ifndef RP_KERNELS_PARTS_PATHS_H
#define RP_KERNELS_PARTS_PATHS_H

#include "kernels/parts/matcher.h"

typedef rp_matcher rp_paths_walk_values, rp_paths_choose_values;

#ifdef __CUDACC__
#include "kernels/parts/paths_gpu.cuh"
#else
#include "kernels/parts/paths_cpu.h"

/* Not inlined, or all frame kernels would share their large stack frames. */
static __attribute__((noinline, unused)) void rp_paths_walk(const rp_matcher *values,
                                                            const rp_frame_tile *at) {
    rp_walk_strip(values, at->work, (int)at->tile * RP_SEGMENT, false);
    rp_walk_strip(values, at->work, (int)at->tile * RP_SEGMENT, true);
}

static __attribute__((noinline, unused)) void rp_paths_choose(const rp_matcher *values,
                                                              const rp_frame_tile *at) {
    int first = (int)at->tile * RP_TILE_LINES;
    for (int line = first; line < first + RP_TILE_LINES && line < values->lines; line++)
        rp_match_line(values, at->work, line, rp_costs_of(values, at->work, values->lines + at->tile, 0));
}
#endif

#ifdef RP_HOST_HALF
typedef struct rp_paths_form {
    int slots, walking_tiles, choosing_tiles;
    size_t bytes;
} rp_paths_form;

static inline rp_paths_form rp_form_paths(const rp_matcher *matcher, bool is_for_gpu) {
    enum { WARPS = RP_BLOCK_THREADS / 32, GPU_SLOTS = 4 * 32 };
    const int64_t lines = matcher->lines, segments = matcher->width / RP_SEGMENT;
    const int unit = is_for_gpu ? GPU_SLOTS : RP_CPU_SLOTS,
              slots = (int)rp_divide_up(matcher->count, unit) * unit;
    const size_t line_bytes = (size_t)matcher->width * slots;
    if (is_for_gpu)
        return (rp_paths_form){slots, (int)rp_divide_up(2 * (matcher->width / RP_GROUP + lines), WARPS),
                               (int)rp_divide_up(segments * lines, WARPS), RP_PATHS * lines * line_bytes};
    const int64_t tiles = rp_divide_up(lines, RP_TILE_LINES);
    return (rp_paths_form){slots, (int)segments, (int)tiles, (lines + tiles) * line_bytes};
}
#endif

#endif
