/* The stage that the planner puts first when frames come as packets. Each coding has frame kernels of its
 * own, of which the last writes the pixels. */
#ifndef RP_KERNELS_CODECS_DECODE_H
#define RP_KERNELS_CODECS_DECODE_H

#include "kernels/codecs/mipi.h"

#ifdef RP_HOST_HALF
static int set_up_decode(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    static rp_set_up *const decoders[] = {
        [RP_MIPI10] = rp_set_up_mipi, [RP_MIPI12] = rp_set_up_mipi, [RP_MIPI14] = rp_set_up_mipi};
    phase->passes_through = phase->layout.coding == RP_PIXELS;
    return phase->passes_through ? RP_OK : decoders[phase->layout.coding](setup, phase, error);
}

static const rp_stage rp_decode_stage = {.effect = RP_ONLY_READS, .set_up = set_up_decode};
#endif

#endif
