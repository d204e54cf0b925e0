/* Applies --shift to a frame that a decoder has just written. */
#ifndef RP_KERNELS_CODECS_SAMPLES_SHIFT_H
#define RP_KERNELS_CODECS_SAMPLES_SHIFT_H

#include "kernels/engine/codec_kernel.h"

#define RP_SHIFT_KERNELS(KERNEL) KERNEL(shift_pairs, 256)

enum { RP_SHIFTED_PAIRS = 4096 }; /* of a block */

typedef struct rp_shifting {
    unsigned pairs; /* of samples, with the rows' padding */
    unsigned bits;
} rp_shifting;

RP_MATHS void rp_shift_pairs(const rp_codec_job *job, unsigned block) {
    const rp_shifting frame = *(const rp_shifting *)job->packet;
    const unsigned first = block * RP_SHIFTED_PAIRS, kept = (0xffffu >> frame.bits) * 0x10001u;
    unsigned *pairs = (unsigned *)job->pixels + first;
    RP_BLOCK_FOR(i, rp_least(frame.pairs - first, RP_SHIFTED_PAIRS)) {
        pairs[i] = pairs[i] >> frame.bits & kept;
    }
}

#endif
