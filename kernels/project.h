#ifndef RP_KERNELS_PROJECT_H
#define RP_KERNELS_PROJECT_H

#include "kernels/parts/rig.h"

/* In the mode, beside lens.h's RP_LENS_RATIONAL and RP_LENS_EQUIDISTANT. */
enum { RP_ON_CYLINDER = 16 };

typedef struct rp_panorama_values {
    rp_bounds bounds;
    rp_lens_warp_values lens; /* but for its bounds and `to_ray` */
    float centre_x, centre_y;
    float step_x, step_y; /* from one pixel to the next, in radians or in radii of the cylinder */
    float to_camera[3][3];
    float widest; /* the largest angle from the lens's axis that it takes */
} rp_panorama_values;

RP_MATHS void rp_panorama(const rp_panorama_values *values, int mode, rp_vf *x, rp_vf *y) {
    const rp_lens_warp_values *lens = &values->lens;
    rp_direction around = rp_direction_of_small((*x - values->centre_x) * values->step_x);
    rp_direction down = {rp_splat(1.0f), (*y - values->centre_y) * values->step_y};
    if (!(mode & RP_ON_CYLINDER))
        down = rp_direction_of_small(down.sine);
    rp_vf right = around.sine * down.cosine, ahead = around.cosine * down.cosine, ray[3];
    RP_UNROLL
    for (int i = 0; i < 3; i++) {
        const float *row = values->to_camera[i];
        ray[i] = rp_fma(right, row[0], rp_fma(down.sine, row[1], ahead * row[2]));
    }
    rp_vf radius = rp_sqrt(rp_fma(ray[0], ray[0], ray[1] * ray[1])), angle = rp_angle_of(radius, ray[2]);
    /* A fisheye's terms act on the angle, as a pinhole's do on its tangent. */
    rp_vf scale =
        mode & RP_LENS_EQUIDISTANT ? angle / rp_max(radius, rp_splat(1e-20f)) : rp_inverse_ahead(ray[2]);
    rp_vf u = ray[0] * scale, v = ray[1] * scale, r2 = rp_fma(u, u, v * v);
    const float *k = lens->radial;
    rp_vf factor = mode & RP_LENS_EQUIDISTANT ? rp_series(r2, 1.0f, k[0], k[1], rp_fma(r2, k[3], k[2]))
                                              : rp_bend_pinhole(lens, mode, u, v, r2);
    factor = rp_select(angle < values->widest, factor, rp_invalid());
    *x = rp_fma(u * lens->fx, factor, rp_fma(r2, lens->p2_fx, lens->cx));
    *y = rp_fma(v * lens->fy, factor, rp_fma(r2, lens->p1_fy, lens->cy));
}

#ifdef RP_HOST_HALF
static int set_up_project(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    rp_layout *layout = &phase->layout;
    rp_rig_camera camera;
    RP_TRY(rp_refuse_mosaic(layout, error));
    RP_TRY(rp_take_rig_camera(setup, layout, phase, &camera, error));
    rp_take_size(rp_option(setup, "size"), layout);
    rp_panorama_values *values = phase->values;
    rp_phase of_lens = {.layout = *layout, .values = &values->lens};
    rp_set_up_float_lens(&of_lens, &camera.lens, (double[])RP_MATRIX_IDENTITY, INFINITY);

    bool is_cylinder = rp_option(setup, "onto")->choice == 1;
    values->centre_x = (float)(layout->width - 1) / 2;
    values->centre_y = (float)(layout->height - 1) / 2;
    values->step_x = (float)(2 * RP_PI / layout->width);
    values->step_y = is_cylinder ? values->step_x : (float)(RP_PI / layout->height);
    for (int i = 0; i < 9; i++)
        values->to_camera[i / 3][i % 3] = (float)camera.pose.rotation[i];
    values->widest = (float)fmin(rp_widest_angle(&camera.lens), rp_number(setup, "fov") * RP_PI / 360);
    phase->mode = of_lens.mode | is_cylinder * RP_ON_CYLINDER;
    phase->operation = RP_OP_panorama;
    phase->values_size = sizeof *values;
    phase->operations = 100.0 / layout->channels;
    phase->is_placed = true;
    layout->placement = (rp_placement){.is_warped = true, .full_turn = layout->width};
    return RP_OK;
}

static const rp_stage rp_project_stage = {
    .group = RP_GROUP_GEOMETRY,
    .summary = "Warps each camera into one panorama of 360 degrees, by its lens and its rotation in the rig.",
    .details =
        "The rig's z lies at the centre, its x a quarter of the width to the right, and its y points "
        "down. Pixel x looks ((x + 0.5) / W - 0.5) * 360 degrees around. With `equirect`, pixel y looks "
        "((y + 0.5) / H - 0.5) * 180 degrees down. With `cylinder` it lies (y + 0.5 - H / 2) * 2 pi / W "
        "radii below the horizon, so pixels are square.\n"
        "The cameras' positions are ignored, as if all that they see were far away. A fisheye may be "
        "wider than 180 degrees. Rays beyond a lens's turning point are invalid.",
    .options = {RP_RIG_OPTION_ROWS,
                {"onto", "equirect|cylinder", "the surface; `onto=` may be left out", .fallback = "equirect",
                 .choices = "equirect|cylinder", .for_all = true, .may_be_bare = true},
                {"size", "WxH", "of the panorama", RP_SIZE, .for_all = true},
                {"fov", "DEGREES",
                 "the lens's field of view, to leave out the black around a fisheye's circle",
                 .fallback = "360", RP_NUMBER(1, 360)}},
    .effect = RP_MOVES_PIXELS,
    .check_claims = rp_check_poses,
    .set_up = set_up_project,
};
#endif

#endif
