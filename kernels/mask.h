#ifndef RP_KERNELS_MASK_H
#define RP_KERNELS_MASK_H

#include "kernels/engine/stage.h"

typedef void rp_mask_values;

RP_MATHS rp_vf rp_mask(const rp_mask_values *values, int mode, rp_vf v, rp_sample at) {
    return rp_select(rp_abs(at.map) > 0.0f, v, rp_invalid());
}

#ifdef RP_HOST_HALF
static int set_up_mask(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    return RP_OK;
}

static const rp_stage rp_mask_stage = {
    .group = RP_GROUP_SAMPLES,
    .summary = "Makes samples invalid where the file is 0.",
    .details = "It must have the frame's size. Its own invalid samples count as 0. For its row order, see "
               "input.md#maps.",
    .options = {{"value", "FILE", "an image with the frame's channels, or with one that serves for all",
                 .text = RP_TEXT_MASK}},
    .set_up = set_up_mask,
};
#endif

#endif
