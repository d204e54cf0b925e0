/* A curve and the 8-bit store of RGB after it, in one loop; part of rows_body.h. The curve stays between 0
 * and white, so there is no clipping to look for. */
#include "all_stages.h"
#include "cpu/rows.h"
#include "kernels/engine/store.h"

#define STORE_IF_USUAL(name, usual, MODE, IN, OUT)                                                           \
    if (RP_OP_##name == RP_OP_##usual && mode == (MODE)) {                                                   \
        name##_levels_loop(call, curve, MODE, to);                                                           \
        return;                                                                                              \
    }

#define LEVELS_ROW(name)                                                                                     \
    RP_MATHS void name##_levels_loop(const rp_row_call *restrict call,                                       \
                                     const rp_##name##_values *restrict curve, int mode,                     \
                                     char *restrict to) {                                                    \
        const rp_store_values values = *(const rp_store_values *)call->values;                               \
        const rp_planes from = call->row;                                                                    \
        const rp_wanted_lines wanted = *call->wanted;                                                        \
        for (int x = 0, count = call->count; x < count;                                                      \
             x += RP_ROW_PIXELS, to += (size_t)3 * RP_ROW_PIXELS) {                                          \
            for (int i = 0; i < wanted.count; i++)                                                           \
                rp_fetch_ahead(wanted.first[i] + (size_t)x * wanted.pixel_bytes[i]);                         \
            block blocks[3];                                                                                 \
            RP_UNROLL                                                                                        \
            for (int i = 0; i < 3 * BLOCK_VECTORS; i++) {                                                    \
                int channel = i % 3, vector = i / 3;                                                         \
                rp_vf v =                                                                                    \
                    rp_##name##_bounded(curve, mode, *vector_at(from, channel, x + vector * RP_LANES));      \
                blocks[channel].vectors[vector] = rp_bits(rp_round(values, RP_SCALE_ONCE, v));               \
            }                                                                                                \
            interleave(blocks, RP_U8, 3, to);                                                                \
        }                                                                                                    \
    }                                                                                                        \
    static void name##_levels_row(const rp_row_call *call, const void *curve, int mode, char *to) {          \
        RP_USUAL_STEPS(STORE_IF_USUAL, name)                                                                 \
        name##_levels_loop(call, curve, mode, to);                                                           \
    }
RP_CURVES(LEVELS_ROW)

#define CURVE_CASE(name)                                                                                     \
    case RP_OP_##name:                                                                                       \
        name##_levels_row(call, curve, call->step[-1].mode, staged);                                         \
        break;

static void store_levels(const rp_row_call *call, const void *curve, void *to) {
    char *staged = staging_for(call, to);
    switch (call->step[-1].operation) { RP_CURVES(CURVE_CASE) }
    deliver(call, staged, to);
}
