/* The first half of a joined kernel: sources, which fill planes in shared memory. See engine/joined.h. */
#ifndef RP_KERNELS_PLANES_CUH
#define RP_KERNELS_PLANES_CUH

#include "kernels/engine/joined.h"
#include "kernels/skeletons/across.cuh"
#include "kernels/skeletons/stencil.cuh"

extern __shared__ float4 rp_joined_store[];

/* They hold a box of an image, which may reach beyond its edges. */
struct rp_planes {
    int left, top, columns, rows;
    int plane; /* floats from one channel to the next */
    int stride;
    float *data;

    /* Columns and rows count from the box's corner. */
    RP_METHOD float *at(int column, int row, int channel = 0) const {
        return data + (channel * plane + row * stride + column);
    }
};

/* Divides numbers below 2^17 in one multiplication. */
struct rp_divisor {
    unsigned divisor, inverse;

    RP_METHOD explicit rp_divisor(int by) : divisor(by), inverse(0x1.00004p31f * rp_rough_reciprocal(by)) {
    }

    RP_METHOD int2 split(unsigned index) const {
        unsigned quotient = __umulhi(2 * index, inverse);
        return make_int2(index - quotient * divisor, quotient);
    }
};

/* The shuffle shows the compiler that a warp stays together in loops that depend on it. */
RP_MATHS int rp_warp_number() {
    return __shfl_sync(RP_WHOLE_WARP, threadIdx.x / 32, 0);
}

/* Calls `work(column, row, is_own)` for each cell of a grid. Spare threads repeat the last one. */
template <class Work> RP_MATHS void rp_each_cell(int across, int down, Work work) {
    const rp_divisor by_row(across);
    _Pragma("unroll 1") for (int first = rp_warp_number() * 32; first < across * down;
                             first += RP_BLOCK_THREADS) {
        int index = first + threadIdx.x % 32;
        int2 cell = by_row.split(min(index, across * down - 1));
        work(cell.x, cell.y, index < across * down);
    }
}

/* Fills what lies up to `reach` outside the image from what lies inside, and waits for that. Some of the box
 * must lie inside. */
template <int C, bool BESIDE = true, bool ABOVE = true>
RP_MATHS void rp_mirror_edges(const rp_entry &image, rp_planes box, int reach) {
    const int width = image.width - box.left, height = image.height - box.top;
    if ((!BESIDE || (box.left >= 0 && box.columns <= width)) &&
        (!ABOVE || (box.top >= 0 && box.rows <= height)))
        return;
    const int columns = min(box.columns, width + reach), rows = min(box.rows, height + reach);
    const int left = max(-box.left, 0), inner_columns = min(columns, width) - left;
    const int top = max(-box.top, 0), inner_rows = min(rows, height) - top;
    /* First beside the image's rows, and then above and below. */
    _Pragma("unroll 1") for (int is_beside = BESIDE; is_beside >= !ABOVE; is_beside--) {
        rp_each_cell(columns - is_beside * inner_columns, is_beside ? inner_rows : rows - inner_rows,
                     [&](int column, int row, bool is_own) {
                         column += is_beside && column >= left ? inner_columns : 0;
                         row += is_beside ? top : row >= top ? inner_rows : 0;
                         int from_column = rp_mirror(box.left + column, image.width) - box.left;
                         int from_row = rp_mirror(box.top + row, image.height) - box.top;
                         RP_UNROLL
                         for (int channel = 0; channel < C; channel++)
                             if (is_own && (unsigned)from_column < box.columns &&
                                 (unsigned)from_row < box.rows)
                                 *box.at(column, row, channel) = *box.at(from_column, from_row, channel);
                     });
    }
    __syncthreads();
}

/* The run at x, y, or the nearest one inside. Nothing is stored from it. */
template <int N> RP_MATHS rp_place rp_place_inside(const rp_entry &image, int x, int y) {
    unsigned row = min(max(y, 0), image.height - 1);
    return {(unsigned)min(max(x, 0), (image.width - 1) & -N), row, row % 2 == 1, false};
}

/* Asks the cache for the box below this one, which the block is likely to read soon. */
template <class Chain>
RP_MATHS void rp_prefetch_below(const rp_entry &image, int left, int top, int columns, int rows) {
    constexpr int ACROSS = Chain::prefetched_bytes <= 2 ? 4 : 8;
    const int x = left + threadIdx.x % ACROSS * (columns - 1) / (ACROSS - 1);
    _Pragma("unroll 1") for (int row = threadIdx.x / ACROSS; row < rows; row += RP_BLOCK_THREADS / ACROSS)
        Chain::prefetch(image, rp_place_inside<1>(image, x, top + rows + row));
}

