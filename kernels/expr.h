#ifndef RP_KERNELS_EXPR_H
#define RP_KERNELS_EXPR_H

#include "kernels/engine/stage.h"

enum { RP_EXPR_V, RP_EXPR_X, RP_EXPR_Y, RP_EXPR_CAMERA, RP_EXPR_WHITE, RP_EXPR_INPUTS };
#define RP_EXPR_NAMES "v", "x", "y", "cam", "white"

typedef struct rp_expr_values {
    float camera, white;
} rp_expr_values;

#ifdef __CUDACC__
RP_MATHS rp_vf rp_expr(const rp_expr_values *values, int mode, rp_vf v, rp_sample at) {
    const float inputs[RP_EXPR_INPUTS] = {v, at.x, at.y, values->camera, values->white};
    return rp_formula(mode, inputs);
}
#endif

#ifdef RP_HOST_HALF
static int set_up_expr(rp_setup *setup, rp_error *error) {
    *(rp_expr_values *)setup->values =
        (rp_expr_values){(float)setup->camera_index, (float)setup->layout.white};
    return RP_OK;
}

static const rp_stage rp_expr_stage = {
    .group = RP_GROUP_SAMPLES,
    .summary = "Computes each sample by an expression.",
    .details = "For operators and functions, see expressions.md.",
    .options = {{"value", "\"EXPR\"", "of v, x, y, cam (the camera's index) and white",
                 .text = RP_TEXT_EXPRESSION}},
    .values_size = sizeof(rp_expr_values),
    .set_up = set_up_expr,
};
#endif

#endif
