/* Each camera first gains a channel, its distance to the nearest invalid pixel. Where only warps and masks
 * make pixels invalid, that is a map, measured once. Otherwise two passes search each frame for it. */
#ifndef RP_KERNELS_BLEND_H
#define RP_KERNELS_BLEND_H

#include "kernels/engine/elementary.h"
#include "kernels/engine/stage.h"
#include "kernels/parts/depths.h"
#include "kernels/parts/distance.h"

typedef void rp_blend_values, rp_blend_distance_values;

RP_MATHS rp_vf rp_blend(const rp_blend_values *values, int mode, rp_vf *v, rp_vf *distances, int count) {
    rp_even_depths(values, mode, v, count);
    rp_vf sum = rp_splat(0.0f), weights = sum;
    RP_UNROLL_CAMERAS
    for (int i = 0; i < count; i++) {
        /* At least 1, for a channel that is valid in a pixel that is not. */
        rp_vf weight = rp_max(distances[i], rp_splat(1.0f));
        sum = rp_select(rp_is_valid(v[i]), rp_fma(v[i], weight, sum), sum);
        weights += rp_select(rp_is_valid(v[i]), weight, 0.0f);
    }
    return rp_select(weights > 0.0f, sum / weights, rp_invalid());
}

enum { RP_BLEND_COLUMNS, RP_BLEND_ROWS, RP_BLEND_RANGE = 256 };

RP_MATHS rp_vm rp_pixel_is_invalid(rp_picture in, rp_vi x, int y) {
    rp_vm invalid = rp_is_invalid(rp_fetch_run(in, x, y, 0));
    for (int channel = 1; channel < in.channels; channel++)
        invalid |= rp_is_invalid(rp_fetch_run(in, x, y, channel));
    return invalid;
}

/* Mirrored pixels do no harm: each is also there, nearer, inside the frame. */
RP_MATHS rp_vf rp_blend_distance(const void *values, int mode, rp_picture in, rp_vi x, int y, int channel) {
    if (channel < in.channels - (mode == RP_BLEND_ROWS))
        return rp_fetch_run(in, x, y, channel);
    rp_vf squared = rp_splat((float)(RP_BLEND_RANGE * RP_BLEND_RANGE));
    for (int step = 0; rp_any(squared > (float)(step * step)); step++) {
        rp_vf found = rp_splat((float)(step * step));
        if (mode == RP_BLEND_ROWS)
            found += rp_min(rp_fetch_run(in, x - step, y, channel), rp_fetch_run(in, x + step, y, channel));
        else
            found = rp_select(rp_pixel_is_invalid(in, x, y - step) | rp_pixel_is_invalid(in, x, y + step),
                              found, squared);
        squared = rp_min(squared, found);
    }
    return mode == RP_BLEND_ROWS ? rp_sqrt(squared) : squared;
}

#ifdef RP_HOST_HALF
static int add_distances(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    phase->layout.channels += setup->phase_number == 0;
    if (setup->dry_run) {
        phase->operation = RP_OP_attach;
        RP_TRY(rp_make_map(phase, RP_F32, error));
        return rp_measure_distances(setup->dry_run, &phase->made, error);
    }
    phase->operation = RP_OP_blend_distance;
    phase->more = setup->phase_number == 0;
    phase->mode = phase->more ? RP_BLEND_COLUMNS : RP_BLEND_ROWS;
    return RP_OK;
}

static int set_up_blend(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    phase->layout.channels--;
    return rp_set_up_depths(setup, phase, error);
}

static const rp_stage rp_blend_stage = {
    .group = RP_GROUP_ACROSS,
    .summary = "Merges overlapping views without seams: the mean of the valid samples, each weighted by the "
               "distance to its camera's nearest invalid pixel. White is the largest of theirs.",
    .details = "A distance is at least 1, and width + height if the camera has no invalid pixel. Distances "
               "are measured once, at start, when only warps and maps can make pixels invalid. If any camera "
               "has float input, or comes from an expression or your own kernel, all frames are searched "
               "instead, and no distance exceeds 256; that takes two more passes and is much "
               "slower. " RP_ABOUT_DEPTHS,
    .dry_run = RP_FINDS_INVALID,
    .prepare = add_distances,
    .set_up = set_up_blend,
};
#endif

#endif
