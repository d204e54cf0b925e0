/* Malvar's demosaic and a shrinking by area in one launch, so that no RGB image of the sensor's size is
 * stored. A thread takes a run of source columns down the rows of one result row, and sums their colours in
 * registers. The sums along the rows follow, from shared memory. parts/area.h sums in the other order, so the
 * last bit of a float may differ from its result. */
#ifndef RP_KERNELS_PARTS_SHRINK_MOSAIC_H
#define RP_KERNELS_PARTS_SHRINK_MOSAIC_H

#include "kernels/demosaic.h"
#include "kernels/engine/frame_kernel.h"
#include "kernels/parts/area.h"
#include "kernels/parts/shrink_tiles.h"

typedef rp_area_values rp_shrink_mosaic_values;

enum {
    RP_SHRINK_RUN = RP_LANES == 1 ? (int)RP_RUN : (int)RP_SHRINK_ALIGNMENT,
    RP_SHRINK_LINE = RP_SHRINK_RUN + 4, /* with its neighbours */
    RP_SHRINK_PITCH = RP_SHRINK_SPAN + RP_SHRINK_SPAN / 32,
};

/* A gap after every 32 columns spreads the runs over the GPU's memory banks. */
RP_MATHS int rp_sum_index(int column) {
    return column + (column >> 5);
}

/* As rp_mirror, up to two pixels outside. Further out it only stays in the frame. */
RP_MATHS unsigned rp_reflect(int position, int size) {
    int inside = position < size ? position : 2 * (size - 1) - position;
    return rp_least(inside < 0 ? -inside : inside, size - 1);
}

RP_MATHS const char *rp_mosaic_row(const rp_frame_tile *at, int y) {
    return at->frame + (rp_u64)rp_reflect(y, at->info.height) * at->info.pitch;
}

RP_MATHS void rp_load_line(const rp_frame_tile *at, int type, int x, int y, float line[RP_SHRINK_LINE]) {
    const char *row = rp_mosaic_row(at, y);
    int width = at->info.width;
    RP_UNROLL
    for (int i = 0; i < RP_SHRINK_RUN; i += RP_RUN)
        rp_load_run(row, type, (unsigned)(x + i) / RP_RUN, line + 2 + i);
    RP_UNROLL
    for (int i = 0; i < 2; i++) {
        line[i] = rp_sample_at(row, type, rp_reflect(x - 2 + i, width));
        line[RP_SHRINK_RUN + 2 + i] = rp_sample_at(row, type, rp_reflect(x + RP_SHRINK_RUN + i, width));
    }
    if (x + RP_SHRINK_RUN <= width)
        return;
    /* The run has read into the padding, of which two columns are needed. */
    RP_UNROLL
    for (int i = 3; i < RP_SHRINK_RUN + 2; i++) {
        int beyond = x + i - 2 - width;
        line[i] = beyond == 0 ? line[i - 2] : beyond == 1 && i > 3 ? line[i - 4] : line[i];
    }
}

RP_MATHS void rp_ask_early(const char *address) {
#ifdef __CUDACC__
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#else
    __builtin_prefetch(address);
#endif
}

/* Adds the middle line's colours, as those of an RGGB mosaic. */
RP_MATHS void rp_add_line(float lines[5][RP_SHRINK_LINE], bool odd_row, float weight,
                          rp_vf sums[3][RP_SHRINK_RUN / RP_LANES]) {
    RP_UNROLL
    for (int i = 0; i < RP_SHRINK_RUN / RP_LANES; i++) {
        rp_vi parity = rp_splat_index(0);
        RP_EACH_LANE RP_LANE(parity) = (i * RP_LANES + lane) % 2;
        rp_window window = RP_ZEROED;
        window.odd_row = odd_row;
        window.odd_column = parity == 1;
        window.even_column = parity == 0;
        RP_UNROLL
        for (int row = 0; row < 5; row++)
            window.rows[RP_MAX_RADIUS - 2 + row] = &lines[row][2 + i * RP_LANES];
        rp_vf rgb[3];
        rp_demosaic(0, 0, window, rgb);
        RP_UNROLL
        for (int channel = 0; channel < 3; channel++)
            sums[channel][i] = rp_fma(rgb[channel], weight, sums[channel][i]);
    }
}

