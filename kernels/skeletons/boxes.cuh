/* The joined kernel for parts/area.h: sums along the rows first, and then down those, in the same order. */
#ifndef RP_KERNELS_BOXES_CUH
#define RP_KERNELS_BOXES_CUH

#include "kernels/parts/area_values.h"
#include "kernels/skeletons/planes.cuh"

template <class Source, class Tail, class Spec> struct rp_box_reader {
    static constexpr int C = Spec::in, SPACING = Spec::mode, ROWS_AT_ONCE = 4;
    static constexpr int PLANE = rp_plane_stride(RP_AREA_COLUMNS) * RP_AREA_ROWS;

    /* A thread's rows share their weights. */
    static RP_METHOD void sum_rows(rp_planes box, const float *entries, int taps, rp_planes lines) {
        const int groups = (box.rows + ROWS_AT_ONCE - 1) / ROWS_AT_ONCE;
        rp_each_cell(lines.columns, groups, [&](int column, int group, bool) {
            const float *entry = entries + column * (1 + taps), *from[ROWS_AT_ONCE];
            float sums[ROWS_AT_ONCE][C] = {};
            auto row = [&](int i) { return min(group + i * groups, box.rows - 1); };
            RP_UNROLL
            for (int i = 0; i < ROWS_AT_ONCE; i++)
                from[i] = box.at((int)__ldg(entry) - box.left, row(i));
            _Pragma("unroll 2") for (int tap = 0; tap < taps; tap++) {
                float weight = __ldg(entry + 1 + tap);
                RP_UNROLL
                for (int i = 0; weight > 0 && i < ROWS_AT_ONCE * C; i++)
                    sums[i / C][i % C] =
                        rp_fma(from[i / C][i % C * PLANE + tap * SPACING], weight, sums[i / C][i % C]);
            }
            RP_UNROLL
            for (int i = 0; i < ROWS_AT_ONCE * C; i++)
                if (group + i / C * groups < box.rows)
                    *lines.at(column, row(i / C), i % C) = sums[i / C][i % C];
        });
        __syncthreads();
    }

    static RP_METHOD void run(rp_entry &source, rp_entry &result, const rp_joined_region &region) {
        const rp_area_values *own = (const rp_area_values *)(result.values + Spec::offset);
        rp_each_tile(region, [&](int left, int top) {
            const int across = min(region.tile_width, region.right - left),
                      down = min(region.tile_height, region.bottom - top);
            const int column_floats = 1 + own->column_taps, row_floats = 1 + own->row_taps;
            const float *columns = rp_table_of(own) + left * column_floats;
            const float *rows = rp_table_of(own) + own->width * column_floats + top * row_floats;
            rp_planes box = {(int)__ldg(columns) & -RP_CELL_WIDTH, (int)__ldg(rows) & -RP_CELL_HEIGHT};
            int last_column =
                (int)__ldg(columns + (across - 1) * column_floats) + (own->column_taps - 1) * SPACING;
            int last_row = (int)__ldg(rows + (down - 1) * row_floats) + (own->row_taps - 1) * SPACING;
            box = {box.left,
                   box.top,
                   (last_column - box.left + RP_CELL_WIDTH) & -RP_CELL_WIDTH,
                   (last_row - box.top + RP_CELL_HEIGHT) & -RP_CELL_HEIGHT,
                   PLANE,
                   rp_plane_stride(RP_AREA_COLUMNS)};
            const rp_planes lines = {left,   box.top,        across, box.rows, RP_AREA_LINE_FLOATS,
                                     across, box.at(0, 0, C)};
            Source::fill(source, box, lines.data);
            sum_rows(box, columns, own->column_taps, lines);

            rp_each_cell(across, down, [&](int column, int row, bool is_own) {
                const float *entry = rows + row * row_floats,
                            *line = lines.at(column, (int)__ldg(entry) - box.top);
                rp_pixels<1, C> pixel = {};
                _Pragma("unroll 2") for (int tap = 0; tap < own->row_taps; tap++, line += SPACING * across) {
                    float weight = __ldg(entry + 1 + tap);
                    RP_UNROLL
                    for (int c = 0; weight > 0 && c < C; c++)
                        pixel.at[0][c] = rp_fma(line[c * RP_AREA_LINE_FLOATS], weight, pixel.at[0][c]);
                }
                RP_UNROLL
                for (int c = 0; own->divisor != 1 && c < C; c++)
                    pixel.at[0][c] /= own->divisor;
                unsigned y = top + row;
                rp_finish<Tail>(result, {(unsigned)(left + column), y, y % 2 == 1, is_own}, pixel);
            });
        });
    }
};

#endif
