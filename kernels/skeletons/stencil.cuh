/* The tuned skeleton for a stencil over one channel, up to a radius of 2. The steps before the stencil fill a
 * tile in shared memory; then each thread takes 8x2 pixels, so that a mosaic's colours are known at compile
 * time. */
#ifndef RP_KERNELS_STENCIL_CUH
#define RP_KERNELS_STENCIL_CUH

#include "kernels/skeletons/window.cuh"

enum {
    RP_TILE_RUNS = RP_TILE_WIDTH / 8,
    RP_TILE_ROWS = RP_TILE_HEIGHT + 2 * RP_TILE_RADIUS,
    RP_ROWS_AT_ONCE = RP_BLOCK_THREADS / RP_TILE_RUNS,
};
static_assert(RP_TILE_RADIUS == 2 && RP_TILE_ROWS * 4 == RP_BLOCK_THREADS, "one border pixel a thread");
static_assert(RP_ROWS_AT_ONCE % 2 == 0 && RP_TILE_HEIGHT % 2 == 0, "a thread's rows are all odd or all even");

/* The halves of the runs lie apart, so that neighbouring threads use neighbouring banks. */
struct rp_tile_row {
    float4 left_halves[RP_TILE_RUNS + 1];  /* the last holds the right border */
    float4 right_halves[RP_TILE_RUNS + 1]; /* the first holds the left border */

    RP_METHOD float &at(int column) {
        int run = column >> 3;
        return ((float *)(column & 4 ? &right_halves[run + 1] : &left_halves[run]))[column & 3];
    }
};

static_assert(sizeof(rp_tile_row) * RP_TILE_ROWS == RP_NEAR_TILE_BYTES, "the host reserves this much");

RP_MATHS rp_tile_row *rp_tile_rows() {
    return (rp_tile_row *)rp_tile_store;
}

/* As rp_mirror, without a branch, for positions that matter only within the radius. */
RP_MATHS int rp_mirror_near(int position, int size) {
    position = abs(position);
    return max(min(position, 2 * (size - 1) - position), position & (size > 1));
}

template <class Head> RP_MATHS void rp_fill_tile(rp_entry &entry, int left, int top) {
    constexpr int RUNS = RP_TILE_ROWS / RP_ROWS_AT_ONCE;
    unsigned run = threadIdx.x % RP_TILE_RUNS, first_row = threadIdx.x / RP_TILE_RUNS;
    auto frame_row = [&](int row) {
        return (unsigned)rp_mirror_near(top + row - RP_TILE_RADIUS, entry.height);
    };

    auto odd = [&](int row) { return row % 2 && entry.height > 1; };

    rp_place places[RUNS];
    decltype(Head::template fetch<8>(entry, places[0])) fetched[RUNS];
    RP_UNROLL
    for (int i = 0; i < RUNS; i++) {
        places[i] = {min(left + run * 8, (entry.width - 1u) & ~7u),
                     frame_row(first_row + i * RP_ROWS_AT_ONCE), odd(first_row)};
        fetched[i] = Head::template fetch<8>(entry, places[i]);
    }
    int width = min(entry.width - left, RP_TILE_WIDTH), border_row = threadIdx.x / 4, side = threadIdx.x % 4;
    int border_column = side < 2 ? side - 2 : width + side - 2;
    rp_place border = {(unsigned)rp_mirror_near(left + border_column, entry.width), frame_row(border_row),
                       odd(border_row)};
    auto border_fetched = Head::template fetch<1>(entry, border);

    RP_UNROLL
    for (int i = 0; i < RUNS; i++) {
        rp_pixels<8, 1> v = Head::run(entry, places[i], fetched[i], rp_nothing{});
        rp_tile_row &row = rp_tile_rows()[first_row + i * RP_ROWS_AT_ONCE];
        row.left_halves[run] = make_float4(*v.at[0], *v.at[1], *v.at[2], *v.at[3]);
        row.right_halves[run + 1] = make_float4(*v.at[4], *v.at[5], *v.at[6], *v.at[7]);
    }
    float border_value = Head::run(entry, border, border_fetched, rp_nothing{}).at[0][0];
    /* In a narrow tile the right border replaces what the runs have just put there. */
    if (width < RP_TILE_WIDTH)
        __syncthreads();
    rp_tile_rows()[border_row].at(border_column) = border_value;
}

/* A run's 8 samples and 2 on either side. */
RP_MATHS void rp_read_run(const rp_tile_row &row, int run, float *v) {
    float2 before = ((const float2 *)&row.right_halves[run])[1];
    float4 left = row.left_halves[run], right = row.right_halves[run + 1];
    float2 after = ((const float2 *)&row.left_halves[run + 1])[0];
    v[0] = before.x, v[1] = before.y, v[2] = left.x, v[3] = left.y, v[4] = left.z, v[5] = left.w;
    v[6] = right.x, v[7] = right.y, v[8] = right.z, v[9] = right.w, v[10] = after.x, v[11] = after.y;
}

template <int VALUE_BYTES, class Head, class Stencil, class Tail>
RP_MATHS void rp_stencil_tile(rp_entry &entry, unsigned tile) {
    unsigned across = (entry.width + RP_TILE_WIDTH - 1u) / RP_TILE_WIDTH;
    /* Every load waits for this, and floats divide sooner. With under 2^20 tiles they do so exactly enough.
     */
    unsigned down = __fdividef(tile + 0.5f, across);
    int left = (tile - down * across) * RP_TILE_WIDTH, top = down * RP_TILE_HEIGHT;
    rp_fill_tile<Head>(entry, left, top);
    rp_share_values<VALUE_BYTES>(entry);

    int run = threadIdx.x % RP_TILE_RUNS, x = left + run * 8,
        height = min(entry.height - top, RP_TILE_HEIGHT);
    /* A warp takes four rows at a time. The shuffle shows the compiler that it stays together. */
    int warp = __shfl_sync(RP_WHOLE_WARP, threadIdx.x / 32, 0);
    for (int warp_row = warp * 4; warp_row < height; warp_row += 2 * RP_ROWS_AT_ONCE) {
        int row = warp_row + threadIdx.x / RP_TILE_RUNS % 2 * 2;
        float rows[6 * 12];
        RP_UNROLL
        for (int i = 0; i < 6; i++)
            rp_read_run(rp_tile_rows()[row + i], run, rows + 12 * i);
        /* Both rows first: their results take fewer registers than the window. */
        decltype(Stencil::template run<8>(entry, rows, 12, 0, false)) results[] = {
            Stencil::template run<8>(entry, rows + 2 * 12 + 2, 12, 0, false),
            Stencil::template run<8>(entry, rows + 3 * 12 + 2, 12, 0, true)};
        RP_UNROLL
        for (int i = 0; i < 2; i++)
            rp_finish<Tail>(entry, rp_place_run<8>(entry, x, top + row + i, i), results[i]);
    }
}

#endif
