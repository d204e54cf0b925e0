/* Sums and medians of an array of vectors, with invalid samples ignored. */
#ifndef RP_KERNELS_PARTS_ORDER_H
#define RP_KERNELS_PARTS_ORDER_H

#include "kernels/engine/stage.h"

#ifndef __CUDACC__
#include "kernels/parts/networks.h"
#endif

/* Rounds of halving that bring `count` down to 1. */
RP_MATHS int rp_halvings(int count) {
    int rounds = 0;
    RP_UNROLL
    for (int bit = 0; bit < 10; bit++)
        rounds += count > 1 << bit;
    return rounds;
}

/* Batcher's merge exchange. Its comparisons do not depend on the samples, so it suits vectors and registers.
 */
RP_MATHS void rp_sort(rp_vf *v, int count) {
#ifndef __CUDACC__
    /* The CPU's compiler does not unroll the loops below. */
    if (count == 8) {
        rp_sort_8(v);
        return;
    }
#endif
    int rounds = rp_halvings(count);
    RP_UNROLL_CAMERAS
    for (int round = rounds - 1; round >= 0; round--) {
        RP_UNROLL_CAMERAS
        for (int merge = rounds; merge > round; merge--) {
            int bit = 1 << round, first = merge == rounds;
            int gap = first ? bit : (1 << merge) - bit, side = first ? 0 : bit;
            RP_UNROLL_CAMERAS
            for (int i = 0; i < count; i++) {
                if ((i & bit) == side && i + gap < count) {
                    rp_vf low = rp_min(v[i], v[i + gap]);
                    v[i + gap] = rp_max(v[i], v[i + gap]);
                    v[i] = low;
                }
            }
        }
    }
}

/* Replaces the invalid samples with `neutral`, and counts the others. */
RP_MATHS rp_vf rp_replace_invalid(rp_vf *v, int count, rp_vf neutral) {
    rp_vf valid = rp_splat(0.0f);
    RP_UNROLL_CAMERAS
    for (int i = 0; i < count; i++) {
        valid = valid + rp_select(rp_is_valid(v[i]), 1.0f, 0.0f);
        v[i] = rp_select(rp_is_valid(v[i]), v[i], neutral);
    }
    return valid;
}

/* In pairs, which keeps a thousand cameras' sum within a millionth. */
RP_MATHS rp_vf rp_sum(rp_vf *v, int count) {
    int rounds = rp_halvings(count);
    RP_UNROLL_CAMERAS
    for (int round = 0; round < rounds; round++) {
        RP_UNROLL_CAMERAS
        for (int i = 0; i + (1 << round) < count; i += 2 << round)
            v[i] = v[i] + v[i + (1 << round)];
    }
    return v[0];
}

RP_MATHS rp_vf rp_median_of(rp_vf *v, int count) {
    if (count == 1)
        return v[0];
    rp_vf total = v[0], padding = rp_infinity();
    RP_UNROLL_CAMERAS
    for (int i = 1; i < count; i++)
        total = total + v[i];
    /* Invalid samples go to either end in turn, which leaves the median of the others in the middle. */
    if (rp_any(rp_is_invalid(total))) {
        RP_UNROLL_CAMERAS
        for (int i = 0; i < count; i++) {
            rp_vm valid = rp_is_valid(v[i]);
            v[i] = rp_select(valid, v[i], padding);
            padding = rp_select(valid, padding, -padding);
        }
    }
    rp_sort(v, count);
    rp_vf lower = v[count / 2 - 1], upper = v[count / 2], between = rp_fma(lower, 0.5f, 0.5f * upper);
    rp_vm balanced = padding > 0.0f;
    return count % 2 ? rp_select(balanced, upper, between) : rp_select(balanced, between, lower);
}

#endif
