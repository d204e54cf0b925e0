/* The arithmetic that stages are written in. An rp_vf is one float on the GPU and a vector of neighbouring
 * pixels on the CPU; + - * / and comparisons work on both, and every operation here rounds alike on both.
 *
 *   rp_splat(x)                  a float, or an rp_vf, as an rp_vf
 *   rp_fma(a, b, c)              a * b + c, rounded once
 *   rp_select(mask, a, b)        a where the mask holds, else b
 *   rp_if_at_most(v, limit, a, b)  rp_select(v <= limit, a, b), in fewer instructions
 *   rp_any(mask)                 true if the mask holds here, and perhaps if it holds nearby
 *   rp_min, rp_max               for values that are not NaN
 *   rp_at_most, rp_at_least      (v, limit); NaN stays NaN
 *   rp_clamp(v, low, high)       NaN becomes low
 *   rp_clamp_unit(v)             rp_clamp(v, 0, 1)
 *   rp_abs(v)
 *   rp_mantissa(v)               v scaled by a power of two into 1..2, without its sign
 *   rp_reciprocal(v)             1 / v, for sizes from 1e-30 to 1e30
 *   rp_bits, rp_from_bits        between rp_vf and rp_vi
 *   rp_floor_biased(v)           floor(v) + RP_BIAS, for v from 0 to RP_BIAS; rp_unbias gives it as an rp_vi
 *   rp_to_float(index), rp_splat_index(int), rp_one_where(mask)
 *   RP_EACH_LANE, RP_LANE(v)     a statement for each of a vector's pixels, and that pixel of v
 *   rp_look_up(table, index)     table[index]
 *   rp_lookup16(table, index)    table[index & 15]; not under a condition that depends on the samples
 */
#ifndef RP_KERNELS_MATHS_H
#define RP_KERNELS_MATHS_H

/* From here on floats are whole, and count up by one in their low bits. */
#define RP_BIAS 8388608.0f
/* Adding this rounds a number below 2^22 to a whole one, ties to even, which the sum's low bits then hold. */
#define RP_ROUNDER 12582912.0f

#ifdef __CUDACC__
#include "kernels/engine/maths_gpu.cuh"
#else
#include "kernels/engine/maths_cpu.h"
#endif

RP_MATHS rp_vf rp_invalid(void) {
    return rp_from_bits(rp_bits(rp_splat(0.0f)) | 0x7fc00000);
}

RP_MATHS rp_vf rp_infinity(void) {
    return rp_from_bits(rp_bits(rp_splat(0.0f)) | 0x7f800000);
}

RP_MATHS rp_vi rp_unbias(rp_vf biased) {
    return rp_bits(biased) & 0x007fffff;
}

RP_MATHS rp_vi rp_splat_index(int index) {
    return rp_bits(rp_splat(0.0f)) + index;
}

RP_MATHS rp_vf rp_look_up(const float *table, rp_vi index) {
    rp_vf found = rp_splat(0.0f);
    RP_EACH_LANE RP_LANE(found) = table[RP_LANE(index)];
    return found;
}

RP_MATHS rp_vm rp_is_valid(rp_vf v) {
    return v == rp_splat(v);
}

RP_MATHS rp_vm rp_is_invalid(rp_vf v) {
    return v != rp_splat(v);
}

#endif
