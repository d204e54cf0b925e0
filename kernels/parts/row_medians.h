/* Medians of 3x3 and 5x5 valid samples, for several windows below each other. Each row's samples are sorted
 * once for all the windows that hold it, and two windows share the merging of their common rows. */
#ifndef RP_KERNELS_PARTS_ROW_MEDIANS_H
#define RP_KERNELS_PARTS_ROW_MEDIANS_H

#include "kernels/parts/networks.h"

/* The GPU keeps all rows in registers. */
#ifdef __CUDACC__
#define RP_OVER_WINDOWS RP_UNROLL
#else
#define RP_OVER_WINDOWS
#endif

/* Returns their sum, which is invalid if any of them is. */
RP_MATHS rp_vf rp_sort_row(rp_vf *v, int side) {
    rp_vf sum = v[0];
    RP_UNROLL
    for (int i = 1; i < side; i++)
        sum = sum + v[i];
    side == 3 ? rp_sort_3(v) : rp_sort_5(v);
    return sum;
}

/* Of three sorted rows. */
RP_MATHS rp_vf rp_median_of_9(const rp_vf *a, const rp_vf *b, const rp_vf *c) {
    rp_vf middles[3] = {a[1], b[1], c[1]};
    rp_sort_3(middles);
    rp_vf last[3] = {rp_max(rp_max(a[0], b[0]), c[0]), middles[1], rp_min(rp_min(a[2], b[2]), c[2])};
    rp_sort_3(last);
    return last[1];
}

/* Of 20 sorted samples and 5 more: the 13th is the least of the greatest of any 13 from their fronts. */
RP_MATHS rp_vf rp_median_of_25(const rp_vf *twenty, const rp_vf *five) {
    rp_vf median = twenty[12];
    RP_UNROLL
    for (int i = 0; i < 5; i++)
        median = rp_min(median, rp_max(five[i], twenty[11 - i]));
    return median;
}

/* `rows` are sorted, and there are `count` + 2 of them. */
RP_MATHS void rp_medians_3(rp_vf (*rows)[5], int count, rp_vf *medians) {
    RP_OVER_WINDOWS
    for (int y = 0; y < count; y++)
        medians[y] = rp_median_of_9(rows[y], rows[y + 1], rows[y + 2]);
}

/* The same with `count` + 4 rows, where `count` is even. */
RP_MATHS void rp_medians_5(rp_vf (*rows)[5], int count, rp_vf *medians) {
    rp_vf upper[10], lower[10], common[20];
    rp_merge_5(rows[1], rows[2], 1, upper);
    RP_OVER_WINDOWS
    for (int y = 0; y < count; y += 2) {
        rp_merge_5(rows[y + 3], rows[y + 4], 1, lower);
        rp_merge_10(upper, lower, 1, common);
        medians[y] = rp_median_of_25(common, rows[y]);
        medians[y + 1] = rp_median_of_25(common, rows[y + 5]);
        RP_UNROLL
        for (int i = 0; i < 10; i++)
            upper[i] = lower[i];
    }
}

#endif
