/* The row form of area.h's operation. */
#ifndef RP_KERNELS_PARTS_AREA_ROWS_H
#define RP_KERNELS_PARTS_AREA_ROWS_H

#include "kernels/parts/area.h"

#ifndef __CUDACC__
#include "kernels/engine/row_form.h"

RP_MATHS const float *rp_area_column(const rp_area_values *values, int x) {
    return rp_table_of(values) +
           (size_t)(x < values->width ? x : values->width - 1) * (1 + values->column_taps);
}

RP_MATHS const float *rp_area_row(const rp_area_values *values, int y) {
    return rp_table_of(values) + (size_t)values->width * (1 + values->column_taps) +
           (size_t)y * (1 + values->row_taps);
}

RP_MATHS rp_box rp_area_source(const rp_area_values *values, int mode, rp_box result) {
    return (rp_box){(int)*rp_area_column(values, result.left), (int)*rp_area_row(values, result.top),
                    (int)*rp_area_column(values, result.right - 1) + (values->column_taps - 1) * mode + 1,
                    (int)*rp_area_row(values, result.bottom - 1) + (values->row_taps - 1) * mode + 1};
}

enum { RP_KEPT_TAPS = 32, RP_ANY_SPAN = 0 };

/* What 32 columns of the result take from each source row. */
typedef struct rp_area_taps {
    rp_vf weights[RP_KEPT_TAPS][RP_BATCH_VECTORS];
    rp_vi offsets[RP_BATCH_VECTORS]; /* of each lane's first sample, from its vector's first */
    int lefts[RP_BATCH_VECTORS];
    int widest; /* of the offsets */
    int x;
} rp_area_taps;

RP_MATHS rp_vf rp_area_entries(const rp_area_values *values, int x, int place) {
    rp_vf found = rp_splat(0.0f);
    RP_EACH_LANE found[lane] = rp_area_column(values, x + lane)[place];
    return found;
}

RP_MATHS void rp_find_area_taps(const rp_area_values *values, int x, rp_area_taps *taps) {
    taps->x = x;
    taps->widest = 0;
    for (int k = 0; k < RP_BATCH_VECTORS; k++, x += RP_LANES) {
        rp_vi firsts = rp_unbias(rp_area_entries(values, x, 0) + RP_BIAS);
        taps->lefts[k] = firsts[0];
        taps->offsets[k] = firsts - firsts[0];
        RP_EACH_LANE taps->widest =
            taps->offsets[k][lane] > taps->widest ? taps->offsets[k][lane] : taps->widest;
        for (int i = 0; i < values->column_taps && i < RP_KEPT_TAPS; i++)
            taps->weights[i][k] = rp_area_entries(values, x, 1 + i);
    }
}

/* `span` is a constant: how many vectors the offsets reach over. Up to four, permuting each beats gathering.
 */
RP_MATHS rp_vf rp_area_samples(const float *first, rp_vi offsets, int span) {
    if (span == RP_ANY_SPAN)
        return rp_look_up(first, offsets);
    rp_vf v = rp_lookup_near(first, offsets);
    RP_UNROLL
    for (int start = RP_LANES; start < span * RP_LANES; start += RP_LANES)
        v = rp_select(offsets >= start, rp_lookup_near(first + start, offsets), v);
    return v;
}

RP_MATHS void rp_area_line(const rp_area_values *values, int spacing, const rp_area_taps *taps, int span,
                           int count, const float *row, rp_vf *to) {
    rp_vf line[RP_BATCH_VECTORS] = {{0}};
    for (int i = 0; i < count; i++, row += spacing) {
        RP_EACH_BATCH_VECTOR(k) {
            rp_vf weight = i < RP_KEPT_TAPS ? taps->weights[i][k]
                                            : rp_area_entries(values, taps->x + k * RP_LANES, 1 + i);
            rp_vf v = rp_area_samples(row + taps->lefts[k], taps->offsets[k], span);
            /* A sample without weight may be invalid. */
            line[k] = rp_fma(rp_from_bits(rp_bits(v) & (weight > 0.0f)), weight, line[k]);
        }
    }
    RP_EACH_BATCH_VECTOR(k) to[k] = line[k];
}

