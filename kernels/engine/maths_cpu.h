/* maths.h for the CPU: vectors as wide as the instruction set that the file is compiled for. */
#ifndef RP_KERNELS_MATHS_CPU_H
#define RP_KERNELS_MATHS_CPU_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#if defined(__AVX512F__)
#define RP_LANES 16
#define RP_X86(name) _mm512_##name
#elif defined(__AVX2__)
#define RP_LANES 8
#define RP_X86(name) _mm256_##name
#elif defined(__SSE2__)
#define RP_LANES 4
#define RP_X86(name) _mm_##name
#else
#define RP_LANES 4
#endif

#if defined(__AVX2__)
#include <immintrin.h>
#elif defined(__SSE2__)
#include <emmintrin.h>
#elif defined(RP_USE_NEON)
#include <arm_neon.h>
#endif

#define RP_MATHS static inline __attribute__((always_inline, unused))
#define RP_UNROLL _Pragma("GCC unroll 16")
#define RP_UNROLL_CAMERAS

typedef float rp_vf __attribute__((vector_size(4 * RP_LANES)));
typedef int32_t rp_vi __attribute__((vector_size(4 * RP_LANES)));
typedef rp_vi rp_vm;
typedef rp_vf rp_unaligned_vf __attribute__((aligned(4)));

#define rp_splat(x) ((x) - (rp_vf){0})
#define rp_fma(a, b, c) rp_fma_vectors(rp_splat(a), rp_splat(b), rp_splat(c))
#define rp_select(mask, a, b) rp_select_vectors(mask, rp_splat(a), rp_splat(b))

#define rp_to_float(index) __builtin_convertvector(index, rp_vf)
#define rp_one_where(mask) ((mask)&1)

#define RP_EACH_LANE for (int lane = 0; lane < RP_LANES; lane++)
#define RP_LANE(v) (v)[lane]
#define RP_FIRST_LANE(v) (v)[0]

RP_MATHS rp_vi rp_bits(rp_vf v) {
    return (rp_vi)v;
}

RP_MATHS rp_vf rp_from_bits(rp_vi bits) {
    return (rp_vf)bits;
}

RP_MATHS rp_vf rp_select_vectors(rp_vm mask, rp_vf a, rp_vf b) {
#if RP_LANES == 8
    return _mm256_blendv_ps(b, a, rp_from_bits(mask));
#else
    return rp_from_bits((mask & rp_bits(a)) | (~mask & rp_bits(b)));
#endif
}

RP_MATHS rp_vf rp_if_at_most(rp_vf v, float limit, rp_vf a, rp_vf b) {
#if defined(__AVX512F__)
    return _mm512_mask_blend_ps(_mm512_cmp_ps_mask(v, rp_splat(limit), _CMP_LE_OQ), b, a);
#else
    return rp_select(v <= limit, a, b);
#endif
}

RP_MATHS bool rp_any(rp_vm mask) {
#if defined(__AVX512F__)
    return _mm512_test_epi32_mask((__m512i)mask, (__m512i)mask);
#elif defined(RP_X86)
    return RP_X86(movemask_ps)(rp_from_bits(mask));
#else
    return mask[0] | mask[1] | mask[2] | mask[3];
#endif
}

RP_MATHS rp_vm rp_odd_lanes(void) {
    _Alignas(64) static const int32_t odd[16] = {0, -1, 0, -1, 0, -1, 0, -1, 0, -1, 0, -1, 0, -1, 0, -1};
    return *(const rp_vm *)odd;
}

RP_MATHS rp_vf rp_fma_vectors(rp_vf a, rp_vf b, rp_vf c) {
#if defined(__FMA__) && defined(__AVX2__)
    return RP_X86(fmadd_ps)(a, b, c);
#elif defined(RP_USE_NEON)
    return vfmaq_f32(c, a, b);
#else
    /* Without the instruction: the product is exact in a double, and a sum that is rounded to odd there
     * rounds to the same float as the exact one. */
    typedef double doubles __attribute__((vector_size(8 * RP_LANES)));
    typedef int64_t longs __attribute__((vector_size(8 * RP_LANES)));
    doubles product = __builtin_convertvector(a, doubles) * __builtin_convertvector(b, doubles);
    doubles addend = __builtin_convertvector(c, doubles), sum = product + addend, part = sum - product;
    doubles lost = (product - (sum - part)) + (addend - part);
    longs inexact = (lost < 0) | (lost > 0), rounded_away = inexact & ((lost < 0) ^ (sum < 0));
    return __builtin_convertvector((doubles)(((longs)sum + rounded_away) | (inexact & 1)), rp_vf);
#endif
}

