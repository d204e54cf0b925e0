/* The joined kernel for a filter that shares work among the results below each other. */
#ifndef RP_KERNELS_COLUMNS_CUH
#define RP_KERNELS_COLUMNS_CUH

#include "kernels/skeletons/planes.cuh"

template <class Source, class Tail, class Spec> struct rp_column_reader {
    static constexpr int SPACING = Spec::mosaic ? 2 : 1, REACH = RP_CELL_WIDTH,
                         ABOVE = rp_in_cells(Spec::radius, RP_CELL_HEIGHT);
    static constexpr int COLUMNS = RP_JOINED_WIDTH + 2 * REACH, ROWS = RP_JOINED_HEIGHT + 2 * ABOVE;
    static constexpr int PLANE = rp_plane_stride(COLUMNS) * ROWS;
    static constexpr int COUNT = RP_JOINED_WIDTH * RP_JOINED_HEIGHT / RP_BLOCK_THREADS;
    static_assert(Spec::radius <= REACH, "the planes hold the windows");

    static RP_METHOD void run(rp_entry &source, rp_entry &result, const rp_joined_region &region) {
        const int column = threadIdx.x % RP_JOINED_WIDTH, group = threadIdx.x / RP_JOINED_WIDTH;
        const int row = group / SPACING * SPACING * COUNT + group % SPACING;
        float *store = (float *)rp_joined_store;
        rp_each_tile(region, [&](int left, int top) {
            const rp_planes box = {left - REACH, top - ABOVE, COLUMNS, ROWS, PLANE, rp_plane_stride(COLUMNS),
                                   store};
            Source::template fill<RP_USES_PLANES | RP_USES_SPARE>(source, box, box.at(0, 0, Spec::in));
            rp_mirror_edges<Spec::in>(source, box, REACH);
            /* The results wait in the thread's own place, so that the channels can share their code. */
            float *own = box.at(0, 0, Spec::in) + threadIdx.x;
            _Pragma("unroll 1") for (int channel = 0; channel < Spec::in; channel++) {
                float results[COUNT];
                Spec::call_tile_form(result.values,
                                     (const float *)box.at(REACH + column, ABOVE + row, channel), box.stride,
                                     results);
                RP_UNROLL
                for (int i = 0; i < COUNT; i++)
                    own[(channel * COUNT + i) * RP_BLOCK_THREADS] = results[i];
            }
            rp_pixels<1, Spec::in> pixels[COUNT];
            RP_UNROLL
            for (int i = 0; i < Spec::in * COUNT; i++)
                pixels[i % COUNT].at[0][i / COUNT] = own[i * RP_BLOCK_THREADS];
            Tail::finish(result, rp_rows<SPACING>{left + column, top + row, region.bottom, row % 2 == 1},
                         pixels);
        });
    }
};

#endif
