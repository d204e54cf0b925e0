#ifndef RP_KERNELS_AVERAGE_H
#define RP_KERNELS_AVERAGE_H

#include "kernels/engine/stage.h"

typedef struct rp_average_values {
    int earlier; /* frames in the state, the latest first */
} rp_average_values;

/* Summed afresh each time, so that no rounding builds up and an invalid sample is soon forgotten. */
RP_MATHS rp_vf rp_average(const rp_average_values *values, int mode, rp_vf v, rp_sample at) {
    rp_vf sum = rp_splat(0.0f), lost = sum, count = sum;
    for (int age = 0; age <= values->earlier; age++) {
        /* Kahan's sum, since a thousand frames would lose more than a count. */
        rp_vf term = rp_select(rp_is_valid(v), v, 0.0f) - lost, next = sum + term;
        lost = rp_select(rp_abs(next) < rp_infinity(), (next - sum) - term, 0.0f);
        sum = next;
        count += rp_select(rp_is_valid(v), 1.0f, 0.0f);
        if (age < values->earlier) {
            rp_vf older = rp_recall(at, age);
            rp_remember(at, age, v);
            v = older;
        }
    }
    return rp_select(count > 0.0f, sum / count, rp_invalid());
}

#ifdef RP_HOST_HALF
static int64_t average_history(const rp_setup *setup) {
    return (int64_t)rp_number(setup, "value") - 1;
}

static int set_up_average(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    phase->state_planes = (int)average_history(setup);
    ((rp_average_values *)phase->values)->earlier = phase->state_planes;
    return RP_OK;
}

static const rp_stage rp_average_stage = {
    .group = RP_GROUP_TIME,
    .summary =
        "The mean of the valid samples in each camera's last N frames, or in as many as there have been.",
    .details = "It keeps N - 1 float frames on the device.",
    .options = {{"value", "N", "frames", RP_NUMBER(1, 1024), .whole = true}},
    .values_size = sizeof(rp_average_values),
    .history = average_history,
    .set_up = set_up_average,
};
#endif

#endif
