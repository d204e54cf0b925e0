/* The joined kernel for parts/area.h, where a box may be larger than the planes. The block goes through its
 * source a tile at a time. A warp has one channel of one column of the result. Its threads first sum a row of
 * the tiles each, and then add those up for a row of the result each. */
#ifndef RP_KERNELS_LARGE_BOXES_CUH
#define RP_KERNELS_LARGE_BOXES_CUH

#include "kernels/parts/area_values.h"
#include "kernels/skeletons/planes.cuh"

template <class Source, class Tail, class Spec> struct rp_large_box_reader {
    static constexpr int C = Spec::in, SPACING = Spec::mode;
    static constexpr int STRIDE = rp_plane_stride(RP_JOINED_WIDTH), PLANE = STRIDE * RP_JOINED_HEIGHT;
    static_assert(RP_JOINED_HEIGHT == 32 && RP_JOINED_WIDTH == 64, "a warp holds a tile's rows and weights");

    /* A column's or row's entry in the table. */
    struct side {
        const float *weights;
        int taps, first, last;

        RP_METHOD side(const float *entries, int count, int index)
            : weights(entries + (size_t)index * (1 + count) + 1), taps(count), first((int)__ldg(weights - 1)),
              last(first + (count - 1) * SPACING) {
        }

        RP_METHOD float weight_at(int position) const {
            const unsigned step = position - first;
            return step / SPACING < taps && step % SPACING == 0 ? __ldg(weights + step / SPACING) : 0;
        }
    };

    static RP_METHOD float add_along(float sum, const float *samples, const float *weights, int first,
                                     int last) {
        _Pragma("unroll 4") for (int x = first & -RP_CELL_WIDTH; x <= last; x += RP_CELL_WIDTH) {
            const float4 weight = *(const float4 *)(weights + x), v = *(const float4 *)(samples + x);
            sum = weight.x > 0 ? rp_fma(v.x, weight.x, sum) : sum;
            sum = weight.y > 0 ? rp_fma(v.y, weight.y, sum) : sum;
            sum = weight.z > 0 ? rp_fma(v.z, weight.z, sum) : sum;
            sum = weight.w > 0 ? rp_fma(v.w, weight.w, sum) : sum;
        }
        return sum;
    }

    static RP_METHOD float add_down(float sum, float line, side row, int top) {
        _Pragma("unroll 8") for (int y = 0; y < RP_JOINED_HEIGHT; y++) {
            const float weight = row.weight_at(top + y), v = __shfl_sync(RP_WHOLE_WARP, line, y);
            sum = weight > 0 ? rp_fma(v, weight, sum) : sum;
        }
        return sum;
    }

    static RP_METHOD void run(rp_entry &source, rp_entry &result, const rp_joined_region &region) {
        const rp_area_values values = *(const rp_area_values *)(result.values + Spec::offset);
        const float *table = rp_table_of(result.values + Spec::offset);
        auto column_at = [&](int x) { return side(table, values.column_taps, min(x, region.right - 1)); };
        auto row_at = [&](int y) {
            return side(table + (size_t)values.width * (1 + values.column_taps), values.row_taps,
                        min(y, region.bottom - 1));
        };
        const int warp = rp_warp_number(), lane = threadIdx.x % 32;
        const side column = column_at(region.left + warp / C), row = row_at(region.top + lane);
        const bool has_column = region.left + warp / C < region.right;
        const int first_column = column_at(region.left).first & -RP_CELL_WIDTH;
        const int last_column = min(column_at(region.right).last, source.width - 1);
        const int last_row = min(row_at(region.bottom).last, source.height - 1);

        float *kept = (float *)rp_joined_store, *weights = kept + warp * RP_JOINED_WIDTH, sum = 0;
        _Pragma("unroll 1") for (int top = row_at(region.top).first & -RP_CELL_HEIGHT; top <= last_row;
                                 top += RP_JOINED_HEIGHT) {
            float line = 0;
            _Pragma("unroll 1") for (int left = first_column; left <= last_column; left += RP_JOINED_WIDTH) {
                const rp_planes box = {
                    left,
                    top,
                    min(rp_in_cells(last_column - left + 1, RP_CELL_WIDTH), RP_JOINED_WIDTH),
                    min(rp_in_cells(last_row - top + 1, RP_CELL_HEIGHT), RP_JOINED_HEIGHT),
                    PLANE,
                    STRIDE,
                    kept + RP_LARGE_AREA_FLOATS};
                const float2 own = {column.weight_at(left + 2 * lane), column.weight_at(left + 2 * lane + 1)};
                Source::template fill<RP_USES_PLANES>(source, box, box.at(0, 0, C));
                ((float2 *)weights)[lane] = own;
                __syncwarp();
                if (has_column)
                    line = add_along(line, box.at(0, min(lane, box.rows - 1), warp % C), weights,
                                     max(column.first - left, 0), min(column.last - left, box.columns - 1));
            }
            if (has_column)
                sum = add_down(sum, line, row, top);
        }

        __syncwarp();
        weights[lane] = sum / values.divisor;
        __syncthreads();
        if (region.left + warp >= region.right)
            return;
        rp_pixels<1, C> pixel;
        RP_UNROLL
        for (int c = 0; c < C; c++)
            pixel.at[0][c] = kept[(warp * C + c) * RP_JOINED_WIDTH + lane];
        const unsigned y = min(region.top + lane, region.bottom - 1);
        rp_finish<Tail>(result, {(unsigned)(region.left + warp), y, y % 2 == 1, region.top + lane == y},
                        pixel);
    }
};

#endif
