#ifndef RP_KERNELS_REMAP_H
#define RP_KERNELS_REMAP_H

#include "kernels/engine/stage.h"

typedef struct rp_remap_values {
    rp_bounds bounds;
    unsigned pitch; /* of the table, a picture of source positions */
} rp_remap_values;

/* The position is whole, unless another warp follows. */
RP_MATHS void rp_remap(const rp_remap_values *values, int mode, rp_vf *x, rp_vf *y) {
    rp_picture positions = {(const char *)rp_table_of(values), values->pitch, 0, 0, RP_F32, 2};
    rp_footprint at = rp_find_footprint(positions, RP_SAMPLE_ANY, *x, *y);
    if (!rp_any((at.right > 0.0f) | (at.down > 0.0f))) {
        *x = rp_interpolate(positions, RP_SAMPLE_NEAREST, &at, 0);
        *y = rp_interpolate(positions, RP_SAMPLE_NEAREST, &at, 1);
        return;
    }
    *x = rp_interpolate(positions, RP_SAMPLE_ANY, &at, 0);
    *y = rp_interpolate(positions, RP_SAMPLE_ANY, &at, 1);
}

#ifdef RP_HOST_HALF
#include "formats/calibration/remap.h"

static int set_up_remap(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    RP_TRY(rp_refuse_mosaic(&phase->layout, error));
    RP_TRY(rp_remap_read(rp_option(setup, "value")->text, &phase->made, error));
    RP_TRY(rp_remap_check_units(rp_option(setup, "value")->text, &phase->made, &phase->layout, error));
    phase->made_is_table = true;
    ((rp_remap_values *)phase->values)->pitch = (unsigned)phase->made.pitch;
    phase->layout.width = phase->made.layout.width;
    phase->layout.height = phase->made.layout.height;
    return RP_OK;
}

static const rp_stage rp_remap_stage = {
    .group = RP_GROUP_GEOMETRY,
    .summary = "Warps by a map that gives each pixel its source position.",
    .details = "For the files, see calibration-files.md#maps.",
    .options = {{"value", "FILE", "x and y for each pixel of the result, as H x W x 2 .npy or a float image",
                 .text = RP_TEXT_PATH}},
    .values_size = sizeof(rp_remap_values),
    .effect = RP_MOVES_PIXELS,
    .set_up = set_up_remap,
};
#endif

#endif
