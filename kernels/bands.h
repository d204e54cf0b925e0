#ifndef RP_KERNELS_BANDS_H
#define RP_KERNELS_BANDS_H

#include "kernels/engine/stage.h"

#ifdef RP_HOST_HALF
static int set_up_bands(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    phase->layout.channels *= setup->member_count;
    return rp_refuse_mosaic(&phase->layout, error);
}

static const rp_stage rp_bands_stage = {
    .group = RP_GROUP_ACROSS,
    .summary = "Makes the cameras the channels of one image, up to 16. White is the largest of theirs.",
    .set_up = set_up_bands,
};
#endif

#endif
