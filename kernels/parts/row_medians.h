/* Medians of 3x3 and 5x5 valid samples, for several windows below each other. Each row's samples are sorted
 * once for all the windows that hold it, and two windows share the merging of their common rows. */
#ifndef RP_KERNELS_PARTS_ROW_MEDIANS_H
#define RP_KERNELS_PARTS_ROW_MEDIANS_H

#include "kernels/engine/stage.h"

RP_MATHS void rp_order(rp_vf *low, rp_vf *high) {
    rp_vf least = rp_min(*low, *high);
    *high = rp_max(*low, *high);
    *low = least;
}

RP_MATHS void rp_sort_3(rp_vf *v) {
    rp_order(v, v + 1), rp_order(v + 1, v + 2), rp_order(v, v + 1);
}

RP_MATHS void rp_sort_5(rp_vf *v) {
    rp_order(v, v + 1), rp_sort_3(v + 2);
    rp_order(v, v + 3), rp_order(v, v + 2), rp_order(v + 1, v + 4), rp_order(v + 1, v + 3);
    rp_order(v + 1, v + 2);
}

/* Batcher's odd-even merge of two sorted lists of `count` samples, which lie `step` apart. The compiler drops
 * the comparisons whose results nobody reads. */
RP_MATHS void rp_merge_1(const rp_vf *a, const rp_vf *b, int step, rp_vf *out) {
    out[0] = rp_min(*a, *b), out[1] = rp_max(*a, *b);
}

#define RP_DEFINE_MERGE(count, evens, odds)                                                                  \
    RP_MATHS void rp_merge_##count(const rp_vf *a, const rp_vf *b, int step, rp_vf *out) {                   \
        rp_vf even[2 * (evens)], odd[2 * (odds)];                                                            \
        rp_merge_##evens(a, b, 2 * step, even);                                                              \
        rp_merge_##odds(a + step, b + step, 2 * step, odd);                                                  \
        out[0] = even[0];                                                                                    \
        RP_UNROLL                                                                                            \
        for (int i = 1; i < (count); i++)                                                                    \
            rp_merge_1(&even[i], &odd[i - 1], 0, &out[2 * i - 1]);                                           \
        out[2 * (count)-1] = (count) % 2 ? even[2 * (evens)-1] : odd[2 * (odds)-1];                          \
    }
RP_DEFINE_MERGE(2, 1, 1)
RP_DEFINE_MERGE(3, 2, 1)
RP_DEFINE_MERGE(5, 3, 2)
RP_DEFINE_MERGE(10, 5, 5)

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
    for (int y = 0; y < count; y++)
        medians[y] = rp_median_of_9(rows[y], rows[y + 1], rows[y + 2]);
}

/* The same with `count` + 4 rows, where `count` is even. */
RP_MATHS void rp_medians_5(rp_vf (*rows)[5], int count, rp_vf *medians) {
    rp_vf upper[10], lower[10], common[20];
    rp_merge_5(rows[1], rows[2], 1, upper);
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