/* `entry` is the result row's in the table. `to` is where the run's red sums go. */
RP_MATHS void rp_sum_down(const rp_frame_tile *at, int type, int x, const float *entry, int taps, float *to) {
    /* Every pattern is RGGB from one of its rows on, with red and blue exchanged or not. */
    int pattern = at->info.bayer - RP_BAYER_RGGB, top = (int)entry[0];
    int exchanged = pattern & RP_RED_IN_ODD_COLUMNS, first_row = exchanged ^ (pattern >> 1);
    float lines[5][RP_SHRINK_LINE];
    rp_vf sums[3][RP_SHRINK_RUN / RP_LANES] = RP_ZEROED;
    for (int j = 0; j < taps; j++)
        rp_ask_early(rp_mosaic_row(at, top + j + 2) + (rp_u64)x * RP_TYPE_SIZE(type));
    RP_UNROLL
    for (int row = 1; row < 5; row++)
        rp_load_line(at, type, x, top + row - 3, lines[row]);
    for (int j = 0; j < taps && entry[1 + j] > 0; j++) {
        RP_UNROLL
        for (int row = 0; row < 4; row++) {
            RP_OVER_RUNS
            for (int i = 0; i < RP_SHRINK_LINE; i++)
                lines[row][i] = lines[row + 1][i];
        }
        rp_load_line(at, type, x, top + j + 2, lines[4]);
        if ((top + j + first_row) % 2)
            rp_add_line(lines, true, entry[1 + j], sums);
        else
            rp_add_line(lines, false, entry[1 + j], sums);
    }
    RP_UNROLL
    for (int channel = 0; channel < 3; channel++) {
        float *plane = to + (rp_u64)(exchanged ? 2 - channel : channel) * RP_SHRINK_PITCH;
        RP_UNROLL
        for (int i = 0; i < RP_SHRINK_RUN / RP_LANES; i++)
            ((rp_unaligned_vf *)plane)[i] = sums[channel][i];
    }
}

/* `entry` is the result column's in the table, and `left` the source column of the first sum. */
RP_MATHS void rp_sum_along(const rp_shrink_mosaic_values *values, const float *entry, int left,
                           const float *sums, float *pixel) {
    float rgb[3] = RP_ZEROED;
    int first = (int)entry[0] - left;
    for (int i = 0; i < values->column_taps && entry[1 + i] > 0; i++) {
        RP_UNROLL
        for (int channel = 0; channel < 3; channel++)
            rgb[channel] += entry[1 + i] * sums[channel * RP_SHRINK_PITCH + rp_sum_index(first + i)];
    }
    RP_UNROLL
    for (int channel = 0; channel < 3; channel++)
        pixel[channel] = rgb[channel] / values->divisor;
}

RP_MATHS void rp_shrink_mosaic(const rp_shrink_mosaic_values *values, const rp_frame_tile *at) {
    enum { RUNS = RP_SHRINK_SPAN / RP_SHRINK_RUN };
    RP_SHARED float sums[RP_SHRINK_ROWS][3 * RP_SHRINK_PITCH];
    const rp_frame_info *out = &at->pass->out[0].info[at->camera];
    unsigned width = values->width, across = rp_shrink_tiles_across(at->info.width, values->width);
    unsigned first = at->tile % across * width / across;
    unsigned count = (at->tile % across + 1) * width / across - first;
    unsigned top = at->tile / across * RP_SHRINK_ROWS, rows = rp_least(RP_SHRINK_ROWS, out->height - top);
    rp_u64 column_step = 1 + values->column_taps, row_step = 1 + values->row_taps;
    const float *columns = rp_table_of(values) + first * column_step;
    const float *row_entries = rp_table_of(values) + width * column_step + top * row_step;
    int left = (int)columns[0] & -RP_SHRINK_ALIGNMENT;
    int end = (int)rp_least((int)columns[(count - 1) * column_step] + values->column_taps, at->info.width);

    RP_BLOCK_FOR(i, rows * RUNS) {
        int column = (int)(i % RUNS) * RP_SHRINK_RUN;
        const float *entry = row_entries + i / RUNS * row_step;
        float *to = sums[i / RUNS] + rp_sum_index(column);
        if (left + column >= end)
            continue;
        if (at->info.type == RP_F32)
            rp_sum_down(at, RP_F32, left + column, entry, values->row_taps, to);
        else
            rp_sum_down(at, RP_U16, left + column, entry, values->row_taps, to);
    }
    rp_block_sync();
    char *frame = (char *)at->pass->out[0].frames[at->camera];
    RP_BLOCK_FOR(i, rows * count) {
        rp_u64 row = i / count, column = i % count;
        rp_sum_along(values, columns + column * column_step, left, sums[row],
                     (float *)(frame + (top + row) * out->pitch) + 3 * (first + column));
    }
}

#endif
