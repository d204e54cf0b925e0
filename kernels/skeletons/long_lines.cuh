/* The kernel for a filter along rows or down columns whose reach is too long for lines.cuh. It reads a stored
 * image. Each of a warp's threads has a line of its own, and the samples that the taps reach on either side
 * pass through a ring. */
#ifndef RP_KERNELS_LONG_LINES_CUH
#define RP_KERNELS_LONG_LINES_CUH

#include "kernels/skeletons/lines.cuh"

/* C and Spec are as in rp_line_reader; TYPE and CHANNELS are the stored image's. */
template <int C, int SPACING, bool ALONG, int TYPE, int CHANNELS, class Tail, class Spec>
struct rp_long_line_reader {
    static constexpr int LENGTH = RP_LONG_TILE_LENGTH, RING = 2 * LENGTH, STRIDE = RP_LONG_TILE_LINES + 1;
    static constexpr int OUT = LENGTH * 32 / RP_BLOCK_THREADS, STEP = RP_TAPS_AT_ONCE * SPACING;
    static_assert(2 * RING * STRIDE == RP_LONG_RING_FLOATS, "the host reserves this much");

    /* One channel, seen from the tile's corner. */
    struct lines {
        rp_picture in;
        int left, top, channel;

        RP_METHOD float at(int line, int position) const {
            return rp_fetch(in, left + (ALONG ? position : line), top + (ALONG ? line : position), channel);
        }
    };

    static RP_METHOD float *in_ring(bool is_after, int line, int position) {
        return (float *)rp_joined_store + ((is_after * RING + (position & (RING - 1))) * STRIDE + line);
    }

    /* LENGTH positions on either side. Neighbouring threads read neighbouring pixels. */
    static RP_METHOD void refill(lines from, int before, int after) {
        constexpr int ACROSS = ALONG ? LENGTH : RP_LONG_TILE_LINES;
        __syncthreads();
        _Pragma("unroll 1") for (int is_after = 0; is_after < 2; is_after++) {
            RP_UNROLL
            for (int i = 0; i < OUT; i++) {
                const int x = threadIdx.x % ACROSS,
                          y = threadIdx.x / ACROSS + i * (RP_BLOCK_THREADS / ACROSS);
                const int line = ALONG ? y : x, position = (is_after ? after : before) + (ALONG ? x : y);
                *in_ring(is_after, line, position) = from.at(line, position);
            }
        }
        __syncthreads();
    }

    static RP_METHOD void filter(lines from, const float *weights, int radius, int first,
                                 float (&sums)[OUT][1]) {
        const int reach = rp_tap_groups(radius) * STEP;
        refill(from, -reach, reach);
        rp_filter_lines<0, SPACING>(
            weights, radius,
            [&](int position, float(*to)[1], bool is_after) {
                const float *own = in_ring(is_after, threadIdx.x % 32, first + position);
                RP_UNROLL
                for (int i = 0; i < 4; i++)
                    *to[i] = own[i * STRIDE];
            },
            sums,
            [&](int distance) {
                if ((reach - distance) % LENGTH == 0)
                    refill(from, LENGTH - distance, distance - LENGTH);
            });
    }

    static RP_METHOD void run(rp_entry &source, rp_entry &result, const rp_joined_region &region) {
        const char *values = result.values + Spec::offset;
        float *weights = (float *)rp_joined_store + RP_LONG_RING_FLOATS;
        rp_share_weights(values, weights);
        const int radius = ((const rp_line_values *)values)->radius, lane = threadIdx.x % 32,
                  first = rp_warp_number() * OUT;
        const rp_picture in = source.picture(TYPE, CHANNELS);
        rp_pixels<OUT, Spec::out> pixels;
        RP_UNROLL
        for (int c = 0; c < C; c++) {
            float sums[OUT][1];
            filter({in, region.left, region.top, c}, weights, radius, first, sums);
            const lines inputs = {in, region.left, region.top, CHANNELS - C + c};
            RP_UNROLL
            for (int i = 0; i < OUT; i++) {
                const float input = Spec::in != Spec::out ? inputs.at(lane, first + i) : 0;
                pixels.at[i][c] = Spec::call_tile_form(result.values, *sums[i], input);
                if constexpr (Spec::out > C)
                    pixels.at[i][C + c] = input;
            }
        }
        if constexpr (ALONG) {
            rp_finish<Tail>(
                result, rp_place_run<OUT>(result, region.left + first, region.top + lane, lane % 2), pixels);
        } else {
            Tail::finish(result, rp_rows<1>{region.left + lane, region.top + first, region.bottom, false},
                         (const rp_pixels<1, Spec::out>(&)[OUT])pixels);
        }
    }
};

#endif
