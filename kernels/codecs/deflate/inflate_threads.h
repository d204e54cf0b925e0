/* What inflating and unfiltering need of a block's threads, beyond frame_kernel.h.
 *
 *   RP_EACH_THREAD(i, count)       RP_BLOCK_FOR, for a count of at most the threads. It is no loop on the GPU
 *   RP_OWNED(threads), RP_OWN(i)   the size of an array with an entry for each turn of that, and turn i's
 *                                  index. On the GPU it is a thread's register
 *   RP_UNROLL_BY(n)                before a loop whose full unrolling would only lengthen the compilation
 *   rp_block_any(own)              a barrier, which tells whether any thread's `own` was true
 *   rp_lane_bits(own)              in a block of one warp, whose thread i sets at most bit i: all the bits
 *   rp_bits_at(low, high, shift)   32 bits of two words, from bit `shift % 32` on
 *   rp_load_words                  as rp_load_pairs, for memory that the kernel also writes
 */
#ifndef RP_KERNELS_INFLATE_THREADS_H
#define RP_KERNELS_INFLATE_THREADS_H

#include "kernels/engine/codec_kernel.h"

#ifdef __CUDACC__

#define RP_EACH_THREAD(i, count) if (const unsigned i = RP_THREAD; i < (count))
#define RP_OWNED(threads) 1
#define RP_OWN(i) 0
#define RP_PRAGMA(words) _Pragma(#words)
#define RP_UNROLL_BY(n) RP_PRAGMA(unroll n)
#define RP_ALIGNED_16 __align__(16)
#define rp_block_any __syncthreads_or
#define rp_lane_bits(own) __ballot_sync(RP_WHOLE_WARP, (own) != 0)
#define rp_bits_at __funnelshift_r
#define rp_bits_reversed __brev

RP_MATHS void rp_load_words(const void *from, unsigned words[4]) {
    uint4 got = *(const uint4 *)from;
    words[0] = got.x, words[1] = got.y, words[2] = got.z, words[3] = got.w;
}

#else

#define RP_EACH_THREAD RP_BLOCK_FOR
#define RP_OWNED(threads) (threads)
#define RP_OWN(i) (i)
#define RP_UNROLL_BY(n)
#define RP_ALIGNED_16 _Alignas(16)
#define rp_block_any(own) (own)
#define rp_lane_bits(own) (own)
#define rp_load_words(from, words) rp_load_pairs((const char *)(from), words)

RP_MATHS unsigned rp_bits_at(unsigned low, unsigned high, unsigned shift) {
    return (unsigned)(((rp_u64)high << 32 | low) >> shift % 32);
}

RP_MATHS unsigned rp_bits_reversed(unsigned word) {
    word = __builtin_bswap32(word);
    word = (word & 0x0f0f0f0f) << 4 | (word >> 4 & 0x0f0f0f0f);
    word = (word & 0x33333333) << 2 | (word >> 2 & 0x33333333);
    return (word & 0x55555555) << 1 | (word >> 1 & 0x55555555);
}

#endif

RP_MATHS void rp_doubt_job(const rp_codec_job *job) {
    rp_atomic_max(&job->verdict->doubts, 1u);
}

/* The same for all of a block's threads, even while another block doubts. */
RP_MATHS bool rp_is_job_doubted(const rp_codec_job *job) {
    return rp_block_any(RP_THREAD == 0 && rp_atomic_read(&job->verdict->doubts));
}

/* Of eight 16-bit numbers in four words. */
RP_MATHS unsigned rp_half_word(const unsigned *words, unsigned index) {
    return words[index / 2] >> index % 2 * 16 & 0xffff;
}

#endif
