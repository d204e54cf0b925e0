#ifndef RP_KERNELS_MEDIAN_H
#define RP_KERNELS_MEDIAN_H

#include "kernels/parts/order.h"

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

#ifndef __CUDACC__
#include "kernels/engine/row_form.h"
#include "kernels/parts/row_medians.h"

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
        rp_vf v[5], sum = rp_splat(0.0f);
        RP_UNROLL
        for (int i = 0; i < side; i++) {
            v[i] = *rp_batch_input(batch, x + (i - side / 2) * spacing, row, channel);
            sum = i ? sum + v[i] : v[i];
        }
        total = total + sum;
        side == 3 ? rp_sort_3(v) : rp_sort_5(v);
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
