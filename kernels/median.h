#ifndef RP_KERNELS_MEDIAN_H
#define RP_KERNELS_MEDIAN_H

#include "kernels/parts/order.h"
#include "kernels/parts/row_medians.h"

/* The mode is the window's side, with this bit on a mosaic. */
enum { RP_MEDIAN_BY_SITE = 8 };

typedef void rp_median_values;

RP_MATHS rp_vf rp_window_median(rp_window window, int channel, int radius, int spacing) {
    rp_vf v[25];
    int side = 2 * radius + 1;
    RP_UNROLL
    for (int i = 0; i < side * side; i++)
        v[i] = rp_channel_tap(window, (i % side - radius) * spacing, (i / side - radius) * spacing, channel);
    return rp_median_of(v, side * side);
}

RP_MATHS rp_vf rp_median(const rp_median_values *values, int mode, rp_window window, int channel) {
    int spacing = mode & RP_MEDIAN_BY_SITE ? 2 : 1;
    rp_vf centre = rp_channel_tap(window, 0, 0, channel);
    rp_vf median = (mode & ~RP_MEDIAN_BY_SITE) == 3 ? rp_window_median(window, channel, 1, spacing)
                                                    : rp_window_median(window, channel, 2, spacing);
    return rp_select(rp_is_valid(centre), median, centre);
}

#ifdef __CUDACC__
template <int COUNT>
RP_MATHS void rp_median_tile(const rp_median_values *values, int mode, const float *first, int stride,
                             float (&out)[COUNT]) {
    const int side = mode & ~RP_MEDIAN_BY_SITE, spacing = mode & RP_MEDIAN_BY_SITE ? 2 : 1;
    float rows[COUNT + 4][5], total = 0;
    RP_UNROLL
    for (int y = 0; y < COUNT + side - 1; y++) {
        RP_UNROLL
        for (int x = 0; x < side; x++)
            rows[y][x] = first[((y - side / 2) * stride + x - side / 2) * spacing];
        total += rp_sort_row(rows[y], side);
    }
    side == 3 ? rp_medians_3(rows, COUNT, out) : rp_medians_5(rows, COUNT, out);
    _Pragma("unroll 1") for (int y = 0; rp_is_invalid(total) && y < COUNT; y++) {
        rp_window window = {};
        RP_UNROLL
        for (int dy = -RP_MAX_RADIUS; dy <= RP_MAX_RADIUS; dy++)
            window.rows[RP_MAX_RADIUS + dy] = first + (y * spacing + dy) * stride;
        float median = rp_median(values, mode, window, 0);
        RP_UNROLL
        for (int i = 0; i < COUNT; i++)
            out[i] = i == y ? median : out[i];
    }
}
#else
#include "kernels/engine/row_form.h"

RP_MATHS rp_box rp_median_source(const rp_median_values *values, int mode, rp_box result) {
    int reach = (mode & ~RP_MEDIAN_BY_SITE) / 2 * (mode & RP_MEDIAN_BY_SITE ? 2 : 1);
    return rp_widened(result, reach, reach);
}

/* One vector's width of the batch's rows from `top` on, which lie `spacing` apart. False, and nothing is
 * done, if a window has an invalid sample. */
RP_MATHS bool rp_median_column(const rp_row_batch *batch, int x, int top, int channel, int side,
                               int spacing) {
    const int count = (batch->result.bottom - top + spacing - 1) / spacing, even_count = count + count % 2;
    rp_vf rows[RP_BATCH_ROWS + 4][5], medians[RP_BATCH_ROWS], total = rp_splat(0.0f);
    for (int y = 0; y < even_count + side - 1; y++) {
        int row = top + ((y < count + side - 1 ? y : 0) - side / 2) * spacing;
        rp_vf v[5];
        RP_UNROLL
        for (int i = 0; i < side; i++)
            v[i] = *rp_batch_input(batch, x + (i - side / 2) * spacing, row, channel);
        total = total + rp_sort_row(v, side);
        RP_UNROLL
        for (int i = 0; i < side; i++)
            rows[y][i] = v[i];
    }
    if (rp_any(rp_is_invalid(total)))
        return false;
    side == 3 ? rp_medians_3(rows, even_count, medians) : rp_medians_5(rows, even_count, medians);
    for (int y = 0; y < count; y++)
        *rp_batch_output(batch, x, top + y * spacing, channel) = medians[y];
    return true;
}

RP_MATHS void rp_median_rows(const rp_median_values *values, int mode, const rp_row_batch *batch) {
    const int side = mode & ~RP_MEDIAN_BY_SITE, spacing = mode & RP_MEDIAN_BY_SITE ? 2 : 1;
    const rp_box all = batch->result;
    for (int channel = 0; channel < batch->channels; channel++) {
        for (int top = all.top; top < all.top + spacing && top < all.bottom; top++) {
            for (int x = all.left; x < all.right; x += RP_LANES) {
                if (side == 3 ? rp_median_column(batch, x, top, channel, 3, spacing)
                              : rp_median_column(batch, x, top, channel, 5, spacing))
                    continue;
                for (int y = top; y < all.bottom; y += spacing)
                    *rp_batch_output(batch, x, y, channel) =
                        rp_median(values, mode, rp_batch_window(batch, x, y, side / 2 * spacing), channel);
            }
        }
    }
}
#endif

#ifdef RP_HOST_HALF
static int set_up_median(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    int radius = 1 + rp_option(setup, "value")->choice, spacing = rp_site_spacing(&phase->layout);
    phase->radius = radius * spacing;
    phase->operations = radius == 1 ? 16 : 60; /* minima and maxima, where all rows are shared */
    phase->mode = (2 * radius + 1) | (spacing > 1 ? RP_MEDIAN_BY_SITE : 0);
    return RP_OK;
}

static const rp_stage rp_median_stage = {
    .group = RP_GROUP_NEIGHBOURS,
    .summary = "The median of the valid samples in a square window; on a mosaic, of each colour site's own.",
    .details = "An invalid centre stays invalid.",
    .options = {{"value", "3|5", "the window's side", .choices = "3|5"}},
    .set_up = set_up_median,
};
#endif

#endif