/* As on x86, both give b if either is NaN; the functions below rely on it. */
RP_MATHS rp_vf rp_min(rp_vf a, rp_vf b) {
#ifdef RP_X86
    return RP_X86(min_ps)(a, b);
#else
    return rp_select(a < b, a, b);
#endif
}

RP_MATHS rp_vf rp_max(rp_vf a, rp_vf b) {
#ifdef RP_X86
    return RP_X86(max_ps)(a, b);
#else
    return rp_select(a > b, a, b);
#endif
}

RP_MATHS rp_vf rp_at_most(rp_vf v, float limit) {
    return rp_min(rp_splat(limit), v);
}

RP_MATHS rp_vf rp_at_least(rp_vf v, float limit) {
    return rp_max(rp_splat(limit), v);
}

RP_MATHS rp_vf rp_clamp(rp_vf v, float low, float high) {
    return rp_min(rp_max(v, rp_splat(low)), rp_splat(high));
}

RP_MATHS rp_vf rp_clamp_unit(rp_vf v) {
    return rp_clamp(v, 0.0f, 1.0f);
}

RP_MATHS rp_vf rp_abs(rp_vf v) {
    return rp_from_bits(rp_bits(v) & 0x7fffffff);
}

RP_MATHS rp_vf rp_floor_biased(rp_vf v) {
    return rp_to_float(__builtin_convertvector(v, rp_vi)) + RP_BIAS;
}

RP_MATHS rp_vf rp_mantissa(rp_vf v) {
    return rp_from_bits((rp_bits(v) & 0x007fffff) | 0x3f800000);
}

RP_MATHS rp_vf rp_reciprocal(rp_vf v) {
#if defined(__AVX512F__)
    /* Two Newton steps take a quarter of a division's time. They round correctly in this range, except just
     * below a power of two, where they end one bit short. */
    rp_vf estimate = _mm512_rcp14_ps(v);
    estimate = rp_fma(estimate, rp_fma(-v, estimate, 1.0f), estimate);
    const __m512i bits = (__m512i)rp_fma(estimate, rp_fma(-v, estimate, 1.0f), estimate);
    const __mmask16 is_short =
        _mm512_testn_epi32_mask((__m512i)(rp_bits(v) + 1), _mm512_set1_epi32(0x007fffff));
    return (rp_vf)_mm512_mask_or_epi32(bits, is_short, bits, _mm512_set1_epi32(1));
#else
    return 1.0f / v;
#endif
}

/* For indices below RP_LANES. */
RP_MATHS rp_vf rp_lookup_near(const float *table, rp_vi index) {
#if defined(__AVX512F__)
    return _mm512_permutexvar_ps((__m512i)index, _mm512_loadu_ps(table));
#elif defined(__AVX2__)
    return _mm256_permutevar8x32_ps(_mm256_loadu_ps(table), (__m256i)index);
#else
    return (rp_vf){table[index[0]], table[index[1]], table[index[2]], table[index[3]]};
#endif
}

RP_MATHS rp_vf rp_lookup16(const float *table, rp_vi index) {
#if defined(__AVX512F__)
    return _mm512_permutexvar_ps((__m512i)index, _mm512_loadu_ps(table));
#elif defined(__AVX2__)
    return _mm256_blendv_ps(_mm256_permutevar8x32_ps(_mm256_loadu_ps(table), (__m256i)index),
                            _mm256_permutevar8x32_ps(_mm256_loadu_ps(table + 8), (__m256i)index),
                            (__m256)_mm256_slli_epi32((__m256i)index, 28));
#else
    index &= 15;
    return (rp_vf){table[index[0]], table[index[1]], table[index[2]], table[index[3]]};
#endif
}

#endif
