#ifndef RP_KERNELS_AVERAGE_H
#define RP_KERNELS_AVERAGE_H

#include "kernels/engine/stage.h"

typedef struct rp_average_values {
    int earlier; /* frames in the state, the latest first */
} rp_average_values;

/* Kahan's sum, since a thousand frames would lose more than a count. */
typedef struct rp_average_sum {
    rp_vf sum, lost, count;
} rp_average_sum;

RP_MATHS void rp_add_to_average(rp_average_sum *all, rp_vf v) {
    rp_vf term = rp_select(rp_is_valid(v), v, 0.0f) - all->lost, next = all->sum + term;
    all->lost = rp_select(rp_abs(next) < rp_infinity(), (next - all->sum) - term, 0.0f);
    all->sum = next;
    all->count += rp_select(rp_is_valid(v), 1.0f, 0.0f);
}

/* Summed afresh each time, so that no rounding builds up and an invalid sample is soon forgotten. Several
 * frames are read before any is written, or each read would wait for the write before it. */
RP_MATHS rp_vf rp_average(const rp_average_values *values, int mode, rp_vf v, rp_sample at) {
    enum { AT_ONCE = 8 };
    const int earlier = values->earlier;
    rp_average_sum all = {rp_splat(0.0f), rp_splat(0.0f), rp_splat(0.0f)};
    rp_add_to_average(&all, v);
    for (int age = 0; age < earlier; age += AT_ONCE) {
        rp_vf older[AT_ONCE];
        RP_UNROLL
        for (int i = 0; i < AT_ONCE; i++)
            older[i] = age + i < earlier ? rp_recall(at, age + i) : v;
        RP_UNROLL
        for (int i = 0; i < AT_ONCE; i++) {
            if (age + i < earlier) {
                rp_remember(at, age + i, v);
                rp_add_to_average(&all, v = older[i]);
            }
        }
    }
    return rp_select(all.count > 0.0f, all.sum / all.count, rp_invalid());
}

#ifdef RP_HOST_HALF
static int64_t average_history(const rp_setup *setup) {
    return (int64_t)rp_number(setup, "value") - 1;
}

static int set_up_average(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    phase->state_planes = (int)average_history(setup);
    phase->operations = 4 * phase->state_planes;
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
