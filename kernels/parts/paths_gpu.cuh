/* Semi-global matching for the GPU. One launch walks all four paths, a warp for each line or group of
 * columns, each path into a volume of its own, and computes the pixels' costs on the way. A second sums the
 * volumes and chooses. So every byte is written once and read once, and no warp waits for another.
 *
 * A lane has RP_OWN consecutive slots. Its word i holds slots i and i + RP_HALF in 16 bits each, so that most
 * neighbours are whole words. In a volume, words 2n and 2n + 1 make the lane's n-th. */
#ifndef RP_KERNELS_PARTS_PATHS_GPU_CUH
#define RP_KERNELS_PARTS_PATHS_GPU_CUH

#include "kernels/parts/matcher.h"

enum {
    RP_OWN = RP_MODE, /* the slots over 32, a multiple of 4 */
    RP_HALF = RP_OWN / 2,
    RP_PIXEL_WORDS = RP_OWN * 32 / 4, /* in a volume */
    RP_BOTH_HALVES = 0x10001,
};

static_assert(3 * (32 + RP_LARGE_PENALTY) <= 255, "three paths' costs fit a byte");

#define RP_WARP_LANE (threadIdx.x % 32)

/* min(a + b, c) in each half, where no sum overflows. It is one of Hopper's DPX instructions. */
RP_MATHS unsigned rp_add_min_halves(unsigned a, unsigned b, unsigned c) {
#if __CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ >= 12
    return __viaddmin_u16x2(a, b, c);
#else
    return __vminu2(a + b, c);
#endif
}

/* The high half of one word, and then the low half of another. */
RP_MATHS unsigned rp_straddle(unsigned first, unsigned second) {
    return __byte_perm(first, second, 0x5432);
}

RP_MATHS bool rp_is_padding(const rp_matcher &matcher, int own_slot) {
    return (int)RP_WARP_LANE * RP_OWN + own_slot >= matcher.count;
}

/* The census of a group's left pixels, and of the right ones that the lane's slots lead to. */
struct rp_census_group {
    unsigned left[RP_GROUP], right[RP_OWN + RP_GROUP];

    __device__ __forceinline__ void load(const unsigned *left_words, const unsigned *right_words) {
        rp_load_pairs((const char *)left_words, left);
        RP_UNROLL
        for (int i = 0; i < RP_OWN + RP_GROUP; i += 4)
            rp_load_pairs((const char *)(right_words + i), right + i);
    }
};

struct rp_path {
    unsigned costs[RP_HALF];
    unsigned least; /* in both halves */

    /* Goes on to a pixel of the group, and stores the lane's costs there. */
    __device__ __forceinline__ void extend(const rp_census_group &group, int pixel, const unsigned *padding,
                                           unsigned *to) {
        const unsigned barred = RP_PADDING_COST * RP_BOTH_HALVES,
                       jump = least + RP_LARGE_PENALTY * RP_BOTH_HALVES;
        const unsigned lower = __shfl_up_sync(RP_WHOLE_WARP, costs[RP_HALF - 1], 1),
                       higher = __shfl_down_sync(RP_WHOLE_WARP, costs[0], 1);
        const unsigned last = rp_straddle(costs[0], RP_WARP_LANE < 31 ? higher : barred);
        unsigned before = rp_straddle(RP_WARP_LANE ? lower : barred, costs[RP_HALF - 1]), own_least = 0;
        RP_UNROLL
        for (int i = 0; i < RP_HALF; i++) {
            unsigned step = __vminu2(before, i + 1 < RP_HALF ? costs[i + 1] : last);
            unsigned best =
                __vminu2(rp_add_min_halves(step, RP_SMALL_PENALTY * RP_BOTH_HALVES, costs[i]), jump);
            unsigned own = __popc(group.left[pixel] ^ group.right[pixel + i]) +
                           (__popc(group.left[pixel] ^ group.right[pixel + i + RP_HALF]) << 16);
            before = costs[i];
            costs[i] = best + own + padding[i] - least;
            own_least = i ? __vminu2(own_least, costs[i]) : costs[i];
        }
        least = rp_warp_min(__vminu2(own_least, rp_straddle(own_least, own_least)));
        RP_UNROLL
        for (int i = 0; i < RP_HALF; i += 2)
            to[pixel * RP_PIXEL_WORDS + i / 2 * 32] = costs[i] + (costs[i + 1] << 8);
    }
};

