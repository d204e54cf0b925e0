/* The engine's own share of the row loops; part of rows_body.h. */
#include "cpu/expression_body.h"
#include "cpu/rows.h"
#include "kernels/engine/stage.h"
#include "kernels/engine/store.h"

#include <string.h>

#define EACH_VECTOR for (int x = 0, end = call->count; x < end; x += RP_LANES)

RP_MATHS rp_vf *vector_at(rp_planes planes, int plane, int x) {
    return (rp_vf *)(planes.data + plane * planes.stride + x);
}

RP_MATHS rp_vi columns_from(int first) {
    _Alignas(64) static const int32_t steps[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return *(const rp_vi *)steps + first;
}

RP_MATHS void get_pixels(rp_planes row, int channels, int x, rp_vf pixels[3]) {
    for (int channel = 0; channel < 3; channel++)
        if (channel < channels)
            pixels[channel] = *vector_at(row, channel, x);
}

RP_MATHS void put_pixels(rp_planes row, int channels, int x, const rp_vf pixels[3]) {
    for (int channel = 0; channel < 3; channel++)
        if (channel < channels)
            *vector_at(row, channel, x) = pixels[channel];
}

RP_MATHS void get_members(const rp_row_call *call, int channel, int x, rp_vf *v) {
    for (int member = 0; member < call->members; member++)
        v[member] = *vector_at(call->other, member * call->step->channels + channel, x);
}

RP_MATHS int site_of(const rp_row_call *call, int channel) {
    return call->step->mosaic ? call->y % 2 * 2 : channel;
}

/* For the row's first pixel. Without state, the state's address is one that is safe to move along the row. */
RP_MATHS rp_sample describe_sample(const rp_row_call *call, int channel) {
    const rp_step *step = call->step;
    rp_sample at = {.site = site_of(call, channel),
                    .odd_site = site_of(call, channel) + step->mosaic,
                    .state = call->row.data,
                    .inside = true};
    if (step->has_state) {
        const rp_map_view *view = (const rp_map_view *)call->values - 1;
        at.state =
            (float *)(view->data + ((size_t)call->y * step->channels + channel) * view->pitch) + call->x;
        at.state_stride = view->pitch / sizeof(float) * step->channels * call->height;
    }
    return at;
}

RP_MATHS rp_window first_window(const rp_row_call *call) {
    rp_window window = {{0}, (int)call->window_plane, call->y % 2, rp_odd_lanes(), ~rp_odd_lanes()};
    memcpy(window.rows, call->window, sizeof window.rows);
    return window;
}

RP_MATHS rp_window window_at(rp_window window, int x) {
    RP_UNROLL
    for (int i = 0; i < RP_COUNT(window.rows); i++)
        window.rows[i] += x;
    return window;
}

static void start_positions(const rp_row_call *call) {
    EACH_VECTOR {
        *vector_at(call->other, 0, x) =
            rp_min(rp_to_float(columns_from(call->x + x)), rp_splat((float)(call->width - 1)));
        *vector_at(call->other, 1, x) = rp_splat((float)call->y);
        *vector_at(call->other, 2, x) = rp_splat(1.0f);
    }
}

RP_MATHS void keep_position(rp_planes positions, int x, rp_bounds bounds, rp_vf u, rp_vf v) {
    rp_vm inside = rp_keep_inside(bounds, &u, &v);
    *vector_at(positions, 0, x) = u;
    *vector_at(positions, 1, x) = v;
    *vector_at(positions, 2, x) = rp_select(inside, *vector_at(positions, 2, x), 0.0f);
}

static void attach_map(const rp_row_call *call) {
    memcpy(vector_at(call->row, call->step->channels, 0), call->other.data, call->count * sizeof(float));
}

static void stack_members(const rp_row_call *call) {
    for (int channel = 0; channel < call->step->out_channels; channel++)
        memcpy(vector_at(call->row, channel, 0), vector_at(call->other, channel, 0),
               call->count * sizeof(float));
}

static void run_formula(const rp_row_call *call) {
    const rp_expression *expression = call->pass->expressions[call->step->mode];
    const float *constants = call->values;
    for (int input = RP_FORMULA_X; input < expression->inputs; input++) {
        if (!rp_expression_uses(expression, input))
            continue;
        float constant =
            input < RP_FORMULA_CONSTANTS ? (float)call->y : constants[input - RP_FORMULA_CONSTANTS];
        EACH_VECTOR {
            *vector_at(call->other, input, x) =
                input == RP_FORMULA_X ? rp_to_float(columns_from(call->x + x)) : rp_splat(constant);
        }
    }
    for (int channel = 0; channel < call->step->channels; channel++) {
        float *v = call->row.data + channel * call->row.stride;
        memcpy(vector_at(call->other, RP_FORMULA_V, 0), v, call->count * sizeof(float));
        run_expression(expression, call->other.data, call->other.stride, call->count, v);
    }
}

static void run_formula_across(const rp_row_call *call) {
    const rp_planes members = call->other;
    for (int channel = 0; channel < call->step->channels; channel++)
        run_expression(call->pass->expressions[call->step->mode], members.data + channel * members.stride,
                       call->step->channels * members.stride, call->count,
                       call->row.data + channel * call->row.stride);
}
