#ifndef RP_KERNELS_BACKGROUND_H
#define RP_KERNELS_BACKGROUND_H

#include "kernels/engine/stage.h"

typedef struct rp_background_values {
    float rate;
} rp_background_values;

/* The second plane holds what the first has lost in rounding; without it a slow rate would stall. */
RP_MATHS rp_vf rp_background(const rp_background_values *values, int mode, rp_vf v, rp_sample at) {
    rp_vm known = rp_is_valid(rp_recall(at, 0)), usable = rp_abs(v) < rp_infinity();
    rp_vf level = rp_select(known, rp_recall(at, 0), v), rest = rp_select(known, rp_recall(at, 1), 0.0f);
    rp_vf excess = (v - level) - rest, change = rp_fma(excess, values->rate, rest), next = level + change;
    rp_remember(at, 0, rp_select(usable, next, rp_recall(at, 0)));
    rp_remember(at, 1, rp_select(usable, change - (next - level), rest));
    return excess;
}

#ifdef RP_HOST_HALF
static int set_up_background(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    phase->state_planes = 2;
    phase->layout.floats = RP_FLOATS_NEEDED;
    ((rp_background_values *)phase->values)->rate = (float)rp_number(setup, "value");
    return RP_OK;
}

static const rp_stage rp_background_stage = {
    .group = RP_GROUP_TIME,
    .summary = "Subtracts each camera's running background B: gives v - B, then moves B by RATE * (v - B).",
    .details = "B starts as the first finite sample, and ignores others that are not finite.",
    .options = {{"value", "RATE", "0 keeps the first frame, 1 takes the previous one", RP_NUMBER(0, 1)}},
    .values_size = sizeof(rp_background_values),
    .history = rp_endless_history,
    .set_up = set_up_background,
};
#endif

#endif
