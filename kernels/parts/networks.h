/* Sorting networks for fixed counts of valid samples. Written out, they stay in the CPU's registers. */
#ifndef RP_KERNELS_PARTS_NETWORKS_H
#define RP_KERNELS_PARTS_NETWORKS_H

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
RP_DEFINE_MERGE(4, 2, 2)
RP_DEFINE_MERGE(5, 3, 2)
RP_DEFINE_MERGE(10, 5, 5)

RP_MATHS void rp_sort_8(rp_vf *v) {
    rp_vf fours[8];
    rp_order(v, v + 1), rp_order(v + 2, v + 3), rp_order(v + 4, v + 5), rp_order(v + 6, v + 7);
    rp_merge_2(v, v + 2, 1, fours);
    rp_merge_2(v + 4, v + 6, 1, fours + 4);
    rp_merge_4(fours, fours + 4, 1, v);
}

#endif
