/* Each camera first gains a channel, its distance to the nearest invalid pixel. Where only warps and masks
 * make pixels invalid, that is a map, measured once. Otherwise two passes search each frame for it. With
 * width=, the map holds the weights themselves. */
#ifndef RP_KERNELS_BLEND_H
#define RP_KERNELS_BLEND_H

#include "kernels/engine/elementary.h"
#include "kernels/engine/stage.h"
#include "kernels/parts/depths.h"
#include "kernels/parts/seams.h"

typedef void rp_blend_distance_values;

/* In the mode: the distances were searched, and width= is given. Only then are there values. */
enum { RP_BLEND_NEAR_SEAMS = 1 };

typedef struct rp_blend_values {
    float width;
} rp_blend_values;

/* As seams.h's weight_at. From a seam on, one view's distance grows as the other's shrinks, so they differ by
 * twice the way. */
RP_MATHS void rp_weigh_near_seams(float width, rp_vf *distances, int count) {
    rp_vf deepest = rp_splat(0.0f);
    RP_UNROLL_CAMERAS
    for (int i = 0; i < count; i++)
        deepest = rp_max(deepest, distances[i]);
    RP_UNROLL_CAMERAS
    for (int i = 0; i < count; i++) {
        rp_vf beyond = (deepest - distances[i]) * 0.5f;
        distances[i] = rp_at_least(width - beyond, 0.0f) / (width + beyond) *
                       rp_at_most(distances[i] / width, 1.0f) * RP_FULL_WEIGHT;
    }
}

RP_MATHS rp_vf rp_blend(const rp_blend_values *values, int mode, rp_vf *v, rp_vf *distances, int count) {
    rp_even_depths(values, mode, v, count);
    if (mode & RP_BLEND_NEAR_SEAMS)
        rp_weigh_near_seams(values->width, distances, count);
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

/* The search's modes, and its reach. */
enum { RP_BLEND_COLUMNS, RP_BLEND_ROWS, RP_BLEND_AROUND, RP_BLEND_RANGE = 256 };

RP_MATHS rp_vm rp_pixel_is_invalid(rp_picture in, rp_vi x, int y) {
    rp_vm invalid = rp_is_invalid(rp_fetch_run(in, x, y, 0));
    for (int channel = 1; channel < in.channels; channel++)
        invalid |= rp_is_invalid(rp_fetch_run(in, x, y, channel));
    return invalid;
}

/* In a panorama, whose ends meet. */
RP_MATHS rp_vf rp_fetch_around(rp_picture in, rp_vi x, int y, int channel) {
    RP_EACH_LANE RP_LANE(x) = (RP_LANE(x) % in.width + in.width) % in.width;
    return rp_fetch(in, x, y, channel);
}

/* Mirrored pixels do no harm: each is also there, nearer, inside the frame. */
RP_MATHS rp_vf rp_blend_distance(const void *values, int mode, rp_picture in, rp_vi x, int y, int channel) {
    if (channel < in.channels - (mode != RP_BLEND_COLUMNS))
        return rp_fetch_run(in, x, y, channel);
    rp_vf squared = rp_splat((float)(RP_BLEND_RANGE * RP_BLEND_RANGE));
    for (int step = 0; rp_any(squared > (float)(step * step)); step++) {
        rp_vf found = rp_splat((float)(step * step));
        if (mode == RP_BLEND_ROWS)
            found += rp_min(rp_fetch_run(in, x - step, y, channel), rp_fetch_run(in, x + step, y, channel));
        else if (mode == RP_BLEND_AROUND)
            found +=
                rp_min(rp_fetch_around(in, x - step, y, channel), rp_fetch_around(in, x + step, y, channel));
        else
            found = rp_select(rp_pixel_is_invalid(in, x, y - step) | rp_pixel_is_invalid(in, x, y + step),
                              found, squared);
        squared = rp_min(squared, found);
    }
    return mode != RP_BLEND_COLUMNS ? rp_sqrt(squared) : squared;
}

#ifdef RP_HOST_HALF
/* Floats may bring their own invalid pixels. If warps or masks give them edges too, those make the seams. */
static int find_seams(const rp_setup *setup, rp_image *dry_runs, int count, bool is_predictable,
                      rp_error *error) {
    if (!is_predictable && !rp_views_have_edges(dry_runs, count))
        return RP_AGAIN;
    return rp_weigh_by_seams(dry_runs, count, (float)rp_number(setup, "width"), error);
}

static int add_distances(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    phase->layout.channels += setup->phase_number == 0;
    if (setup->dry_run) {
        phase->operation = RP_OP_attach;
        RP_TRY(rp_make_map(phase, RP_F32, error));
        if (!rp_option(setup, "width")->text)
            return rp_measure_distances(setup->dry_run, &phase->made, error);
        memcpy(phase->made.data, setup->dry_run->data, rp_layout_bytes(&phase->made.layout));
        return RP_OK;
    }
    phase->operation = RP_OP_blend_distance;
    phase->more = setup->phase_number == 0;
    phase->mode = phase->more                       ? RP_BLEND_COLUMNS
                  : rp_wraps_around(&phase->layout) ? RP_BLEND_AROUND
                                                    : RP_BLEND_ROWS;
    return RP_OK;
}

static int set_up_blend(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    phase->layout.channels--;
    if (rp_option(setup, "width")->text && !setup->members_are_prepared) {
        ((rp_blend_values *)phase->values)->width = (float)rp_number(setup, "width");
        phase->values_size = sizeof(rp_blend_values);
        phase->mode = RP_BLEND_NEAR_SEAMS;
    }
    return rp_set_up_depths(setup, phase, error);
}

static const rp_stage rp_blend_stage = {
    .group = RP_GROUP_ACROSS,
    .summary = "Merges overlapping views without seams: the mean of the valid samples, each weighted by the "
               "distance to its camera's nearest invalid pixel. White is the largest of theirs.",
    .details =
        "A distance is at least 1, and width + height if the camera has no invalid pixel. Distances "
        "are measured once, at start, when only warps and maps can make pixels invalid. If any camera "
        "has float input, or comes from an expression or your own kernel, all frames are searched "
        "instead, and no distance exceeds 256; that takes two more passes and is much "
        "slower. After `project`, distances go on across the panorama's ends. " RP_ABOUT_DEPTHS "\n"
        "With `width=`, a pixel belongs to the view in which it lies deepest: furthest from where that "
        "view ends and another goes on. Of equals the first wins. Seams lie between those regions, and "
        "near things no longer show twice beyond N pixels from them. Warps and masks fix the seams at "
        "start, also for floats. If they leave no edges, float frames are searched as above, and a seam "
        "lies where two distances are equal; views that share their nearest edge then mix.",
    .options = {{"width", "N", "views fade only within N pixels of the seams between them", .optional = true,
                 RP_NUMBER(0.5, RP_MAX_SIDE)}},
    .dry_run = RP_FINDS_INVALID,
    .prepare = add_distances,
    .set_up = set_up_blend,
    .review = find_seams,
    .review_option = "width",
};
#endif

#endif
