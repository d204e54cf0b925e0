/* Steps that read anywhere in the frame, and so stand in a load's place, and the skeleton that suits them. */
#ifndef RP_KERNELS_GATHER_CUH
#define RP_KERNELS_GATHER_CUH

#include "kernels/skeletons/steps.cuh"

/* Follows a position back through the warps, the last first. Says whether it stays inside on the way; whether
 * it ends inside the frame is checked only if asked. */
template <class First, class... Later>
RP_MATHS bool rp_trace_back(const char *values, float *x, float *y, bool check_end) {
    bool inside = true;
    if constexpr (sizeof...(Later) > 0)
        inside = rp_trace_back<Later...>(values, x, y, true);
    First::call(values, x, y);
    return check_end ? inside & rp_keep_inside(*(const rp_bounds *)(values + First::offset), x, y) : inside;
}

/* floor(v) as the bits of a denormal. Whatever is negative or not a number comes out huge. */
RP_MATHS unsigned rp_floor_index(float v) {
    return rp_bits(__fmul_rd(v, 0x1p-149f));
}

/* Most positions lie well inside, between four pixels. Those take a short way, without clamping or branches;
 * for the others the whole warp goes round again by picture.h's rules, which give the same where both apply.
 * A costly warp keeps to those rules, so as not to compute its positions twice. */
template <int TYPE, int C, int SAMPLING, bool IS_COSTLY, class... Warps>
struct rp_warp_step : rp_step_without_prefetch {
    template <int N> struct taps {
        float corners[N][4][C], right[N], down[N];
        bool usable;
    };

    template <int N>
    static RP_METHOD rp_pixels<N, C> sample_carefully(rp_picture in, const char *values, unsigned first,
                                                      unsigned row, int width) {
        rp_pixels<N, C> pixels;
        RP_UNROLL
        for (int i = 0; i < N; i++) {
            float x = min(first + i, width - 1u), y = row;
            bool inside = rp_trace_back<Warps...>(values, &x, &y, true);
            rp_footprint footprint = rp_find_footprint(in, SAMPLING, x, y);
            RP_UNROLL
            for (int channel = 0; channel < C; channel++) {
                float v = rp_interpolate(in, SAMPLING, &footprint, channel);
                pixels.at[i][channel] = inside ? v : rp_invalid();
            }
        }
        return pixels;
    }

    /* Apart, so that the short way holds no registers for it. */
    template <int N>
    static __device__ __noinline__ rp_pixels<N, C>
    go_round_again(const char *frame, const rp_frame_info *info, const char *values, unsigned first,
                   unsigned row, int width) {
        return sample_carefully<N>({frame, (unsigned)info->pitch, info->width, info->height, TYPE, C}, values,
                                   first, row, width);
    }

    template <int N> static RP_METHOD taps<N> sample_quickly(const rp_entry &entry, rp_place place) {
        const rp_entry_header &in = *(const rp_entry_header *)entry.values;
        unsigned row_pixels = entry.pitch / (RP_TYPE_SIZE(TYPE) * C);
        unsigned rightmost = 0, lowest = 0, corners[N];
        taps<N> found;
        found.usable = true;
        RP_UNROLL
        for (int i = 0; i < N; i++) {
            float x = i ? (float)place.x + i : place.x, y = place.y;
            found.usable &= rp_trace_back<Warps...>(entry.values, &x, &y, false);
            unsigned column = rp_floor_index(x), row = rp_floor_index(y);
            found.right[i] = x - column;
            found.down[i] = y - row;
            if (SAMPLING == RP_SAMPLE_ANY)
                found.usable &= (found.right[i] > 0) & (found.down[i] > 0);
            rightmost = max(rightmost, column);
            lowest = max(lowest, row);
            corners[i] = min(row * row_pixels + column, in.last_corner);
        }
        found.usable &= (rightmost < in.last_column) & (lowest < in.last_row);
        /* Most warps keep rows roughly upright, so what lies further down is wanted soon. */
        rp_prefetch(
            rp_advance(entry.frame, min(corners[N / 2] + 4 * in.below, in.last_corner), in.pixel_bytes));
        RP_UNROLL
        for (int i = 0; i < N * 4 * C; i++) {
            int pixel = i / (4 * C), tap = i % (4 * C);
            const char *row =
                rp_advance(entry.frame, corners[pixel] + tap / (2 * C) * in.below, in.pixel_bytes);
            found.corners[pixel][tap / C][tap % C] = rp_read_one(row, TYPE, tap % (2 * C));
        }
        return found;
    }

