#ifndef RP_KERNELS_MATH_H
#define RP_KERNELS_MATH_H

#include "kernels/levels.h"

typedef void rp_math_values;

#ifdef __CUDACC__
RP_MATHS rp_vf rp_math(const rp_math_values *values, int mode, rp_vf *v, rp_vf *spare, int count) {
    return rp_formula(mode, v);
}
#endif

#ifdef RP_HOST_HALF
static int set_up_math(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    const rp_argument *range = rp_option(setup, "range");
    if (setup->phase_number == 1) {
        phase->operation = RP_OP_levels;
        return rp_set_up_stretch(phase, range->numbers[0], range->numbers[1], phase->layout.white, error);
    }
    phase->more = range->text;
    rp_bound_by_white(&phase->layout);
    if (!range->text) {
        phase->layout.white = 1;
        phase->layout.type = RP_F32;
        phase->layout.has_holes = false;
        phase->layout.is_picture = phase->layout.is_srgb = false;
    }
    return RP_OK;
}

static const rp_stage rp_math_stage = {
    .group = RP_GROUP_ACROSS,
    .summary = "Merges the cameras that an expression names, as in `({nir}-{red})/({nir}+{red})`. White is "
               "the largest of theirs, or 1 without a range.",
    .details = "Without a range the default depth is f32. For operators and functions, see expressions.md.",
    .options = {{"value", "\"EXPR\"", "with each camera written as {NAME}", .text = RP_TEXT_EXPRESSION},
                {"range", "LO,HI", "the values that become 0 and white", .optional = true,
                 RP_ANY_NUMBERS(RP_LIST_OF(2))}},
    .set_up = set_up_math,
};
#endif

#endif
