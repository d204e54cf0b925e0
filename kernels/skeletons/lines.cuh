/* The joined kernel for a filter along rows, down columns, or both. */
#ifndef RP_KERNELS_LINES_CUH
#define RP_KERNELS_LINES_CUH

#include "kernels/skeletons/planes.cuh"

/* Gives OUT results in a line, in each of WIDE lines, as rp_blur_line sums them. Taps lie SPACING apart.
 * `load(position, to)` gives four samples of each line, counted from the first result. Two windows slide
 * inwards, so each sample is loaded once for either side. GROUPS is 0 if `groups` is not a constant. */
template <int GROUPS, int SPACING, int OUT, int WIDE, class Load>
RP_MATHS void rp_filter_lines(const float *weights, int radius, int groups, Load load,
                              float (&sums)[OUT][WIDE]) {
    constexpr int STEP = RP_TAPS_AT_ONCE * SPACING;
    float before[OUT + STEP][WIDE], after[OUT + STEP][WIDE];
    auto load_all = [&](int position, float(*to)[WIDE], int count) {
        RP_UNROLL
        for (int i = 0; i < count; i += 4)
            load(position + i, to + i);
    };
    load_all(-groups * STEP, before + STEP, OUT);
    load_all(groups * STEP, after, OUT);
    RP_UNROLL
    for (int i = 0; i < OUT * WIDE; i++)
        sums[i / WIDE][i % WIDE] = 0;
#pragma unroll(GROUPS ? GROUPS : 1)
    for (int group = groups; group > 0; group--) {
        RP_UNROLL
        for (int i = 0, last = OUT * WIDE - 1; i <= last; i++) {
            before[i / WIDE][i % WIDE] = before[i / WIDE + STEP][i % WIDE];
            after[(last - i) / WIDE + STEP][i % WIDE] = after[(last - i) / WIDE][i % WIDE];
        }
        load_all(OUT - group * STEP, before + OUT, STEP);
        load_all((group - 1) * STEP, after, STEP);
        const float4 four = ((const float4 *)weights)[group];
        const float inwards[] = {four.w, four.z, four.y, four.x};
        RP_UNROLL
        for (int tap = 0; tap < RP_TAPS_AT_ONCE; tap++) {
            /* A weight of 0 would still spread an invalid sample. */
            if (group * RP_TAPS_AT_ONCE - tap > radius)
                continue;
            RP_UNROLL
            for (int i = 0; i < OUT * WIDE; i++) {
                int k = i / WIDE, line = i % WIDE;
                sums[k][line] =
                    rp_fma(before[k + tap * SPACING][line] + after[k + STEP - tap * SPACING][line],
                           inwards[tap], sums[k][line]);
            }
        }
    }
    RP_UNROLL
    for (int i = 0; i < OUT * WIDE; i++)
        sums[i / WIDE][i % WIDE] =
            rp_fma(after[i / WIDE][i % WIDE], weights[RP_TAPS_AT_ONCE - 1], sums[i / WIDE][i % WIDE]);
}

/* C channels are filtered. Spec is the last phase's: where that has twice as many on one side, the others are
 * the unfiltered ones. A thread ends with two columns of ROWS rows. */
template <int C, int ROWS, int SPACING, int GROUPS, bool ALONG, bool DOWN, class Source, class Tail,
          class Spec>
struct rp_line_reader {
    static constexpr int HEIGHT = ROWS * RP_BLOCK_THREADS / 32;
    static constexpr bool keeps_input = Spec::in != Spec::out;

