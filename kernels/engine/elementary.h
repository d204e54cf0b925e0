/* Elementary functions that give the same bits on every processor, which libm's and CUDA's do not. Each
 * reduces its argument until a short Taylor series is as good as a float. NaN gives NaN, and nothing
 * depends on the sign of a zero. */
#ifndef RP_KERNELS_ELEMENTARY_H
#define RP_KERNELS_ELEMENTARY_H

#include "kernels/engine/maths.h"

#define RP_PI 3.14159265358979323846
#define RP_LN2 0.69314718055994530942
#define RP_LN10 2.30258509299404568402

/* high + low, for twice a float's digits. */
typedef struct rp_wide {
    rp_vf high, low;
} rp_wide;

/* A double constant as two floats. */
#define RP_HIGH_LOW(constant) (float)(constant), (float)((constant) - (float)(constant))

RP_MATHS rp_vf rp_sqrt(rp_vf v) {
#if defined(__CUDACC__)
    return __fsqrt_rn(v);
#elif defined(RP_X86)
    return RP_X86(sqrt_ps)(v);
#elif defined(RP_USE_NEON)
    return vsqrtq_f32(v);
#else
    return (rp_vf){sqrtf(v[0]), sqrtf(v[1]), sqrtf(v[2]), sqrtf(v[3])};
#endif
}

/* Ties go to even. From 2^23 on, every float is whole. */
RP_MATHS rp_vf rp_nearest_whole(rp_vf v) {
    rp_vf shift = rp_select(v < 0.0f, -RP_BIAS, RP_BIAS);
    return rp_select(rp_abs(v) < RP_BIAS, (v + shift) - shift, v);
}

/* c0 + c1 t + c2 t^2 + rest t^3 */
RP_MATHS rp_vf rp_series(rp_vf t, float c0, float c1, float c2, rp_vf rest) {
    return rp_fma(rp_fma(rp_fma(rest, t, c2), t, c1), t, c0);
}

RP_MATHS rp_wide rp_wide_product(rp_vf a, rp_vf b_high, rp_vf b_low) {
    rp_vf high = a * b_high;
    rp_wide product = {high, rp_fma(a, b_low, rp_fma(a, b_high, -high))};
    return product;
}

RP_MATHS rp_wide rp_times_constant(rp_vf a, float high, float low) {
    return rp_wide_product(a, rp_splat(high), rp_splat(low));
}

/* Exact, if `large` is zero or at least as large as `small`. */
RP_MATHS rp_wide rp_wide_sum(rp_vf large, rp_vf small) {
    rp_vf high = large + small;
    rp_wide sum = {high, (large - high) + small};
    return sum;
}

RP_MATHS rp_vf rp_wide_exp2(rp_wide power) {
    rp_vf rounded = rp_clamp(power.high, -160.0f, 160.0f) + RP_ROUNDER;
    rp_vf rest = (power.high - (rounded - RP_ROUNDER)) + power.low;
    rp_vf t = rp_select(rp_abs(power.high) > 160.0f, 0.0f, rest) * (float)RP_LN2;
    rp_vf tail = rp_series(t, 1.0f / 6, 1.0f / 24, 1.0f / 120, rp_fma(t, 1.0f / 5040, 1.0f / 720));
    /* Scaling in two halves overflows and underflows as the exact result would. */
    rp_vi exponents = rp_bits(rounded) - rp_bits(rp_splat(RP_ROUNDER)) + 2 * 127, half = exponents >> 1;
    return rp_series(t, 1.0f, 1.0f, 0.5f, tail) * rp_from_bits(half << 23) *
           rp_from_bits((exponents - half) << 23);
}

/* For v that is finite and above zero; good to a few parts in 10^9. */
RP_MATHS rp_wide rp_wide_log2(rp_vf v) {
    /* v = m * 2^exponent, with m between the square roots of 1/2 and 2. */
    rp_vm tiny = v < 1e-30f;
    rp_vf normal = rp_abs(rp_select(tiny, v * 16777216.0f, v)), m = rp_mantissa(normal);
    rp_vf exponent = rp_from_bits(rp_bits(rp_splat(RP_ROUNDER)) + (rp_bits(normal) >> 23)) -
                     rp_select(tiny, RP_ROUNDER + 127 + 24, RP_ROUNDER + 127);
    rp_vm upper = m > 1.41421356f;
    exponent = rp_select(upper, exponent + 1.0f, exponent);
    m = rp_select(upper, m * 0.5f, m);

    /* ln m = 2 atanh s. What the division rounds away joins the series' tail. */
    rp_vf u = m - 1.0f, s = u / (m + 1.0f), t = s * s;
    rp_vf lost = rp_fma(-s, u, u - (s + s)) * rp_fma(s, -0.5f, 0.5f);
    rp_vf series = rp_series(t, 1.0f / 3, 1.0f / 5, 1.0f / 7, rp_fma(t, 1.0f / 11, 1.0f / 9));
    rp_wide head = rp_times_constant(s, RP_HIGH_LOW(2 / RP_LN2));
    rp_vf tail = rp_fma(rp_fma(s * t, series, lost), (float)(2 / RP_LN2), head.low);
    rp_wide sum = rp_wide_sum(exponent, head.high);
    return rp_wide_sum(sum.high, sum.low + tail);
}

