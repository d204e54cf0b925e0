/* The joined kernel for any other stencil. Each thread takes a cell, so a mosaic's colours are known at
 * compile time, and neighbouring taps come in one load. */
#ifndef RP_KERNELS_WINDOWS_CUH
#define RP_KERNELS_WINDOWS_CUH

#include "kernels/skeletons/planes.cuh"

template <class Source, class Tail, class Stencil> struct rp_window_reader {
    static constexpr int BESIDE = rp_in_cells(Stencil::radius, RP_CELL_WIDTH),
                         ABOVE = rp_in_cells(Stencil::radius, RP_CELL_HEIGHT);
    static constexpr int COLUMNS = RP_JOINED_WIDTH + 2 * BESIDE, ROWS = RP_JOINED_HEIGHT + 2 * ABOVE;
    static constexpr int STRIDE = rp_plane_stride(COLUMNS), PLANE = STRIDE * ROWS;
    static constexpr int ACROSS = RP_JOINED_WIDTH / RP_CELL_WIDTH;
    static_assert(RP_BLOCK_THREADS / ACROSS * RP_CELL_HEIGHT == RP_JOINED_HEIGHT, "a cell for each thread");

    static RP_METHOD void run(rp_entry &source, rp_entry &result, const rp_joined_region &region) {
        const int column = threadIdx.x % ACROSS * RP_CELL_WIDTH, row = threadIdx.x / ACROSS * RP_CELL_HEIGHT;
        float *store = (float *)rp_joined_store;
        rp_each_tile(region, [&](int left, int top) {
            const rp_planes box = {left - BESIDE, top - ABOVE, COLUMNS, ROWS, PLANE, STRIDE, store};
            Source::template fill<RP_USES_PLANES>(source, box, box.at(0, 0, Stencil::channels));
            rp_mirror_edges<Stencil::channels>(source, box, Stencil::radius);
/* For a filter of several channels, a row at a time takes half the registers, so twice the blocks fit. */
#pragma unroll(Stencil::channels > 1 && Stencil::channels == Stencil::out_channels ? 1 : 2)
            for (int i = 0; i < RP_CELL_HEIGHT; i++) {
                const float *first =
                    (float *)__builtin_assume_aligned(box.at(BESIDE + column, ABOVE + row + i), 16);
                rp_finish<Tail>(result, rp_place_run<RP_CELL_WIDTH>(result, left + column, top + row + i, i),
                                Stencil::template run<RP_CELL_WIDTH>(result, first, STRIDE, PLANE, i));
            }
        });
    }
};

#endif