/* Runs a chain over a box, and calls `keep(column, row, run)` for each run of a cell's width. A thread keeps
 * to one column of runs and to rows of one parity, with AT_ONCE loads in flight. `wait` is called once, when
 * the first loads are under way and before any run is kept. */
template <int AT_ONCE, bool PREFETCHES, class Chain, class Wait, class Keep>
RP_MATHS void rp_read_runs(rp_entry &image, int left, int top, int columns, int rows, Wait wait, Keep keep) {
    const rp_divisor by_row(columns / RP_CELL_WIDTH);
    const int2 own = by_row.split(threadIdx.x);
    const int step = by_row.split(RP_BLOCK_THREADS).y & -2, column = own.x * RP_CELL_WIDTH;
    const int own_rows = own.y < step ? rows - own.y : 0, last = min(top + rows, image.height) - 1;
    const int warp_rows = rows - __shfl_sync(RP_WHOLE_WARP, own.y, 0);
    int first = 0;
    _Pragma("unroll 1") do {
        rp_place places[AT_ONCE];
        decltype(Chain::template fetch<RP_CELL_WIDTH>(image, places[0])) fetched[AT_ONCE];
        const bool has_last = first + (AT_ONCE - 1) * step < warp_rows;
        RP_UNROLL
        for (int i = 0; i < AT_ONCE; i++) {
            if (i == AT_ONCE - 1 && !has_last)
                break;
            places[i] = rp_place_inside<RP_CELL_WIDTH>(image, left + column, 0);
            places[i].y = max(min(top + own.y + (first + i * step), last), 0);
            places[i].odd_row = own.y % 2;
            fetched[i] = Chain::template fetch<RP_CELL_WIDTH>(image, places[i]);
        }
        if (PREFETCHES && first == 0)
            rp_prefetch_below<Chain>(image, left, top, columns, rows);
        if (first == 0)
            wait();
        auto compute = [&](int i) { return Chain::run(image, places[i], fetched[i], rp_nothing{}); };
        /* Between two stores the values are read anew, and the compiler would move the run's load there too.
         * So a few short runs are computed first. */
        constexpr int TOGETHER = decltype(compute(0))::channels == 1 && AT_ONCE <= 4 ? AT_ONCE - 1 : 0;
        decltype(compute(0)) runs[AT_ONCE];
        RP_UNROLL
        for (int i = 0; i < TOGETHER; i++)
            runs[i] = compute(i);
        RP_UNROLL
        for (int i = 0; i < AT_ONCE; i++) {
            if (i == AT_ONCE - 1 && !has_last)
                break;
            if (i >= TOGETHER)
                runs[i] = compute(i);
            if (first + i * step < own_rows)
                keep(column, own.y + (first + i * step), runs[i]);
        }
        first += AT_ONCE * step;
    }
    while (first < warp_rows)
        ;
}

template <int C>
RP_MATHS void rp_put_run(rp_planes box, int column, int row, const rp_pixels<RP_CELL_WIDTH, C> &run) {
    RP_UNROLL
    for (int c = 0; c < C; c++)
        *(float4 *)box.at(column, row, c) =
            make_float4(run.at[0][c], run.at[1][c], run.at[2][c], run.at[3][c]);
}

template <class Chain> RP_MATHS auto rp_read_pixel(rp_entry &image, int x, int y) {
    rp_place place = rp_place_inside<1>(image, x, y);
    return Chain::run(image, place, Chain::template fetch<1>(image, place), rp_nothing{});
}

/* What a reader may still be using of its last tile, when it asks for the next. */
enum { RP_USES_PLANES = 1, RP_USES_SPARE = 2 };

struct rp_no_work {
    template <class... Any> RP_METHOD void operator()(Any...) const {
    }
};

template <bool IS_NEEDED, class Work> RP_MATHS auto rp_then_wait(Work work) {
    return [=] {
        work();
        if (IS_NEEDED)
            __syncthreads();
    };
}

/* A source has C channels, and two calls for the whole block. `fill` fills planes as far as they lie inside
 * the image, and waits for that; it may use the floats from `spare` on, and does the reader's `first_work`
 * while it waits for its loads. `square` gives the four pixels from x, y on without planes, which is slow.
 *
 * This one is a chain without a stencil. */