    /* In place. A row stays within one warp, whose lanes lie so that their loads meet in no bank. */
    static RP_METHOD void filter_rows(rp_planes box, int reach, const float *weights, int radius,
                                      int groups) {
        const int lane = threadIdx.x % 32, column = reach + (lane % 4 + lane / 8 % 2 * 4) * 8;
        _Pragma("unroll 1") for (int first = rp_warp_number() * 4; first < C * box.rows;
                                 first += RP_BLOCK_THREADS / 8) {
            float4 *centre = (float4 *)box.at(column, first + lane / 4 % 2 + lane / 16 * 2);
            float sums[8][1];
            rp_filter_lines<GROUPS, SPACING>(
                weights, radius, groups,
                [&](int position, float(*to)[1]) {
                    float4 got = centre[position >> 2];
                    *to[0] = got.x, *to[1] = got.y, *to[2] = got.z, *to[3] = got.w;
                },
                sums);
            __syncwarp();
            centre[0] = make_float4(*sums[0], *sums[1], *sums[2], *sums[3]);
            centre[1] = make_float4(*sums[4], *sums[5], *sums[6], *sums[7]);
        }
        __syncthreads();
    }

    static RP_METHOD void run(rp_entry &source, rp_entry &result, const rp_joined_region &region) {
        const char *values = result.values + Spec::offset;
        const int radius = ((const rp_line_values *)values)->radius,
                  groups = GROUPS ? GROUPS : rp_tap_groups(radius);
        const int reach = groups * RP_TAPS_AT_ONCE * SPACING, beside = ALONG * reach, above = DOWN * reach;
        const int columns = RP_JOINED_WIDTH + 2 * beside, rows = HEIGHT + 2 * above;
        const int plane = rp_plane_stride(columns) * rows;
        /* Three further on, so that each group of taps is one load. */
        float *weights = (float *)rp_joined_store + Source::channels * plane,
              *spare = weights + (groups + 1) * RP_TAPS_AT_ONCE;
        for (int i = threadIdx.x; i <= radius; i += RP_BLOCK_THREADS)
            weights[i + RP_TAPS_AT_ONCE - 1] = rp_table_of(values)[i];

        /* On a mosaic, a thread's rows are those of one colour. */
        const int warp = rp_warp_number(), column = threadIdx.x % 32 * 2;
        const int row = warp / SPACING * SPACING * ROWS + warp % SPACING;
        rp_each_tile(region, [&](int left, int top) {
            const rp_planes box = {left - beside, top - above, columns, rows, plane};
            auto load = [&](int channel, int position, float(*to)[2]) {
                RP_UNROLL
                for (int i = 0; i < 4; i++) {
                    float2 got = *(const float2 *)box.at(beside + column,
                                                         above + row + (position + i) * SPACING, channel);
                    to[i][0] = got.x, to[i][1] = got.y;
                }
            };
            Source::fill(source, box, spare);
            rp_mirror_edges<Source::channels>(source, box, reach);
            float inputs[C][ROWS][2] = {};
            RP_UNROLL
            for (int i = 0; keeps_input && i < C * ROWS; i += 4)
                load(i / ROWS + Source::channels - C, i % ROWS, inputs[i / ROWS] + i % ROWS);
            if (ALONG && keeps_input)
                __syncthreads();
            if constexpr (ALONG)
                filter_rows(box, reach, weights, radius, groups);

            rp_pixels<2, Spec::out> runs[ROWS];
            RP_UNROLL
            for (int channel = 0; channel < C; channel++) {
                float sums[ROWS][2];
                auto load_own = [&](int position, float(*to)[2]) { load(channel, position, to); };
                if constexpr (DOWN)
                    rp_filter_lines<GROUPS, 1>(weights, radius, groups, load_own, sums);
                RP_UNROLL
                for (int i = 0; !DOWN && i < ROWS; i += 4)
                    load_own(i, sums + i);
                RP_UNROLL
                for (int i = 0; i < ROWS * 2; i++) {
                    float *pixel = runs[i / 2].at[i % 2], input = inputs[channel][i / 2][i % 2];
                    pixel[channel] = Spec::call_tile_form(result.values, sums[i / 2][i % 2], input);
                    if constexpr (Spec::out > C)
                        pixel[C + channel] = input;
                }
            }
            RP_UNROLL
            for (int i = 0; i < ROWS; i++) {
                int y = row + i * SPACING;
                rp_finish<Tail>(result, rp_place_run<2>(result, left + column, top + y, y % 2), runs[i]);
            }
        });
    }
};

#endif