/* Along a line the group's pixels are steps of one path; across the lines each has its own. */
template <bool IS_ACROSS, bool IS_BACK>
RP_MATHS void rp_walk(const rp_matcher &matcher, char *work, int number) {
    const int groups = IS_ACROSS ? matcher.lines : matcher.width / RP_GROUP, start = IS_BACK ? groups - 1 : 0;
    const int line = IS_ACROSS ? start : number, x = (IS_ACROSS ? number : start) * RP_GROUP,
              sign = IS_BACK ? -1 : 1;
    const int census_step = sign * (IS_ACROSS ? matcher.pitch : RP_GROUP);
    const int volume_step = sign * (IS_ACROSS ? matcher.width : RP_GROUP) * RP_PIXEL_WORDS;
    const unsigned *left = rp_line_of(&matcher, work, RP_LEFT_CENSUS, line) + x;
    const unsigned *right = rp_line_of(&matcher, work, RP_RIGHT_CENSUS, line) + x + RP_WARP_LANE * RP_OWN;
    unsigned *to =
        (unsigned *)rp_costs_of(&matcher, work, (2 * IS_ACROSS + IS_BACK) * matcher.lines + line, x) +
        RP_WARP_LANE;
    unsigned padding[RP_HALF];
    RP_UNROLL
    for (int i = 0; i < RP_HALF; i++)
        padding[i] =
            RP_PADDING_COST * (rp_is_padding(matcher, i) + (rp_is_padding(matcher, i + RP_HALF) << 16));

    rp_path paths[RP_GROUP] = {};
    rp_census_group next;
    next.load(left, right);
    for (int remaining = groups - 1; remaining >= 0; remaining--, to += volume_step) {
        const rp_census_group group = next;
        if (remaining)
            next.load(left += census_step, right += census_step);
        RP_UNROLL
        for (int i = 0; i < RP_GROUP; i++)
            paths[IS_ACROSS ? i : 0].extend(group, IS_BACK ? RP_GROUP - 1 - i : i, padding, to);
    }
}

/* As a value that the compiler knows to be equal in all lanes, so that branches on it need no reconvergence.
 */
RP_MATHS int rp_warp_number(const rp_frame_tile *at) {
    return __shfl_sync(RP_WHOLE_WARP, at->tile * (RP_THREADS / 32) + RP_THREAD / 32, 0);
}

/* The warps that cross the lines have the most to do, so they come first. */
RP_MATHS void rp_paths_walk(const rp_matcher *values, const rp_frame_tile *at) {
    const rp_matcher matcher = *values;
    const int warp = rp_warp_number(at), across = matcher.width / RP_GROUP, along = warp - 2 * across;
    if (warp < across)
        rp_walk<true, false>(matcher, at->work, warp);
    else if (along < 0)
        rp_walk<true, true>(matcher, at->work, warp - across);
    else if (along < matcher.lines)
        rp_walk<false, false>(matcher, at->work, along);
    else if (along < 2 * matcher.lines)
        rp_walk<false, true>(matcher, at->work, along - matcher.lines);
}

/* `words` are the lane's in each volume. A padding slot's carry reaches only
 * other such slots, and their `labels` have all bits set. */
RP_MATHS void rp_make_keys(const unsigned words[][RP_PATHS], const unsigned *labels, unsigned *keys) {
    RP_UNROLL
    for (int i = 0; i < RP_HALF; i++) {
        const unsigned *paths = words[i / 2], bytes = i % 2 ? 0x4341 : 0x4240;
        unsigned sums =
            __byte_perm(paths[0] + paths[1] + paths[2], 0, bytes) + __byte_perm(paths[3], 0, bytes);
        keys[i] = sums << 16 | labels[i];
        keys[i + RP_HALF] = (sums & 0xffff0000u) | labels[i + RP_HALF];
    }
}

