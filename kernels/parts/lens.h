/* From a pixel of an ideal picture, along its ray, through the lens, to the frame. The models are OpenCV's.
 */
#ifndef RP_KERNELS_PARTS_LENS_H
#define RP_KERNELS_PARTS_LENS_H

#include "kernels/engine/elementary.h"
#include "kernels/parts/lens_precise.h"
#include "kernels/parts/projection.h"

/* The mode's bits. */
enum { RP_LENS_TURNED = 1, RP_LENS_RATIONAL = 2, RP_LENS_EQUIDISTANT = 4, RP_LENS_FOLDS = 8 };

typedef struct rp_lens_warp_values {
    rp_bounds bounds;
    rp_projection to_ray;
    float radial[4], below[3];
    float twice_p1, twice_p2, p1_fy, p2_fx; /* the tangential terms, multiplied out */
    float fx, fy, cx, cy; /* OpenCV's maps leave out the skew, and homographies are fitted to those */
    float last_r2;        /* the turning point, squared */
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
        rp_vf inverse = rp_inverse_ahead(rp_project(ray, 2, *x, *y));
        u = rp_project(ray, 0, *x, *y) * inverse;
        v = rp_project(ray, 1, *x, *y) * inverse;
    }
    rp_vf r2 = rp_fma(u, u, v * v);
    rp_vf factor =
        mode & RP_LENS_EQUIDISTANT ? rp_bend_fisheye(lens, r2) : rp_bend_pinhole(lens, mode, u, v, r2);
    if (mode & RP_LENS_FOLDS)
        factor = rp_select(r2 <= lens->last_r2, factor, rp_invalid());
    *x = rp_fma(u * lens->fx, factor, rp_fma(r2, lens->p2_fx, lens->cx));
    *y = rp_fma(v * lens->fy, factor, rp_fma(r2, lens->p1_fy, lens->cy));
}

#ifdef RP_HOST_HALF
#include "formats/calibration/lens.h"
#include "geometry/lens_survey.h"
#include "geometry/matrix.h"

/* The options of every stage that reads a lens, after its file. */
#define RP_LENS_OPTION_ROWS                                                                                  \
    {"entry", "NAME", "which of the file's cameras; that of the camera's name unless given",                 \
     .optional = true},                                                                                      \
        {"model", "pinhole|fisheye", "for four coefficients of no stated model", .optional = true,           \
         .choices = "pinhole|fisheye"},                                                                      \
        {"frames", "camera|input",                                                                           \
         "what was calibrated: the camera's frames, or this stage's input; see "                             \
         "calibration-files.md#after-other-stages",                                                          \
         .optional = true, .choices = "camera|input"},                                                       \
    {                                                                                                        \
        "size", "WxH", "the result's size; the input's unless given", .optional = true, RP_SIZE              \
    }

static rp_lens_request rp_ask_for_lens(const rp_setup *setup, const rp_layout *frame) {
    const rp_argument *entry = rp_option(setup, "entry");
    return (rp_lens_request){
        .path = rp_option(setup, "value")->text,
        .own = frame->changes & RP_CHANGED_CAMERA ? NULL : frame->lens,
        .camera = setup->camera,
        .camera_count = setup->camera_count,
        .entry = entry->text,
        .is_own_entry = entry->text && (!entry->for_all || entry->for_all->text != entry->text),
        .model = (rp_lens_model)(RP_LENS_PINHOLE + rp_option(setup, "model")->choice),
        .frames = (rp_lens_frames)(RP_FRAMES_OF_CAMERA + rp_option(setup, "frames")->choice),
        .width = frame->width,
        .height = frame->height,
        .placement = frame->placement};
}

static int rp_take_lens(const rp_lens_request *request, rp_phase *phase, rp_lens *lens, rp_error *error) {
    rp_lens_use use;
    RP_TRY(rp_refuse_mosaic(&phase->layout, error));
    RP_TRY(rp_lens_read(request, lens, &use, error));
    phase->claim = (rp_claim){use.entry, use.is_for_one_camera, use.pair, use.rows};
    if (request->rectify) {
        phase->layout.placement = rp_warped_placement(&phase->layout.placement);
        phase->layout.placement.rectified = use.rectified;
        phase->is_placed = true;
    }
    return RP_OK;
}

