/* Defines the row functions RP_ROWS, for the instruction set that the including file is compiled for: for
 * each operation, the loop that its shape calls for. */
#include "all_stages.h"
#include "cpu/convert_body.h"
#include "cpu/engine_body.h"
#include "cpu/frame_body.h"
#include "cpu/levels_body.h"
#include "cpu/sample_body.h"

#define RUN_IF_USUAL(name, usual, MODE, IN, OUT)                                                             \
    if (RP_OP_##name == RP_OP_##usual && step.mode == (MODE) && step.channels == (IN)) {                     \
        step.mode = (MODE), step.channels = (IN), step.out_channels = (OUT);                                 \
        name##_loop(call, call->values, step, call->row);                                                    \
        return;                                                                                              \
    }

/* As a parameter, `restrict` lets the values stay in registers while rows are written. */
#define ROW_FUNCTION(name)                                                                                   \
    RP_MATHS void name##_loop(const rp_row_call *restrict call, const rp_##name##_values *restrict values,   \
                              rp_step step, rp_planes row);                                                  \
    static void name##_row(const rp_row_call *call) {                                                        \
        rp_step step = *call->step;                                                                          \
        RP_USUAL_STEPS(RUN_IF_USUAL, name)                                                                   \
        name##_loop(call, call->values, step, call->row);                                                    \
    }                                                                                                        \
    RP_MATHS void name##_loop(const rp_row_call *restrict call, const rp_##name##_values *restrict values,   \
                              rp_step step, rp_planes row)

#define EACH_CHANNEL(count) for (int channel = 0; channel < (count); channel++)

#define SAMPLE_ROW(name)                                                                                     \
    ROW_FUNCTION(name) {                                                                                     \
        const rp_planes map = step.type ? call->other : row;                                                 \
        const uint16_t *counts = call->map_counts;                                                           \
        EACH_CHANNEL(step.channels) {                                                                        \
            rp_sample at = describe_sample(call, channel);                                                   \
            float *state = at.state;                                                                         \
            EACH_VECTOR {                                                                                    \
                at.map =                                                                                     \
                    counts ? widen(counts + x) : *vector_at(map, step.map_channels > 1 ? channel : 0, x);    \
                at.x = rp_to_float(columns_from(call->x + x));                                               \
                at.y = (float)call->y;                                                                       \
                at.state = state + x;                                                                        \
                rp_vf *v = vector_at(row, channel, x);                                                       \
                *v = rp_##name(values, step.mode, *v, at);                                                   \
            }                                                                                                \
        }                                                                                                    \
    }

#define COLOUR_ROW(name)                                                                                     \
    ROW_FUNCTION(name) {                                                                                     \
        EACH_VECTOR {                                                                                        \
            rp_vf in[3] = {{0}}, out[3] = {{0}};                                                             \
            get_pixels(row, step.channels, x, in);                                                           \
            rp_##name(values, step.mode, in, out);                                                           \
            put_pixels(row, step.out_channels, x, out);                                                      \
        }                                                                                                    \
    }

#define STENCIL_ROW(name)                                                                                    \
    ROW_FUNCTION(name) {                                                                                     \
        const rp_window first = first_window(call);                                                          \
        EACH_VECTOR {                                                                                        \
            rp_vf out[3] = {{0}};                                                                            \
            rp_##name(values, step.mode, window_at(first, x), out);                                          \
            put_pixels(row, step.out_channels, x, out);                                                      \
        }                                                                                                    \
    }

#define FILTER_ROW(name)                                                                                     \
    ROW_FUNCTION(name) {                                                                                     \
        const rp_window first = first_window(call);                                                          \
        EACH_CHANNEL(step.out_channels) {                                                                    \
            EACH_VECTOR {                                                                                    \
                *vector_at(row, channel, x) = rp_##name(values, step.mode, window_at(first, x), channel);    \
            }                                                                                                \
        }                                                                                                    \
    }

#define READING_ROW(name, source)                                                                            \
    ROW_FUNCTION(name) {                                                                                     \
        EACH_CHANNEL(step.out_channels) {                                                                    \
            EACH_VECTOR {                                                                                    \
                *vector_at(row, channel, x) =                                                                \
                    rp_##name(values, step.mode, call->source, columns_from(call->x + x), call->y, channel); \
            }                                                                                                \
        }                                                                                                    \
    }
