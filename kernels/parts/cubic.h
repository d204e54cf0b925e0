/* Catmull-Rom interpolation, which blurs stars less than the warps' bilinear sampling does. */
#ifndef RP_KERNELS_PARTS_CUBIC_H
#define RP_KERNELS_PARTS_CUBIC_H

#include "kernels/engine/stage.h"

/* At `t` from v[1] towards v[2]. It is linear beside an invalid sample, and exact at 0. */
RP_MATHS rp_vf rp_cubic(const rp_vf v[4], rp_vf t) {
    rp_vf step = v[2] - v[1], before = v[1] - v[0] - step, after = v[3] - v[2] - step;
    rp_vf bend = 0.5f * (1.0f - t) * rp_fma(t, -after - before, before);
    return rp_select(t == 0.0f, v[1], rp_fma(t, step + rp_select(rp_is_valid(bend), bend, 0.0f), v[1]));
}

/* Samples that lie `spacing` apart along an axis, from `first` on. */
typedef struct rp_cubic_taps {
    rp_vi at[4];
    rp_vf share;
} rp_cubic_taps;

RP_MATHS rp_cubic_taps rp_find_cubic_taps(rp_vf position, rp_vi first, int spacing, int size) {
    rp_vf last = rp_to_float((size - 1 - first) >> (spacing - 1));
    rp_vf own =
        rp_at_least(rp_min((position - rp_to_float(first)) * (spacing == 2 ? 0.5f : 1.0f), last), 0.0f);
    rp_vf whole = rp_floor_biased(own) - RP_BIAS;
    rp_cubic_taps taps;
    taps.share = own - whole;
    RP_UNROLL
    for (int i = 0; i < 4; i++)
        taps.at[i] =
            rp_unbias(rp_at_least(rp_min(whole + (float)(i - 1), last), 0.0f) + RP_BIAS) * spacing + first;
    return taps;
}

/* Whether a vector's taps lie side by side in the same rows, as most do unless the frame is turned. */
RP_MATHS bool rp_taps_form_runs(const rp_cubic_taps *columns, const rp_cubic_taps *rows) {
#ifdef __CUDACC__
    return false;
#else
    rp_vi in_order = columns->at[0];
    RP_EACH_LANE in_order[lane] = columns->at[0][0] + lane;
    return !rp_any((columns->at[0] != in_order) | (columns->at[3] != in_order + 3) |
                   (rows->at[1] != rows->at[1][0]));
#endif
}

/* The position must be inside. With a spacing of 2 only the mosaic's site at (odd_x, odd_y) is read. The
 * result stays above the least sample, so that stars get no dark rings, and passes `white` only if some
 * sample does. */
RP_MATHS rp_vf rp_sample_cubic(rp_picture in, rp_vf x, rp_vf y, rp_vi odd_x, rp_vi odd_y, int spacing,
                               int channel, float white) {
    rp_cubic_taps columns = rp_find_cubic_taps(x, odd_x, spacing, in.width),
                  rows = rp_find_cubic_taps(y, odd_y, spacing, in.height);
    bool are_runs = spacing == 1 && rp_taps_form_runs(&columns, &rows);
    rp_vf by_row[4], low = rp_infinity(), high = rp_splat(white);
    RP_UNROLL
    for (int j = 0; j < 4; j++) {
        rp_vf v[4];
        RP_UNROLL
        for (int i = 0; i < 4; i++) {
            v[i] = are_runs ? rp_fetch_run(in, columns.at[i], RP_FIRST_LANE(rows.at[j]), channel)
                            : rp_read(in, rp_locate(in, columns.at[i], rows.at[j]), 0, channel);
            /* Both back ends keep the second if the first is invalid. */
            low = rp_min(v[i], low);
            high = rp_max(v[i], high);
        }
        by_row[j] = rp_cubic(v, columns.share);
    }
    rp_vf v = rp_cubic(by_row, rows.share);
    return rp_select(v < low, low, rp_select(v > high, high, v));
}

#endif