/* Of all lanes' keys. */
RP_MATHS void rp_find_best_and_rival(const unsigned *keys, unsigned *best, unsigned *rival) {
    unsigned least = keys[0], other = RP_NO_MATCH;
    RP_UNROLL
    for (int i = 1; i < RP_OWN; i++)
        least = min(least, keys[i]);
    *best = rp_warp_min(least);
    const unsigned from_before_best = RP_WARP_LANE * RP_OWN - (*best & 0xffff) + 1;
    RP_UNROLL
    for (int i = 0; i < RP_OWN; i++)
        other = from_before_best + i < 3 ? other : min(other, keys[i]);
    *rival = rp_warp_min(other);
}

/* A warp takes a segment, and lane i keeps pixel i's match. `reaching` has the least key so far of each right
 * entry that the pixel reaches, so it moves down a slot with each pixel. What falls out moves down the lanes
 * in `passed`. */
RP_MATHS void rp_paths_choose(const rp_matcher *values, const rp_frame_tile *at) {
    enum { AT_ONCE = RP_OWN > 8 ? 1 : RP_GROUP };
    const rp_matcher matcher = *values;
    const int warp = rp_warp_number(at), segments = matcher.width / RP_SEGMENT;
    const int line = warp / segments, first = warp % segments * RP_SEGMENT, lane = RP_WARP_LANE;
    if (line >= matcher.lines)
        return;
    unsigned labels[RP_OWN], reaching[RP_OWN], passed = RP_NO_MATCH, own_best = 0, own_rival = 0;
    RP_UNROLL
    for (int i = 0; i < RP_OWN; i++) {
        labels[i] = rp_is_padding(matcher, i) ? RP_NO_MATCH : lane * RP_OWN + i;
        reaching[i] = RP_NO_MATCH;
    }
    const unsigned *from = (const unsigned *)rp_costs_of(&matcher, at->work, line, first) + lane;
    const rp_u64 volume_words = (rp_u64)matcher.lines * matcher.width * RP_PIXEL_WORDS;
#pragma unroll 1
    for (int x = 0; x < RP_SEGMENT; x += AT_ONCE, from += AT_ONCE * RP_PIXEL_WORDS) {
        unsigned words[AT_ONCE * RP_OWN / 4][RP_PATHS];
        RP_UNROLL
        for (int i = 0; i < AT_ONCE * RP_OWN / 4 * RP_PATHS; i++)
            words[i / RP_PATHS][i % RP_PATHS] = __ldg(from + i % RP_PATHS * volume_words + i / RP_PATHS * 32);
        RP_UNROLL
        for (int pixel = 0; pixel < AT_ONCE; pixel++) {
            unsigned keys[RP_OWN], best, rival;
            rp_make_keys(words + pixel * RP_OWN / 4, labels, keys);
            rp_find_best_and_rival(keys, &best, &rival);
            own_best = lane == x + pixel ? best : own_best;
            own_rival = lane == x + pixel ? rival : own_rival;

            const unsigned arriving = __shfl_sync(RP_WHOLE_WARP, min(reaching[0], keys[0]), (lane + 1) % 32);
            const unsigned following = __shfl_down_sync(RP_WHOLE_WARP, passed, 1);
            RP_UNROLL
            for (int i = 1; i < RP_OWN; i++)
                reaching[i - 1] = min(reaching[i], keys[i]);
            reaching[RP_OWN - 1] = lane < 31 ? arriving : RP_NO_MATCH;
            passed = lane < 31 ? following : arriving;
        }
    }
    rp_line_of(&matcher, at->work, RP_LEFT_MATCHES, line)[first + lane] =
        rp_match_if_sure(own_best, own_rival);
    unsigned *right = rp_line_of(&matcher, at->work, RP_RIGHT_MATCHES, line) + first;
    atomicMin(right + lane, passed);
    RP_UNROLL
    for (int i = 0; i < RP_OWN; i++)
        atomicMin(right + RP_SEGMENT + lane * RP_OWN + i, reaching[i]);
}

#endif
