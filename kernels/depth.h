#ifndef RP_KERNELS_DEPTH_H
#define RP_KERNELS_DEPTH_H

#include "kernels/engine/stage.h"

typedef struct rp_depth_values {
    float focal_baseline, at_infinity;
} rp_depth_values;

RP_MATHS rp_vf rp_depth(const rp_depth_values *values, int mode, rp_vf v, rp_sample at) {
    rp_vf parallax = v - values->at_infinity;
    return rp_select(parallax > 0.0f, values->focal_baseline / parallax, rp_invalid());
}

#ifdef RP_HOST_HALF
static int set_up_depth(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    rp_layout *layout = &phase->layout;
    rp_rectified *rectified = &layout->placement.rectified;
    if (rectified->holds != RP_HOLDS_DISPARITY || layout->channels != 1 || layout->is_picture)
        return rp_fail(
            error, RP_ERROR_INVALID,
            "it needs disparities with their geometry; put rectify and disparity before it, and no "
            "warp, merge or curve after those");
    *(rp_depth_values *)phase->values =
        (rp_depth_values){(float)rectified->focal_baseline, (float)rectified->at_infinity};
    rectified->holds = RP_HOLDS_DEPTH;
    layout->white = layout->full_scale = rectified->focal_baseline;
    layout->floats = RP_FLOATS_NEEDED;
    return RP_OK;
}

static const rp_stage rp_depth_stage = {
    .group = RP_GROUP_ACROSS,
    .summary =
        "Turns disparity into metres along the camera's axis: focal length * baseline / v, by the geometry "
        "that `rectify` gave. White is the depth at a disparity of 1.",
    .details = "Points at infinity or beyond it are invalid. See stereo.md#depth.",
    .values_size = sizeof(rp_depth_values),
    .set_up = set_up_depth,
};
#endif

#endif
