/* A block's prefix sum over an array. */
#ifndef RP_KERNELS_CODECS_JPEG_SUMS_H
#define RP_KERNELS_CODECS_JPEG_SUMS_H

#include "kernels/engine/codec_kernel.h"

/* Gives each of `to` the sum of the numbers before it, which lie `step` apart. They may be the same. */
RP_MATHS void rp_jpeg_sum_before(const unsigned *numbers, unsigned step, unsigned count, unsigned *to) {
    const unsigned share = (count + RP_THREADS - 1) / RP_THREADS;
    const unsigned first = RP_THREAD * share, end = rp_least(first + share, count);
    unsigned sum = 0;
    for (unsigned i = first; i < end; i++)
        sum += numbers[(rp_u64)i * step];
    sum = (unsigned)rp_block_prefix_sum(sum);
    for (unsigned i = first; i < end; i++) {
        unsigned own = numbers[(rp_u64)i * step];
        to[i] = sum;
        sum += own;
    }
}

#endif
