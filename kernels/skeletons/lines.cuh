/* The joined kernel for a filter along rows, down columns, or both. */
#ifndef RP_KERNELS_LINES_CUH
#define RP_KERNELS_LINES_CUH

#include "kernels/skeletons/planes.cuh"

/* Gives OUT results in a line, in each of WIDE lines, as rp_blur_line sums them. Taps lie SPACING apart.
 * `load(position, to, is_after)` gives four samples of each line, counted from the first result. Two windows
 * slide inwards, so each sample is loaded once for either side; `announce(distance)` comes before each of
 * their steps. RADIUS is the radius as a constant, or 0. */
template <int RADIUS, int SPACING, int OUT, int WIDE, class Load, class Announce = rp_no_work>
RP_MATHS void rp_filter_lines(const float *weights, int radius, Load load, float (&sums)[OUT][WIDE],
                              Announce announce = {}) {
    constexpr int STEP = RP_TAPS_AT_ONCE * SPACING;
    radius = RADIUS ? RADIUS : radius;
    const int groups = rp_tap_groups(radius);
    float before[OUT + STEP][WIDE], after[OUT + STEP][WIDE];
    auto load_all = [&](int position, float(*to)[WIDE], int count, bool is_after) {
        RP_UNROLL
        for (int i = 0; i < count; i += 4)
            load(position + i, to + i, is_after);
    };
    load_all(-groups * STEP, before + STEP, OUT, false);
    load_all(groups * STEP, after, OUT, true);
    RP_UNROLL
    for (int i = 0; i < OUT * WIDE; i++)
        sums[i / WIDE][i % WIDE] = 0;
#pragma unroll(RADIUS ? RADIUS : 1)
    for (int group = groups; group > 0; group--) {
        RP_UNROLL
        for (int i = 0, last = OUT * WIDE - 1; i <= last; i++) {
            before[i / WIDE][i % WIDE] = before[i / WIDE + STEP][i % WIDE];
            after[(last - i) / WIDE + STEP][i % WIDE] = after[(last - i) / WIDE][i % WIDE];
        }
        announce(group * STEP);
        load_all(OUT - group * STEP, before + OUT, STEP, false);
        load_all((group - 1) * STEP, after, STEP, true);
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

/* Lays the weights three further on, so that each group of taps is one load. */
RP_MATHS void rp_share_weights(const char *values, float *weights) {
    const int radius = ((const rp_line_values *)values)->radius;
    for (int i = threadIdx.x; i <= radius; i += RP_BLOCK_THREADS)
        weights[i + RP_TAPS_AT_ONCE - 1] = rp_table_of(values)[i];
}

/* C channels are filtered. Spec is the last phase's: where that has twice as many on one side, the others are
 * the unfiltered ones. The block goes down a strip, so that each row is made and filtered once: the planes
 * hold HEIGHT fresh rows, below those that it carries over. A thread ends with two columns of ROWS rows. */
template <int C, int ROWS, int SPACING, int RADIUS, bool ALONG, bool DOWN, class Source, class Tail,
          class Spec>
struct rp_line_reader {
    static constexpr int HEIGHT = ROWS * RP_BLOCK_THREADS / 32;
    static constexpr bool keeps_input = Spec::in != Spec::out;

    struct filter {
        float *weights;
        int radius;
    };

    /* In place. A row stays within one warp, whose lanes lie so that their loads meet in no bank. Off a
     * mosaic, that is the warp that has taken it as its input. */
    static RP_METHOD void filter_rows(rp_planes fresh, int beside, int above, filter taps) {
        const int lane = threadIdx.x % 32, column = beside + (lane % 4 + lane / 8 % 2 * 4) * 8;
        const unsigned row = rp_warp_number() * ROWS + lane / 4 % 2 + lane / 16 * 2 - keeps_input * above;
        _Pragma("unroll 1") for (unsigned first = 0; first < C * ROWS; first += 4) {
            float4 *centre = (float4 *)fresh.at(column, (row + first % ROWS) % HEIGHT, first / ROWS);
            float sums[8][1];
            rp_filter_lines<RADIUS, SPACING>(
                taps.weights, taps.radius,
                [&](int position, float(*to)[1], bool) {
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

    /* Moves the last rows to the top. Rows that lie HEIGHT apart are one thread's. */
    static RP_METHOD void carry_over(rp_planes strip) {
        constexpr int ACROSS = RP_JOINED_WIDTH / 4;
        __syncthreads();
        for (int first = 0; first < strip.rows - HEIGHT; first += RP_BLOCK_THREADS / ACROSS) {
            const int column = threadIdx.x % ACROSS * 4, row = first + threadIdx.x / ACROSS;
            RP_UNROLL
            for (int c = 0; c < Source::channels; c++)
                if (row < strip.rows - HEIGHT)
                    *(float4 *)strip.at(column, row, c) = *(const float4 *)strip.at(column, row + HEIGHT, c);
        }
    }

    static RP_METHOD void load_rows(const float *from, int stride, float (*to)[2]) {
        RP_UNROLL
        for (int i = 0; i < 4; i++) {
            const float2 got = *(const float2 *)(from + i * SPACING * stride);
            to[i][0] = got.x, to[i][1] = got.y;
        }
    }

    /* The thread's pixels, before the rows are filtered. Those of the first results were fresh a tile
     * earlier, and have waited in `held`. */
    static RP_METHOD void take_inputs(rp_planes strip, rp_planes held, int column, int row,
                                      float (&inputs)[C][ROWS][2]) {
        RP_UNROLL
        for (int i = 0; i < ROWS; i += 4) {
            const int own = row + i * SPACING;
            const bool is_held = ALONG && DOWN && own < held.rows;
            RP_UNROLL
            for (int c = 0; c < C; c++) {
                if (!is_held) {
                    load_rows(strip.at(column, held.rows + own, Source::channels - C + c), strip.stride,
                              inputs[c] + i);
                    continue;
                }
                float next[4][2];
                load_rows(held.at(column, own, c), held.stride, inputs[c] + i);
                load_rows(strip.at(column, held.rows + own + HEIGHT, c), strip.stride, next);
                RP_UNROLL
                for (int k = 0; k < 4; k++)
                    *(float2 *)held.at(column, own + k * SPACING, c) = make_float2(next[k][0], next[k][1]);
            }
        }
    }

    static RP_METHOD void filter_columns(const rp_entry &result, rp_planes strip, const float *first,
                                         filter taps, const float (&inputs)[C][ROWS][2],
                                         rp_pixels<2, Spec::out> (&runs)[ROWS]) {
        RP_UNROLL
        for (int c = 0; c < C; c++) {
            float sums[ROWS][2];
            auto load = [&](int position, float(*to)[2], bool) {
                load_rows(first + c * strip.plane + position * SPACING * strip.stride, strip.stride, to);
            };
            if constexpr (DOWN)
                rp_filter_lines<RADIUS, 1>(taps.weights, taps.radius, load, sums);
            RP_UNROLL
            for (int i = 0; !DOWN && i < ROWS; i += 4)
                load(i, sums + i, false);
            RP_UNROLL
            for (int i = 0; i < ROWS * 2; i++) {
                float *pixel = runs[i / 2].at[i % 2], input = inputs[c][i / 2][i % 2];
                pixel[c] = Spec::call_tile_form(result.values, sums[i / 2][i % 2], input);
                if constexpr (Spec::out > C)
                    pixel[C + c] = input;
            }
        }
    }

    static RP_METHOD void go_down(rp_entry &source, rp_entry &result, const rp_joined_region &region,
                                  int radius) {
        const int groups = rp_tap_groups(radius);
        const int reach = groups * RP_TAPS_AT_ONCE * SPACING, beside = ALONG * reach, above = DOWN * reach;
        const int columns = RP_JOINED_WIDTH + 2 * beside, rows = HEIGHT + 2 * above;
        const int stride = rp_plane_stride(columns), plane = stride * rows;
        float *store = (float *)rp_joined_store;
        const filter taps = {store + Source::channels * plane, radius};
        const rp_planes held = {0,
                                0,
                                RP_JOINED_WIDTH,
                                above,
                                RP_JOINED_WIDTH * above,
                                RP_JOINED_WIDTH,
                                taps.weights + (groups + 1) * RP_TAPS_AT_ONCE};
        float *spare = held.at(0, 0, ALONG && keeps_input ? C : 0);
        rp_share_weights(result.values + Spec::offset, taps.weights);

        /* On a mosaic, a thread's rows are those of one colour. */
        const int warp = rp_warp_number(), column = threadIdx.x % 32 * 2;
        const int row = warp / SPACING * SPACING * ROWS + warp % SPACING;
        _Pragma("unroll 1") for (int top = region.top - 2 * above; top < region.bottom; top += HEIGHT) {
            const rp_planes strip = {region.left, top - above, RP_JOINED_WIDTH, rows,
                                     plane,       stride,      store + beside};
            const rp_planes fresh = {region.left - beside,      top + above, columns, HEIGHT, plane, stride,
                                     store + 2 * above * stride};
            const bool has_fresh = fresh.top < source.height && fresh.top + HEIGHT > 0;
            auto make_room = [&] {
                if (DOWN)
                    carry_over(strip);
            };
            if (has_fresh) {
                Source::template fill<RP_USES_PLANES>(source, fresh, spare, make_room);
                if (ALONG)
                    rp_mirror_edges<Source::channels, true, false>(source, fresh, reach);
            } else {
                rp_then_wait<true>(make_room)();
            }
            float inputs[C][ROWS][2] = {};
            if constexpr (keeps_input)
                take_inputs(strip, held, column, row, inputs);
            if (keeps_input)
                ALONG &&SPACING == 1 && has_fresh ? __syncwarp() : __syncthreads();
            if (ALONG && has_fresh)
                filter_rows(fresh, beside, above, taps);
            if (top + HEIGHT <= region.top)
                continue;
            if (DOWN)
                rp_mirror_edges<Source::channels, false, true>(source, strip, reach);
            if (top + row < region.top || top + row >= region.bottom)
                continue;
            rp_pixels<2, Spec::out> runs[ROWS];
            filter_columns(result, strip, strip.at(column, above + row), taps, inputs, runs);
            Tail::finish(
                result, rp_rows<SPACING>{region.left + column, top + row, region.bottom, warp % SPACING == 1},
                runs);
        }
    }

    static RP_METHOD void run(rp_entry &source, rp_entry &result, const rp_joined_region &region) {
        const char *values = result.values + Spec::offset;
        const int radius = __shfl_sync(RP_WHOLE_WARP, ((const rp_line_values *)values)->radius, 0);
        /* Another camera's radius, or a changed one, takes loops that are not unrolled. */
        if (RADIUS && radius != RADIUS)
            rp_line_reader<C, ROWS, SPACING, 0, ALONG, DOWN, Source, Tail, Spec>::go_down(source, result,
                                                                                          region, radius);
        else
            go_down(source, result, region, RADIUS ? RADIUS : radius);
    }
};

#endif