/* log2 v times a constant; NaN for zero or less. */
RP_MATHS rp_vf rp_logarithm(rp_vf v, float scale_high, float scale_low) {
    rp_wide binary = rp_wide_log2(v);
    rp_vf scaled = rp_fma(binary.high, scale_high, rp_fma(binary.high, scale_low, binary.low * scale_high));
    return rp_select(v > 0.0f, rp_select(v < rp_infinity(), scaled, v), rp_invalid());
}

RP_MATHS rp_vf rp_power(rp_vf base, rp_vf exponent) {
    rp_vf size = rp_abs(base), half = exponent * 0.5f;
    rp_wide binary = rp_wide_log2(size);
    rp_vf high = rp_select(size == 0.0f, -rp_infinity(), rp_select(size < rp_infinity(), binary.high, size));
    rp_vf power = rp_wide_exp2(rp_wide_product(exponent, high, binary.low));
    /* These would multiply zero by infinity. */
    rp_vm one = ((exponent == 0.0f) & rp_is_valid(base)) | ((size == 1.0f) & rp_is_valid(exponent));
    power = rp_select(one, 1.0f, power);

    rp_vm negative = base < 0.0f;
    rp_vm undefined =
        (negative & (rp_nearest_whole(exponent) != exponent)) | ((base == 0.0f) & (exponent < 0.0f));
    power = rp_select(negative & (rp_nearest_whole(half) != half), -power, power);
    return rp_select(undefined, rp_invalid(), power);
}

/* angle - count * pi/2, with pi/2 in three parts. */
RP_MATHS rp_vf rp_less_quarter_turns(rp_vf angle, rp_vf count) {
    return rp_fma(count, 1.71512451e-15f, rp_fma(count, 4.37113883e-8f, rp_fma(count, -1.57079637f, angle)));
}

typedef struct rp_direction {
    rp_vf cosine, sine;
} rp_direction;

/* For angles below 4e6. */
RP_MATHS rp_direction rp_direction_of_small(rp_vf angle) {
    rp_vf quarters = rp_fma(angle, (float)(2 / RP_PI), RP_ROUNDER);
    rp_vf r = rp_less_quarter_turns(angle, quarters - RP_ROUNDER), t = r * r;
    rp_vf sine = rp_fma(r * t, rp_series(t, -1.0f / 6, 1.0f / 120, -1.0f / 5040, rp_splat(1.0f / 362880)), r);
    rp_vf cosine = rp_series(t, 1.0f, -0.5f, 1.0f / 24,
                             rp_fma(rp_fma(t, -1.0f / 3628800, 1.0f / 40320), t, -1.0f / 720));

    rp_vm odd = (rp_bits(quarters) & 1) != 0;
    rp_vf sign = rp_select((rp_bits(quarters) & 2) != 0, -1.0f, 1.0f);
    rp_direction direction = {sign * rp_select(odd, -sine, cosine), sign * rp_select(odd, cosine, sine)};
    return direction;
}

/* NaN from 10^12 on, where neighbouring floats are thousands of turns apart. */
RP_MATHS rp_direction rp_direction_of(rp_vf angle) {
    /* Large angles lose whole turns first, so that RP_ROUNDER can count the quarters. */
    rp_vf turns = rp_nearest_whole(angle * (float)(0.5 / RP_PI));
    rp_vf smaller =
        rp_select(rp_abs(angle) < 1e12f, rp_less_quarter_turns(angle, turns * 4.0f), rp_invalid());
    return rp_direction_of_small(rp_select(rp_abs(angle) < 4e6f, angle, smaller));
}

/* From -pi to pi; 0 at the origin. */
RP_MATHS rp_vf rp_angle_of(rp_vf y, rp_vf x) {
    rp_vf rise = rp_abs(y), run = rp_abs(x);
    rp_vm steep = rise > run;
    rp_vf slope = rp_select(rise == run, rp_select(run == 0.0f, 0.0f, 1.0f),
                            rp_select(steep, run, rise) / rp_select(steep, rise, run));
    /* Past tan(pi/8), measure from the diagonal. */
    rp_vm diagonal = slope > 0.41421356f;
    rp_vf s = rp_select(diagonal, (slope - 1.0f) / (slope + 1.0f), slope), t = s * s;
    rp_vf tail = rp_series(t, 1.0f / 9, -1.0f / 11, 1.0f / 13, rp_splat(-1.0f / 15));
    rp_vf angle = rp_fma(s * t, rp_series(t, -1.0f / 3, 1.0f / 5, -1.0f / 7, tail), s);

    angle = rp_select(diagonal, angle + (float)(RP_PI / 4), angle);
    angle = rp_select(steep, (float)(RP_PI / 2) - angle, angle);
    angle = rp_select(x < 0.0f, (float)RP_PI - angle, angle);
    return rp_select(y < 0.0f, -angle, angle);
}

#endif
