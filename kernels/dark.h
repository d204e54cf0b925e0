#ifndef RP_KERNELS_DARK_H
#define RP_KERNELS_DARK_H

#include "kernels/engine/stage.h"

typedef void rp_dark_values;

RP_MATHS rp_vf rp_dark(const rp_dark_values *values, int mode, rp_vf v, rp_sample at) {
    return v - at.map;
}

#ifdef RP_HOST_HALF
static int set_up_dark(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    phase->layout.white -= setup->map->mean;
    return RP_OK;
}

static const rp_stage rp_dark_stage = {
    .group = RP_GROUP_SAMPLES,
    .summary = "Subtracts a dark frame: v - D(x,y). White falls by the mean of D.",
    .details = RP_ABOUT_MAPS,
    .options = {{"value", "FILE", "the dark frame", .text = RP_TEXT_MAP}},
    .set_up = set_up_dark,
};
#endif

#endif
