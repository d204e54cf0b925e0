/* The sRGB curve and the 8-bit store of RGB after it, in one loop; part of rows_body.h. The curve stays
 * between 0 and white, so there is no clipping to look for. */
#include "cpu/rows.h"
#include "kernels/engine/store.h"
#include "kernels/gamma.h"

RP_MATHS void store_levels_as(const rp_row_call *restrict call, const rp_gamma_values *restrict curve,
                              int degree, char *restrict to) {
    const rp_store_values values = *(const rp_store_values *)call->values;
    const rp_planes from = call->row;
    const rp_wanted_lines wanted = *call->wanted;
    for (int x = 0, count = call->count; x < count; x += RP_ROW_PIXELS, to += (size_t)3 * RP_ROW_PIXELS) {
        for (int i = 0; i < wanted.count; i++)
            rp_fetch_ahead(wanted.first[i] + (size_t)x * wanted.pixel_bytes[i]);
        block blocks[3];
        RP_UNROLL
        for (int i = 0; i < 3 * BLOCK_VECTORS; i++) {
            int channel = i % 3, vector = i / 3;
            /* An invalid sample becomes 0 here. */
            rp_vf lit = rp_max(*vector_at(from, channel, x + vector * RP_LANES), rp_splat(0.0f));
            rp_vf v = rp_gamma_at(curve, degree, rp_at_most(lit * curve->inverse_white, 1.0f), lit);
            blocks[channel].vectors[vector] = rp_bits(rp_round(values, RP_SCALE_ONCE, v));
        }
        interleave(blocks, RP_U8, 3, to);
    }
}

static void store_levels(const rp_row_call *call, const void *curve, void *to) {
    char *staged = staging_for(call, to);
    if (call->step[-1].mode == 4)
        store_levels_as(call, curve, 4, staged);
    else if (call->step[-1].mode == 6)
        store_levels_as(call, curve, 6, staged);
    else
        store_levels_as(call, curve, RP_GAMMA_MAX_DEGREE, staged);
    deliver(call, staged, to);
}