    template <int N> static RP_METHOD auto fetch(const rp_entry &entry, rp_place place) {
        if constexpr (SAMPLING == RP_SAMPLE_NEAREST || IS_COSTLY)
            return sample_carefully<N>(entry.picture(TYPE, C), entry.values, place.x, place.y, entry.width);
        else
            return sample_quickly<N>(entry, place);
    }

    template <int N>
    static RP_METHOD auto run(rp_entry &, rp_place, const rp_pixels<N, C> &pixels, rp_nothing) {
        return pixels;
    }

    template <int N>
    static RP_METHOD auto run(rp_entry &entry, rp_place place, const taps<N> &found, rp_nothing) {
        rp_pixels<N, C> pixels;
        RP_UNROLL
        for (int i = 0; i < N * C; i++) {
            auto corner = [&](int number) { return found.corners[i / C][number][i % C]; };
            float right = found.right[i / C];
            pixels.at[i / C][i % C] = rp_between(rp_between(corner(0), corner(1), right),
                                                 rp_between(corner(2), corner(3), right), found.down[i / C]);
        }
        if (__builtin_expect(!__all_sync(RP_WHOLE_WARP, found.usable), 0))
            pixels = go_round_again<N>(entry.frame, entry.pass.in.info + entry.camera, entry.values, place.x,
                                       place.y, entry.width);
        return pixels;
    }
};

/* A TYPE of 0 picks from the members of a merge. */
template <int TYPE, class Spec> struct rp_gather_step : rp_step_without_prefetch {
    template <class Pixels>
    static RP_METHOD Pixels run(rp_entry &, rp_place, const Pixels &pixels, rp_nothing) {
        return pixels;
    }

    template <int N> static RP_METHOD auto fetch(const rp_entry &entry, rp_place place) {
        rp_pixels<N, Spec::out> pixels;
        RP_UNROLL
        for (int i = 0; i < N * Spec::out; i++) {
            int x = place.x + i / Spec::out, y = place.y, channel = i % Spec::out;
            if constexpr (TYPE)
                pixels.at[i / Spec::out][channel] =
                    Spec::call(entry.values, entry.picture(TYPE, Spec::in), x, y, channel);
            else
                pixels.at[i / Spec::out][channel] = Spec::call(entry.values, &entry.pass, x, y, channel);
        }
        return pixels;
    }
};

/* A compact tile, whose reads stay close together under any turn. A warp's threads lie side by side, N pixels
 * each, and go down the tile ROWS rows at a time. */
template <int VALUE_BYTES, int N, int ROWS, int HEIGHT, class Chain>
RP_MATHS void rp_patch_tile(rp_entry &entry, unsigned tile) {
    constexpr int SIDE_BY_SIDE = RP_PATCH_WIDTH / (32 * N),
                  WARP_ROWS = HEIGHT * SIDE_BY_SIDE * 32 / RP_BLOCK_THREADS;
    unsigned across = (entry.width + RP_PATCH_WIDTH - 1u) / RP_PATCH_WIDTH,
             warp = __shfl_sync(RP_WHOLE_WARP, threadIdx.x / 32, 0);
    int x = tile % across * RP_PATCH_WIDTH + (warp % SIDE_BY_SIDE * 32 + threadIdx.x % 32) * N;
    int top = tile / across * HEIGHT + warp / SIDE_BY_SIDE * WARP_ROWS;
    /* The count of rows is the warp's, and keeps it together. The row is each thread's own, or the compiler
     * would copy it out of a uniform register for every use. */
    int rows = min(WARP_ROWS, entry.height - top), y = top + (x >> 31);
    rp_share_values<VALUE_BYTES>(entry);
    _Pragma("unroll 1") for (; rows > 0; rows -= ROWS, y += ROWS) {
        rp_place places[ROWS];
        decltype(Chain::template fetch<N>(entry, places[0])) fetched[ROWS];
        RP_UNROLL
        for (int i = 0; i < ROWS; i++) {
            places[i] = rp_place_run<N>(entry, x, y + i, (y + i) % 2);
            fetched[i] = Chain::template fetch<N>(entry, places[i]);
        }
        RP_UNROLL
        for (int i = 0; i < ROWS; i++)
            Chain::run(entry, places[i], fetched[i], rp_nothing{});
    }
}

#endif
