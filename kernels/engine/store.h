/* How results leave a pass, on either back end. */
#ifndef RP_KERNELS_STORE_H
#define RP_KERNELS_STORE_H

#include "kernels/engine/maths.h"
#include "kernels/engine/pass.h"

/* The scaled sample plus RP_ROUNDER. With one float as the scale, a tie such as half of white is missed. */
RP_MATHS rp_vf rp_round(rp_store_values values, int mode, rp_vf v) {
    if (mode == RP_MARK_VALID)
        return rp_select(rp_is_valid(v), RP_ROUNDER + 255, RP_ROUNDER);
    if (mode == RP_SCALE_EXACTLY)
        return rp_fma(v, values.scale, v * values.scale_rest) + RP_ROUNDER;
    return mode == RP_SCALE_ONCE ? rp_fma(v, values.scale, RP_ROUNDER) : v + RP_ROUNDER;
}

/* Processors differ in the NaN that they make and in which zero is the lesser, so floats are stored thus. */
RP_MATHS rp_vf rp_canonical(rp_vf v) {
    return rp_select(rp_is_valid(v), v + 0.0f, rp_invalid());
}

#endif
