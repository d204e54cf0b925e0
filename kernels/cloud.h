/* It has no maths: the engine stores the depths, and src/sinks/cloud.c turns them into points. */
#ifndef RP_KERNELS_CLOUD_H
#define RP_KERNELS_CLOUD_H

#include "kernels/engine/stage.h"

#ifdef RP_HOST_HALF
static int set_up_cloud(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    const rp_layout *layout = &phase->layout;
    if (layout->placement.rectified.holds != RP_HOLDS_DEPTH || layout->channels != 1 || layout->is_picture)
        return rp_fail(error, RP_ERROR_INVALID,
                       "it needs depths with their geometry; put depth before it, and no warp, merge or "
                       "curve after that");
    phase->destination = rp_option(setup, "value")->text;
    phase->stored_type = RP_F32;
    return RP_OK;
}

static const rp_stage rp_cloud_stage = {
    .group = RP_GROUP_ACROSS,
    .summary = "Writes the valid depths as a binary point cloud, coloured by the left image, and carries on.",
    .details = "See stereo.md#point-clouds.",
    .options = {{"value", "PATTERN.ply",
                 "a file, or a pattern with {cam}, {frame}, {name} or {set}, as for -o"}},
    .takes_colours = true,
    .effect = RP_ONLY_READS,
    .set_up = set_up_cloud,
};
#endif

#endif
