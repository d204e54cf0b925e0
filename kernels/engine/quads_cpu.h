/* Gathers for the CPU. A lane's neighbouring samples cost one load, where each by itself would cost one. */
#ifndef RP_KERNELS_ENGINE_QUADS_CPU_H
#define RP_KERNELS_ENGINE_QUADS_CPU_H

#include "kernels/engine/maths.h"

enum { RP_QUAD_BYTES = 16 };

typedef uint32_t rp_offset __attribute__((may_alias));

/* The 16 bytes at each lane's offset, as four words. The offsets are read from memory, which costs less than
 * taking each out of a register. */
RP_MATHS void rp_gather_quads(const char *base, const volatile rp_offset *offsets, rp_vi words[4]) {
    typedef int32_t quad __attribute__((vector_size(RP_QUAD_BYTES), aligned(1), may_alias));
#define RP_QUAD(lane) (*(const quad *)(base + offsets[lane]))
#if RP_LANES == 16
#define RP_IN_EACH(a, b, c, d)                                                                               \
    a, b, c, d, 4 + (a), 4 + (b), 4 + (c), 4 + (d), 8 + (a), 8 + (b), 8 + (c), 8 + (d), 12 + (a), 12 + (b),  \
        12 + (c), 12 + (d)
#define RP_PAIR(lane) _mm256_set_m128i((__m128i)RP_QUAD((lane) + 4), (__m128i)RP_QUAD(lane))
#define RP_QUADS(lane)                                                                                       \
    (rp_vi) _mm512_inserti64x4(_mm512_castsi256_si512(RP_PAIR(lane)), RP_PAIR((lane) + 8), 1)
#elif RP_LANES == 8
#define RP_IN_EACH(a, b, c, d) a, b, c, d, 4 + (a), 4 + (b), 4 + (c), 4 + (d)
#define RP_QUADS(lane) (rp_vi) _mm256_set_m128i((__m128i)RP_QUAD((lane) + 4), (__m128i)RP_QUAD(lane))
#else
#define RP_IN_EACH(a, b, c, d) a, b, c, d
#define RP_QUADS(lane) (rp_vi) RP_QUAD(lane)
#endif
#ifdef __clang__
#define RP_MIX(first, second, ...) __builtin_shufflevector(first, second, RP_IN_EACH(__VA_ARGS__))
#else
#define RP_MIX(first, second, ...) __builtin_shuffle(first, second, (rp_vi){RP_IN_EACH(__VA_ARGS__)})
#endif
    enum { B = RP_LANES };
    const rp_vi a = RP_QUADS(0), b = RP_QUADS(1), c = RP_QUADS(2), d = RP_QUADS(3);
    const rp_vi low[2] = {RP_MIX(a, b, 0, B, 1, B + 1), RP_MIX(c, d, 0, B, 1, B + 1)};
    const rp_vi high[2] = {RP_MIX(a, b, 2, B + 2, 3, B + 3), RP_MIX(c, d, 2, B + 2, 3, B + 3)};
    words[0] = RP_MIX(low[0], low[1], 0, 1, B, B + 1);
    words[1] = RP_MIX(low[0], low[1], 2, 3, B + 2, B + 3);
    words[2] = RP_MIX(high[0], high[1], 0, 1, B, B + 1);
    words[3] = RP_MIX(high[0], high[1], 2, 3, B + 2, B + 3);
}

#endif