template <int AT_ONCE, int C, class Chain> struct rp_chain_source {
    using chain = Chain;
    static constexpr int channels = C;

    template <int USES, class Work = rp_no_work>
    static RP_METHOD void fill(rp_entry &image, rp_planes box, float *, Work first_work = {}) {
        rp_read_runs<AT_ONCE, true, Chain>(image, box.left, box.top, box.columns, box.rows,
                                           rp_then_wait<(USES & RP_USES_PLANES) != 0>(first_work),
                                           [&](int column, int row, const rp_pixels<RP_CELL_WIDTH, C> &run) {
                                               rp_put_run(box, column, row, run);
                                           });
        __syncthreads();
    }

    static RP_METHOD void square(rp_entry &image, int x, int y, rp_pixels<1, C> *corners) {
        _Pragma("unroll 1") for (int i = 0; i < 4; i++) corners[i] =
            rp_read_pixel<Chain>(image, x + i % 2, y + i / 2);
    }
};

/* Stands for a chain without steps. */
struct rp_no_step : rp_step_without_loads {
    template <class Pixels>
    static RP_METHOD Pixels run(rp_entry &, rp_place, rp_nothing, const Pixels &pixels) {
        return pixels;
    }
};

/* A stencil over one channel, up to a radius of 2, with the steps before and after it. */
template <int C, bool PREFETCHES, class Head, class Stencil, class Tail> struct rp_stencil_source {
    static constexpr int channels = C, R = RP_TILE_RADIUS, SIDE = 2 + 2 * R, WIDE = RP_CELL_WIDTH + 2 * R;

    template <class Pixels>
    static RP_METHOD auto finish(rp_entry &image, int x, int y, const Pixels &pixels) {
        rp_place place = rp_place_inside<Pixels::count>(image, x, y);
        return Tail::run(image, place, Tail::template fetch<Pixels::count>(image, place), pixels);
    }

    template <int USES, class Work = rp_no_work>
    static RP_METHOD void fill(rp_entry &image, rp_planes box, float *spare, Work first_work = {}) {
        /* Runs are loaded where they are aligned, and kept half a run further, where the windows are. */
        const rp_planes input = {box.left - R,         box.top - R, box.columns + 2 * R,
                                 box.rows + 2 * R,     0,           box.columns + 2 * RP_CELL_WIDTH,
                                 spare + RP_CELL_WIDTH};
        rp_read_runs<4, PREFETCHES, Head>(image, box.left - RP_CELL_WIDTH, input.top, input.stride,
                                          input.rows, rp_then_wait<(USES & RP_USES_SPARE) != 0>(first_work),
                                          [&](int column, int row, const rp_pixels<RP_CELL_WIDTH, 1> &run) {
                                              float2 *to = (float2 *)input.at(column - R, row);
                                              to[0] = make_float2(*run.at[0], *run.at[1]);
                                              to[1] = make_float2(*run.at[2], *run.at[3]);
                                          });
        __syncthreads();
        rp_mirror_edges<1>(image, input, R);
        rp_each_cell(box.columns / RP_CELL_WIDTH, box.rows / RP_CELL_HEIGHT, [&](int column, int row, bool) {
            column *= RP_CELL_WIDTH, row *= RP_CELL_HEIGHT;
            float4 window[SIDE][2];
            RP_UNROLL
            for (int i = 0; i < SIDE * 2; i++)
                window[i / 2][i % 2] = ((const float4 *)input.at(column, row + i / 2))[i % 2];
            RP_UNROLL
            for (int i = 0; i < RP_CELL_HEIGHT; i++) {
                auto run =
                    Stencil::template run<RP_CELL_WIDTH>(image, (float *)window[R + i] + R, WIDE, 0, i);
                rp_put_run(box, column, row + i, finish(image, box.left + column, box.top + row + i, run));
            }
        });
        __syncthreads();
    }

    static RP_METHOD void square(rp_entry &image, int x, int y, rp_pixels<1, C> *corners) {
        float window[SIDE * SIDE];
        _Pragma("unroll 2") for (int i = 0; i < SIDE * SIDE; i++) window[i] =
            **rp_read_pixel<Head>(image, rp_mirror(x - R + i % SIDE, image.width),
                                  rp_mirror(y - R + i / SIDE, image.height))
                  .at;
        _Pragma("unroll 1") for (int i = 0; i < 4; i++) {
            auto pixel = Stencil::template run<1>(image, window + (R + i / 2) * SIDE + R + i % 2, SIDE, 0,
                                                  (y + i / 2) % 2, (x + i) % 2);
            corners[i] = finish(image, x + i % 2, y + i / 2, pixel);
        }
    }
};

/* Calls `work(left, top)` for each tile. */
template <class Work> RP_MATHS void rp_each_tile(const rp_joined_region &region, Work work) {
    _Pragma("unroll 1") for (int left = region.left, top = region.top; top < region.bottom;) {
        work(left, top);
        left += region.tile_width;
        top += left < region.right ? 0 : region.tile_height;
        left = left < region.right ? left : region.left;
    }
}

#endif