static int rp_check_lenses(const rp_claim *a, const rp_claim *b, const char *file, rp_error *error) {
    if (a->item == b->item && (a->is_exclusive || b->is_exclusive))
        return rp_fail(error, RP_ERROR_INVALID,
                       "both would take the same camera's entry of %s; give each its own with entry@CAM=NAME "
                       "or {cam} in the "
                       "path, or, if they do share a lens, give each a stage of its own with only=",
                       file);
    if (a->group && a->group == b->group && a->item != b->item && a->terms != b->terms)
        return rp_fail(
            error, RP_ERROR_INVALID,
            "%s makes them a pair, but earlier stages have moved them differently, so their rows would "
            "not agree; move both alike, or after this stage",
            file ? file : "the input");
    return RP_OK;
}

/* The largest radius of the rays that a picture's pixels look along. It is at a corner. */
static double rp_widest_ray(const double to_ray[9], const rp_layout *picture) {
    double widest = 0;
    for (int corner = 0; corner < 4; corner++) {
        double ray[3] = {corner & 1 ? picture->width - 1 : 0, corner & 2 ? picture->height - 1 : 0, 1};
        rp_matrix_apply(to_ray, ray, ray);
        widest = ray[2] > 0 ? fmax(widest, hypot(ray[0], ray[1]) / ray[2]) : INFINITY;
    }
    return widest;
}

static void rp_set_up_precise_lens(rp_phase *phase, const rp_lens *lens, const double ray[9],
                                   double last_r2) {
    const double *m = lens->matrix;
    rp_lens_precise_values *values = phase->values;
    *values = (rp_lens_precise_values){.fx = m[0], .fy = m[4], .cx = m[2], .cy = m[5], .last_r2 = last_r2};
    memcpy(values->to_ray, ray, sizeof values->to_ray);
    memcpy(values->k, lens->distortion, sizeof values->k);
    phase->mode = lens->model == RP_LENS_FISHEYE;
    phase->operation = RP_OP_lens_precise;
    phase->values_size = sizeof *values;
}

static void rp_set_up_float_lens(rp_phase *phase, const rp_lens *lens, const double ray[9], double last_r2) {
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
    values->last_r2 = (float)last_r2;
    bool turned = ray[1] != 0 || ray[3] != 0 || ray[6] != 0 || ray[7] != 0 || ray[8] < 0;
    bool rational = !fisheye && (k[5] != 0 || k[6] != 0 || k[7] != 0);
    phase->mode = turned * RP_LENS_TURNED | rational * RP_LENS_RATIONAL | fisheye * RP_LENS_EQUIDISTANT |
                  (last_r2 < INFINITY) * RP_LENS_FOLDS;
    phase->operation = RP_OP_lens_warp;
    phase->values_size = sizeof *values;
}

static int rp_set_up_lens(rp_phase *phase, const rp_lens_request *request, const rp_lens *lens,
                          rp_error *error) {
    const double tolerated =
        0.003; /* of the promised 0.005 pixel; the rest is for the position's own rounding */
    double ray[9];
    rp_matrix_multiply(lens->new_matrix, lens->rotation, ray);
    if (!rp_matrix_invert(ray, ray))
        return rp_fail(error, RP_ERROR_INVALID,
                       "the new camera matrix has no inverse; give focal lengths above 0");
    rp_lens_survey survey =
        rp_survey_lens(lens, rp_widest_ray(ray, &phase->layout), request->width, request->height);
    double last_r2 = survey.turning_point * survey.turning_point;
    if (survey.float_error > tolerated)
        rp_set_up_precise_lens(phase, lens, ray, last_r2);
    else
        rp_set_up_float_lens(phase, lens, ray, last_r2);
    return RP_OK;
}
#endif

#endif
