/* The joined kernel for parts/area.h: sums along the rows first, and then down those, in the same order. */
#ifndef RP_KERNELS_BOXES_CUH
#define RP_KERNELS_BOXES_CUH

#include "kernels/parts/area_values.h"
#include "kernels/skeletons/planes.cuh"

template <class Source, class Tail, class Spec> struct rp_box_reader {
    static constexpr int C = Spec::in, SPACING = Spec::mode, ROWS_AT_ONCE = C == 1 ? 4 : 2, N = RP_AREA_RUN;
    static constexpr int STRIDE = rp_plane_stride(rp_area_plane_columns(C)),
                         PLANE = STRIDE * rp_area_plane_rows(C), LINES = rp_area_line_floats(C);

    /* For each of a tile's columns, `cells` cells of weights that lie as the planes' cells do; and for each
     * of its rows, the table's entry. */
    struct tables {
        float weights[RP_AREA_WEIGHTS], rows[RP_AREA_ROW_FLOATS];
        int first_columns[RP_JOINED_WIDTH];
    };
    static_assert(sizeof(tables) == RP_AREA_TABLE_FLOATS * sizeof(float), "the host reserves this much");

    static RP_METHOD void spread_weights(const float *entries, int taps, int across, int cells, tables *to) {
        rp_each_cell(cells * RP_CELL_WIDTH, across, [&](int place, int column, bool is_own) {
            const float *entry = entries + column * (1 + taps);
            const int first = (int)__ldg(entry);
            const unsigned step = place - first % RP_CELL_WIDTH, tap = step / SPACING;
            if (is_own)
                to->weights[column * cells * RP_CELL_WIDTH + place] =
                    tap < taps && step % SPACING == 0 ? __ldg(entry + 1 + tap) : 0;
            if (is_own && place == 0)
                to->first_columns[column] = first;
        });
    }

    /* A thread's rows share their weights. Neighbouring threads have neighbouring rows, which begin in
     * different banks. */
    static RP_METHOD void sum_rows(rp_planes box, const tables *own, int taps, int cells, rp_planes lines) {
        const int groups = (box.rows + ROWS_AT_ONCE - 1) / ROWS_AT_ONCE;
        rp_each_cell(groups, lines.columns, [&](int group, int column, bool is_own) {
            const int first = own->first_columns[column] - box.left, last = first + (taps - 1) * SPACING;
            const float4 *weights = (const float4 *)own->weights + column * cells;
            const float *from = box.at(0, group);
            float sums[ROWS_AT_ONCE][C] = {};
            auto has_row = [&](int i) { return group + i * groups < box.rows; };
            _Pragma("unroll 1") for (int x = first & -RP_CELL_WIDTH; x <= last; x += RP_CELL_WIDTH) {
                const float4 weight = *weights++;
                RP_UNROLL
                for (int i = 0; i < ROWS_AT_ONCE * C; i++) {
                    const int row = has_row(i / C) ? i / C * groups : 0;
                    const float4 v = *(const float4 *)(from + row * STRIDE + x + i % C * PLANE);
                    float &sum = sums[i / C][i % C];
                    sum = weight.x > 0 ? rp_fma(v.x, weight.x, sum) : sum;
                    sum = weight.y > 0 ? rp_fma(v.y, weight.y, sum) : sum;
                    sum = weight.z > 0 ? rp_fma(v.z, weight.z, sum) : sum;
                    sum = weight.w > 0 ? rp_fma(v.w, weight.w, sum) : sum;
                }
            }
            RP_UNROLL
            for (int i = 0; i < ROWS_AT_ONCE * C; i++)
                if (is_own && has_row(i / C))
                    *lines.at(column, group + i / C * groups, i % C) = sums[i / C][i % C];
        });
        __syncthreads();
    }

    static RP_METHOD rp_pixels<N, C> sum_down(rp_planes lines, int column, const float *entry, int taps) {
        const float *line = lines.at(column, (int)*entry - lines.top);
        rp_pixels<N, C> run = {};
        _Pragma("unroll 2") for (int tap = 0; tap < taps; tap++, line += SPACING * lines.stride) {
            const float weight = entry[1 + tap];
            RP_UNROLL
            for (int c = 0; c < C; c++) {
                const float2 v = *(const float2 *)(line + c * LINES);
                run.at[0][c] = weight > 0 ? rp_fma(v.x, weight, run.at[0][c]) : run.at[0][c];
                run.at[1][c] = weight > 0 ? rp_fma(v.y, weight, run.at[1][c]) : run.at[1][c];
            }
        }
        return run;
    }

    /* Dividing by a power of two is multiplying by its inverse. */
    static RP_METHOD void divide(rp_pixels<N, C> *run, float divisor) {
        if (rp_mantissa(divisor) == 1) {
            const float inverse = rp_from_bits(2 * rp_bits(1.0f) - rp_bits(divisor));
            RP_UNROLL
            for (int i = 0; i < N * C; i++)
                run->at[i / C][i % C] *= inverse;
        } else {
            RP_UNROLL
            for (int i = 0; i < N * C; i++)
                run->at[i / C][i % C] /= divisor;
        }
    }

    static RP_METHOD void run(rp_entry &source, rp_entry &result, const rp_joined_region &region) {
        const rp_area_values *values = (const rp_area_values *)(result.values + Spec::offset);
        const int column_taps = values->column_taps, row_taps = values->row_taps;
        const int cells = rp_area_cells(column_taps, SPACING);
        tables *own = (tables *)rp_joined_store;
        _Pragma("unroll 1") for (int left = region.left; left < region.right; left += region.tile_width) {
            const int across = min(region.tile_width, region.right - left);
            const float *columns = rp_table_of(values) + left * (1 + column_taps);
            const int first_column = (int)__ldg(columns) & -RP_CELL_WIDTH;
            const int last_column =
                (int)__ldg(columns + (across - 1) * (1 + column_taps)) + (column_taps - 1) * SPACING;
            spread_weights(columns, column_taps, across, cells, own);
            _Pragma("unroll 1") for (int top = region.top; top < region.bottom; top += region.tile_height) {
                const int down = min(region.tile_height, region.bottom - top);
                const float *rows =
                    rp_table_of(values) + values->width * (1 + column_taps) + top * (1 + row_taps);
                const int first_row = (int)__ldg(rows) & -RP_CELL_HEIGHT;
                const int last_row =
                    (int)__ldg(rows + (down - 1) * (1 + row_taps)) + (row_taps - 1) * SPACING;
                static_assert(RP_AREA_ROW_FLOATS == RP_BLOCK_THREADS, "one for each thread");
                const float row_float = __ldg(rows + min(threadIdx.x, down * (1 + row_taps) - 1));
                const rp_planes box = {first_column,
                                       first_row,
                                       rp_in_cells(last_column - first_column + 1, RP_CELL_WIDTH),
                                       rp_in_cells(last_row - first_row + 1, RP_CELL_HEIGHT),
                                       PLANE,
                                       STRIDE,
                                       (float *)(own + 1)};
                const rp_planes lines = {
                    left, box.top, across, box.rows, LINES, rp_area_line_stride(across), box.at(0, 0, C)};
                Source::template fill<RP_USES_SPARE>(source, box, lines.data);
                own->rows[threadIdx.x] = row_float;
                sum_rows(box, own, column_taps, cells, lines);
                rp_each_cell((across + N - 1) / N, down, [&](int pair, int row, bool is_own) {
                    auto run = sum_down(lines, pair * N, own->rows + row * (1 + row_taps), row_taps);
                    divide(&run, values->divisor);
                    const unsigned y = top + row;
                    rp_finish<Tail>(result, {(unsigned)(left + pair * N), y, y % 2 == 1, is_own}, run);
                });
            }
        }
    }
};

#endif