#define GATHER_ROW(name) READING_ROW(name, picture)
#define PICK_ROW(name) READING_ROW(name, arguments)

#define WARP_ROW(name)                                                                                       \
    ROW_FUNCTION(name) {                                                                                     \
        (void)row;                                                                                           \
        EACH_VECTOR {                                                                                        \
            rp_vf u = *vector_at(call->other, 0, x), v = *vector_at(call->other, 1, x);                      \
            rp_##name(values, step.mode, &u, &v);                                                            \
            keep_position(call->other, x, values->bounds, u, v);                                             \
        }                                                                                                    \
    }

#define ACROSS_ROW(name)                                                                                     \
    ROW_FUNCTION(name) {                                                                                     \
        rp_vf *v = (rp_vf *)call->spare, *spare = v + call->members;                                         \
        EACH_CHANNEL(step.out_channels) {                                                                    \
            EACH_VECTOR {                                                                                    \
                get_members(call, channel, x, v);                                                            \
                if (step.channels > step.out_channels)                                                       \
                    get_members(call, step.channels - 1, x, spare);                                          \
                *vector_at(row, channel, x) = rp_##name(values, step.mode, v, spare, call->members);         \
            }                                                                                                \
        }                                                                                                    \
    }

#define ENGINE_ROW(name, function)                                                                           \
    static void name##_row(const rp_row_call *call) {                                                        \
        function(call);                                                                                      \
    }
#define ATTACH_ROW(name) ENGINE_ROW(name, attach_map)
#define STACK_ROW(name) ENGINE_ROW(name, stack_members)
#define FORMULA_ROW(name) ENGINE_ROW(name, run_formula)
#define FORMULA_ACROSS_ROW(name) ENGINE_ROW(name, run_formula_across)
/* No step has these shapes, so their rows only cast the call to void. */
#define OUTPUT_ROW(name) ENGINE_ROW(name, (void))
#define PARTS_ROW OUTPUT_ROW
#define END_ROW OUTPUT_ROW
#define USER_ROW OUTPUT_ROW

#define DEFINE_STAGE_ROW(name, shape) shape##_ROW(name)
#define DEFINE_PART_ROW(name, shape, file) shape##_ROW(name)
RP_STAGES(DEFINE_STAGE_ROW)
RP_PARTS(DEFINE_PART_ROW)

#define DEFINE_FORM(name)                                                                                    \
    static rp_box name##_source(const void *values, int mode, rp_box result) {                               \
        return rp_##name##_source(values, mode, result);                                                     \
    }                                                                                                        \
    static void name##_rows(const void *restrict values, int mode, const rp_row_batch *restrict batch) {     \
        rp_##name##_rows(values, mode, batch);                                                               \
    }
RP_ROW_FORMS(DEFINE_FORM)

static double spin(int rounds) {
    enum { SUMS = 12 }; /* enough to hide each one's delay */
    volatile float factor = 0.5f;
    rp_vf sums[SUMS], half = rp_splat(factor);
    for (int i = 0; i < SUMS; i++)
        sums[i] = rp_splat((float)i);
    for (int round = 0; round < rounds; round++) {
        RP_UNROLL
        for (int i = 0; i < SUMS; i++)
            sums[i] = rp_fma(sums[i], half, half);
    }
    for (int i = 0; i < SUMS; i++)
        factor = RP_FIRST_LANE(sums[i]);
    return (double)rounds * SUMS * RP_LANES;
}

#define LIST_FORM(name) [RP_OP_##name] = {name##_source, name##_rows},
#define LIST_ROW(name, ...) name##_row,
const rp_row_functions RP_ROWS = {load_row,
                                  store_row,
                                  store_levels,
                                  start_positions,
                                  sample_row,
                                  run_frame_kernel,
                                  spin,
                                  {RP_STAGES(LIST_ROW) RP_PARTS(LIST_ROW)},
                                  {RP_ROW_FORMS(LIST_FORM)}};
