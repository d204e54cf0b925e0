/* From a pixel of an ideal picture, along its ray, through the lens, to the frame. The models are OpenCV's.
 */
#ifndef RP_KERNELS_PARTS_LENS_H
#define RP_KERNELS_PARTS_LENS_H

#include "kernels/engine/elementary.h"
#include "kernels/parts/projection.h"

/* The mode's bits. */
enum { RP_LENS_TURNED = 1, RP_LENS_RATIONAL = 2, RP_LENS_EQUIDISTANT = 4 };

typedef struct rp_lens_warp_values {
    rp_bounds bounds;
    rp_projection to_ray;
    float radial[4], below[3];
    float twice_p1, twice_p2, p1_fy, p2_fx; /* the tangential terms, multiplied out */
    float fx, fy, cx, cy; /* OpenCV's maps leave out the skew, and homographies are fitted to those */
} rp_lens_warp_values;

/* Each gives the factor on a ray's x and y, for their squared length r2. */
RP_MATHS rp_vf rp_bend_pinhole(const rp_lens_warp_values *lens, int mode, rp_vf x, rp_vf y, rp_vf r2) {
    rp_vf radial = rp_fma(rp_fma(r2, lens->radial[2], lens->radial[1]), r2, lens->radial[0]);
    if (!(mode & RP_LENS_RATIONAL))
        return rp_fma(radial, r2, rp_fma(x, lens->twice_p2, rp_fma(y, lens->twice_p1, 1.0f)));
    rp_vf below = rp_fma(rp_fma(rp_fma(r2, lens->below[2], lens->below[1]), r2, lens->below[0]), r2, 1.0f);
    return rp_fma(x, lens->twice_p2, rp_fma(y, lens->twice_p1, rp_fma(radial, r2, 1.0f) / below));
}

RP_MATHS rp_vf rp_bend_fisheye(const rp_lens_warp_values *lens, rp_vf r2) {
    rp_vf r = rp_sqrt(r2), angle = rp_angle_of(r, rp_splat(1.0f)), a2 = angle * angle;
    rp_vf terms = rp_fma(rp_fma(rp_fma(a2, lens->radial[3], lens->radial[2]), a2, lens->radial[1]), a2,
                         lens->radial[0]);
    return rp_select(r > 1e-8f, rp_fma(angle * a2, terms, angle) / r, 1.0f);
}

RP_MATHS void rp_lens_warp(const rp_lens_warp_values *lens, int mode, rp_vf *x, rp_vf *y) {
    const rp_projection *ray = &lens->to_ray;
    rp_vf u = rp_fma(*x - ray->centre_x, ray->rows[0][0], ray->rows[0][2]);
    rp_vf v = rp_fma(*y - ray->centre_y, ray->rows[1][1], ray->rows[1][2]);
    if (mode & RP_LENS_TURNED) {
        rp_vf w = rp_project(ray, 2, *x, *y), inverse = rp_select(w > 0.0f, 1.0f / w, rp_invalid());
        u = rp_project(ray, 0, *x, *y) * inverse;
        v = rp_project(ray, 1, *x, *y) * inverse;
    }
    rp_vf r2 = rp_fma(u, u, v * v);
    rp_vf factor =
        mode & RP_LENS_EQUIDISTANT ? rp_bend_fisheye(lens, r2) : rp_bend_pinhole(lens, mode, u, v, r2);
    *x = rp_fma(u * lens->fx, factor, rp_fma(r2, lens->p2_fx, lens->cx));
    *y = rp_fma(v * lens->fy, factor, rp_fma(r2, lens->p1_fy, lens->cy));
}

#ifdef RP_HOST_HALF
#include "formats/calibration/lens.h"
#include "geometry/matrix.h"

/* The options of every stage that reads a lens, after its file. */
#define RP_LENS_OPTION_ROWS                                                                                  \
    {"entry", "NAME", "which of the file's cameras; that of the camera's name unless given",                 \
     .optional = true},                                                                                      \
        {"model", "pinhole|fisheye", "for four coefficients of no stated model", .optional = true,           \
         .choices = "pinhole|fisheye"},                                                                      \
    {                                                                                                        \
        "size", "WxH", "the result's size; the input's unless given", .optional = true, RP_SIZE              \
    }

static rp_lens_request rp_ask_for_lens(const rp_setup *setup, const rp_layout *frame) {
    return (rp_lens_request){.path = rp_option(setup, "value")->text,
                             .camera = setup->camera,
                             .is_alone = setup->camera_count == 1,
                             .entry = rp_option(setup, "entry")->text,
                             .model = (rp_lens_model)(RP_LENS_PINHOLE + rp_option(setup, "model")->choice),
                             .width = frame->width,
                             .height = frame->height};
}

static int rp_set_up_lens(rp_phase *phase, const rp_lens *lens, rp_error *error) {
    RP_TRY(rp_refuse_mosaic(&phase->layout, error));
    double ray[9];
    rp_matrix_multiply(lens->new_matrix, lens->rotation, ray);
    if (!rp_matrix_invert(ray, ray))
        return rp_fail(error, RP_ERROR_INVALID,
                       "the new camera matrix has no inverse; give focal lengths above 0");
    const double *k = lens->distortion, *m = lens->matrix;
    bool fisheye = lens->model == RP_LENS_FISHEYE;
    rp_lens_warp_values *values = phase->values;
    *values = fisheye ? (rp_lens_warp_values){.radial = {k[0], k[1], k[2], k[3]}}
                      : (rp_lens_warp_values){.radial = {k[0], k[1], k[4]},
                                              .below = {k[5], k[6], k[7]},
                                              .twice_p1 = 2 * k[2],
                                              .twice_p2 = 2 * k[3],
                                              .p1_fy = k[2] * m[4],
                                              .p2_fx = k[3] * m[0]};
    values->to_ray = rp_make_projection(ray, &phase->layout);
    values->fx = m[0];
    values->cx = m[2];
    values->fy = m[4];
    values->cy = m[5];
    bool turned = ray[1] != 0 || ray[3] != 0 || ray[6] != 0 || ray[7] != 0 || ray[8] < 0;
    bool rational = !fisheye && (k[5] != 0 || k[6] != 0 || k[7] != 0);
    phase->mode = turned * RP_LENS_TURNED | rational * RP_LENS_RATIONAL | fisheye * RP_LENS_EQUIDISTANT;
    phase->operation = RP_OP_lens_warp;
    phase->values_size = sizeof *values;
    return RP_OK;
}
#endif

#endif