/* Where both sides have two taps and a vector reads from one, as when enlarging, the lines stay in registers.
 */
RP_MATHS void rp_area_between(const rp_area_values *values, int spacing, const rp_row_batch *batch,
                              const rp_area_taps *taps, int channel) {
    rp_vf upper[RP_BATCH_VECTORS] = {{0}}, lower[RP_BATCH_VECTORS] = {{0}};
    const float *entry = rp_area_row(values, batch->result.top), divisor = values->divisor;
    for (int y = batch->result.top, kept = -1 - spacing; y < batch->result.bottom; y++, entry += 3) {
        const int row = (int)entry[0];
        if (row != kept) {
            RP_EACH_BATCH_VECTOR(k) upper[k] = lower[k];
            if (row != kept + spacing)
                rp_area_line(values, spacing, taps, 1, 2,
                             (const float *)rp_batch_input(batch, 0, row, channel), upper);
            rp_area_line(values, spacing, taps, 1, 2,
                         (const float *)rp_batch_input(batch, 0, row + spacing, channel), lower);
            kept = row;
        }
        const float first = entry[1], second = entry[2];
        rp_vf *out = rp_batch_output(batch, taps->x, y, channel);
        RP_EACH_BATCH_VECTOR(k) {
            rp_vf sum = rp_fma(upper[k], first, 0.0f);
            sum = second > 0 ? rp_fma(lower[k], second, sum) : sum;
            out[k] = divisor == 1 ? sum : sum / divisor;
        }
    }
}

RP_MATHS void rp_area_columns(const rp_area_values *values, int spacing, const rp_row_batch *batch,
                              const rp_area_taps *taps, int span, int channel) {
    const int column_taps = values->column_taps, row_taps = values->row_taps;
    /* A row of the result shares up to two source rows with the one above. */
    rp_vf lines[2][RP_BATCH_VECTORS];
    RP_EACH_BATCH_VECTOR(k) lines[0][k] = lines[1][k] = rp_splat(0.0f);
    int kept[2] = {-1, -1};
    const float *entry = rp_area_row(values, batch->result.top);
    for (int y = batch->result.top; y < batch->result.bottom; y++, entry += 1 + row_taps) {
        rp_vf sums[RP_BATCH_VECTORS] = {{0}}, *out = rp_batch_output(batch, taps->x, y, channel);
        for (int j = 0, row = (int)entry[0]; j < row_taps && entry[1 + j] > 0; j++, row += spacing) {
            const float *samples = (const float *)rp_batch_input(batch, 0, row, channel);
            if (kept[row & 1] != row)
                rp_area_line(values, spacing, taps, span, column_taps, samples, lines[row & 1]);
            kept[row & 1] = row;
            RP_EACH_BATCH_VECTOR(k) sums[k] = rp_fma(lines[row & 1][k], entry[1 + j], sums[k]);
        }
        RP_EACH_BATCH_VECTOR(k) out[k] = values->divisor == 1 ? sums[k] : sums[k] / values->divisor;
    }
}

RP_MATHS void rp_area_rows(const rp_area_values *values, int mode, const rp_row_batch *batch) {
    for (int x = batch->result.left; x < batch->result.right; x += RP_BATCH_VECTORS * RP_LANES) {
        rp_area_taps taps;
        rp_find_area_taps(values, x, &taps);
        const int span = RP_LANES > 4 ? taps.widest / RP_LANES + 1 : INT32_MAX;
        for (int channel = 0; channel < batch->channels; channel++) {
            if (values->column_taps == 2 && values->row_taps == 2 && taps.widest < RP_LANES)
                rp_area_between(values, mode, batch, &taps, channel);
            else if (span <= 2)
                rp_area_columns(values, mode, batch, &taps, 2, channel);
            else if (span == 3)
                rp_area_columns(values, mode, batch, &taps, 3, channel);
            else if (span == 4)
                rp_area_columns(values, mode, batch, &taps, 4, channel);
            else
                rp_area_columns(values, mode, batch, &taps, RP_ANY_SPAN, channel);
        }
    }
}
#endif

#endif
