/* Vectors of unsigned bytes, for the CPU. */
#ifndef RP_KERNELS_BYTES_CPU_H
#define RP_KERNELS_BYTES_CPU_H

#include "kernels/engine/maths.h"

#ifdef __AVX2__
enum { RP_BYTES = 32 };
#else
enum { RP_BYTES = 16 };
#endif

typedef uint8_t rp_bytes_vector __attribute__((vector_size(RP_BYTES), aligned(1), may_alias));

#define RP_BYTES_AT(address) (*(rp_bytes_vector *)(address))

RP_MATHS rp_bytes_vector rp_bytes_min(rp_bytes_vector a, rp_bytes_vector b) {
#if defined(__AVX2__)
    return (rp_bytes_vector)_mm256_min_epu8((__m256i)a, (__m256i)b);
#elif defined(__SSE2__)
    return (rp_bytes_vector)_mm_min_epu8((__m128i)a, (__m128i)b);
#elif defined(RP_USE_NEON)
    return vminq_u8(a, b);
#else
    rp_bytes_vector is_less = (rp_bytes_vector)(a < b);
    return (a & is_less) | (b & ~is_less);
#endif
}

/* The least, in every place. */
RP_MATHS rp_bytes_vector rp_spread_min(rp_bytes_vector v) {
#if defined(__AVX2__)
    __m128i half = _mm_min_epu8(_mm256_castsi256_si128((__m256i)v), _mm256_extracti128_si256((__m256i)v, 1));
    return (rp_bytes_vector)_mm256_broadcastb_epi8(
        _mm_minpos_epu16(_mm_min_epu8(half, _mm_srli_epi16(half, 8))));
#else
    uint8_t least = UINT8_MAX;
    _Pragma("GCC unroll 1") for (int i = 0; i < RP_BYTES; i++) least = v[i] < least ? v[i] : least;
    return least + (rp_bytes_vector){0};
#endif
}

/* How many bits are set in each byte, which is below 16. */
RP_MATHS rp_bytes_vector rp_nibble_bits(rp_bytes_vector v) {
#if defined(__AVX2__)
    __m128i counts = _mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4);
    return (rp_bytes_vector)_mm256_shuffle_epi8(_mm256_broadcastsi128_si256(counts), (__m256i)v);
#elif defined(RP_USE_NEON)
    return vcntq_u8(v);
#else
    v -= v >> 1 & 5;
    return (v & 3) + (v >> 2);
#endif
}

#endif
