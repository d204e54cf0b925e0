#ifndef RP_KERNELS_EXPR_H
#define RP_KERNELS_EXPR_H

#include "kernels/engine/stage.h"

enum { RP_EXPR_CAMERA, RP_EXPR_WHITE, RP_EXPR_EXPOSURE, RP_EXPR_ISO, RP_EXPR_TIME, RP_EXPR_CONSTANTS };

typedef struct rp_expr_values {
    float constants[RP_EXPR_CONSTANTS];
} rp_expr_values;

#ifdef __CUDACC__
RP_MATHS rp_vf rp_expr(const rp_expr_values *values, int mode, rp_vf v, rp_sample at) {
    float inputs[RP_FORMULA_CONSTANTS + RP_EXPR_CONSTANTS] = {v, at.x, at.y};
    RP_UNROLL
    for (int i = 0; i < RP_EXPR_CONSTANTS; i++)
        inputs[RP_FORMULA_CONSTANTS + i] = values->constants[i];
    return rp_formula(mode, inputs);
}
#endif

#ifdef RP_HOST_HALF
/* `tag` is NaN if the frame lacks it. */
static int take_tag(const rp_setup *setup, rp_phase *phase, int constant, const char *name, double tag,
                    rp_error *error) {
    if (!(setup->constants_used >> constant & 1))
        return RP_OK;
    phase->reads_tags = true;
    ((rp_expr_values *)phase->values)->constants[constant] = isnan(tag) ? 0 : (float)tag;
    if (setup->tags && isnan(tag))
        return rp_fail(error, RP_ERROR_INVALID, "the frame has no tag for its %s; %s", name,
                       constant == RP_EXPR_TIME ? "for videos, or times in the names, give --match time"
                                                : "write the number in its place");
    return RP_OK;
}

static int set_up_expr(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    *(rp_expr_values *)phase->values =
        (rp_expr_values){{(float)setup->camera_index, (float)phase->layout.white}};
    phase->layout.floats = phase->layout.floats ? phase->layout.floats : RP_FLOATS_PREFERRED;
    rp_tags tags = setup->tags ? *setup->tags : (rp_tags){0};
    RP_TRY(take_tag(setup, phase, RP_EXPR_EXPOSURE, "exposure", tags.exposure ? tags.exposure : NAN, error));
    RP_TRY(take_tag(setup, phase, RP_EXPR_ISO, "iso", tags.iso ? tags.iso : NAN, error));
    return take_tag(setup, phase, RP_EXPR_TIME, "time", setup->time, error);
}

/* No other name or function holds that word. */
static int64_t expr_history(const rp_setup *setup) {
    const char *text = rp_option(setup, "value")->text;
    return text && strstr(text, "time") ? RP_FIRST_FRAME : 0;
}

static const rp_stage rp_expr_stage = {
    .group = RP_GROUP_SAMPLES,
    .summary = "Computes each sample by an expression.",
    .details = "For operators and functions, see expressions.md.",
    .options = {{"value", "\"EXPR\"",
                 "of v, x, y, cam (the camera's index), white, and the frame's exposure (seconds), iso and "
                 "time (seconds since the first)",
                 .text = RP_TEXT_EXPRESSION}},
    .constants = {"cam", "white", "exposure", "iso", "time"},
    .history = expr_history,
    .values_size = sizeof(rp_expr_values),
    .moves_saturation = true,
    .set_up = set_up_expr,
};
#endif

#endif
