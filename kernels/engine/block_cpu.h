/* frame_kernel.h for the CPU: a block has one thread. */
#ifndef RP_KERNELS_BLOCK_CPU_H
#define RP_KERNELS_BLOCK_CPU_H

#include <string.h>

#define RP_THREAD 0u
#define RP_THREADS 1u
#define RP_SHARED
#define RP_ZEROED                                                                                            \
    { 0 }
#define rp_block_sync() ((void)0)
#define rp_block_sum(own) ((rp_u64)(own))
#define rp_block_max(own) (own)
#define rp_block_prefix_sum(own) ((void)(own), (rp_u64)0)
#define rp_block_count(counter) (++*(counter))
#define rp_atomic_add(word, more) __atomic_fetch_add(word, more, __ATOMIC_RELAXED)
#define rp_atomic_read(word) __atomic_load_n(word, __ATOMIC_RELAXED)
#define rp_count_bits __builtin_popcount
#define rp_lowest_bit __builtin_ctz
#define rp_highest_bit(word) (31 - __builtin_clz(word))

RP_MATHS bool rp_atomic_replace(unsigned *word, unsigned expected, unsigned wanted) {
    return __atomic_compare_exchange_n(word, &expected, wanted, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

RP_MATHS void rp_atomic_max(unsigned *word, unsigned to) {
    for (unsigned seen = rp_atomic_read(word); seen < to && !rp_atomic_replace(word, seen, to);)
        seen = rp_atomic_read(word);
}

RP_MATHS void rp_atomic_min(unsigned *word, unsigned to) {
    for (unsigned seen = rp_atomic_read(word); seen > to && !rp_atomic_replace(word, seen, to);)
        seen = rp_atomic_read(word);
}

#define RP_REINTERPRET(From, To, value)                                                                      \
    ((union {                                                                                                \
         From from;                                                                                          \
         To to;                                                                                              \
     }){value}                                                                                               \
         .to)
#define rp_bits_of(v) RP_REINTERPRET(float, unsigned, v)
#define rp_float_of(bits) RP_REINTERPRET(unsigned, float, bits)
#define rp_double_of(bits) RP_REINTERPRET(rp_u64, double, bits)

/* Unrolled first, a loop would no longer be vectorised. */
#define RP_OVER_RUNS _Pragma("GCC unroll 1")

RP_MATHS void rp_load_pairs(const char *from, unsigned words[4]) {
    memcpy(words, from, 4 * sizeof *words);
}

RP_MATHS void rp_store_pairs(char *to, const unsigned words[4]) {
    memcpy(to, words, 4 * sizeof *words);
}

RP_MATHS void rp_load_run(const char *row, int type, unsigned index, float run[RP_RUN]) {
    typedef unsigned short counts __attribute__((vector_size(2 * RP_RUN), aligned(2), may_alias));
    typedef int wholes __attribute__((vector_size(4 * RP_RUN)));
    typedef float floats __attribute__((vector_size(4 * RP_RUN), aligned(4), may_alias));
    if (type == RP_F32)
        *(floats *)run = ((const floats *)row)[index];
    else
        *(floats *)run =
            __builtin_convertvector(__builtin_convertvector(((const counts *)row)[index], wholes), floats);
}

RP_MATHS void rp_pair_extremes(const unsigned *words, int count, unsigned least[2], unsigned greatest[2]) {
    for (int half = 0; half < 2; half++) {
        int low = 0xffff, high = 0;
        RP_OVER_RUNS
        for (int i = 0; i < count; i++) {
            int own = (int)(words[i] >> 16 * half & 0xffff);
            low = own < low ? own : low;
            high = own > high ? own : high;
        }
        least[half] = low;
        greatest[half] = high;
    }
}

#endif
