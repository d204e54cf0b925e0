/* The fisheye model can follow any lens roughly, so it is fitted first, and the others start from it. */
#include "tools/rig/lenses.h"

#include "tools/rig/adjust.h"
#include "tools/rig/board_pose.h"
#include "tools/rig/outliers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A camera as a rig of its own, under each model. The views borrow their corners. */
typedef struct lone_fit {
    rp_bundle bundles[RP_MODEL_KINDS];
    rp_bundle_camera cameras[RP_MODEL_KINDS];
    int status;
    rp_error error;
} lone_fit;

typedef struct fitter {
    rp_bundle *bundle;
    rp_pool *pool;
    lone_fit *fits;
} fitter;

static int extract(const rp_bundle *bundle, int camera, rp_bundle_camera *copy, rp_bundle *lone,
                   rp_error *error) {
    int count = rp_sum_up(bundle, camera).views;
    *copy = bundle->cameras[camera];
    copy->pose = (rp_pose)RP_POSE_IDENTITY;
    *lone = (rp_bundle){bundle->target, copy, calloc(count, sizeof(rp_board_shot)),
                        calloc(count, sizeof(rp_board_view)), .camera_count = 1};
    if (!lone->shots || !lone->views)
        return rp_fail_memory(error);
    RP_EACH_VIEW(view, bundle)
        if (view->camera == camera)
            lone->views[lone->view_count++] =
                (rp_board_view){0, lone->shot_count++, view->corners, view->count, .weight = 1};
    return RP_OK;
}

/* Of every `stride`-th view. Gives the sum of the logarithms of their errors, which a bad view moves little.
 */
static int place_boards(rp_bundle *lone, int stride, double scale, double *score, rp_error *error) {
    *score = 0;
    for (int i = 0; i < lone->view_count; i += stride) {
        RP_TRY(rp_find_board_pose(lone->target, &lone->cameras->model, &lone->views[i], scale,
                                  &lone->shots[i].pose, error));
        int count = 0;
        double squares = rp_view_squares(&lone->views[i], &count);
        *score += log(squares / count + 0.01);
    }
    return RP_OK;
}

/* From a fisheye of 300 degrees to a lens of 2. */
static int scan_focal_lengths(rp_bundle *lone, rp_error *error) {
    enum { STEPS = 15, VIEWS = 10 };
    rp_bundle_camera *camera = lone->cameras;
    rp_camera_model best = {0};
    double least = INFINITY, score;
    for (int step = 0; step < STEPS; step++) {
        double focal = 0.125 * hypot(camera->width, camera->height) * pow(1.48, step);
        camera->model = rp_plain_model(
            RP_FISHEYE, (double[]){focal, 0, camera->width / 2.0, 0, focal, camera->height / 2.0, 0, 0, 1});
        RP_TRY(place_boards(lone, (int)rp_divide_up(lone->view_count, VIEWS), 0, &score, error));
        if (!step || score < least) {
            least = score;
            best = camera->model;
        }
    }
    camera->model = best;
    return RP_OK;
}

static int fit_fisheye(rp_bundle *lone, rp_pool *pool, rp_error *error) {
    RP_TRY(scan_focal_lengths(lone, error));
    /* Twice, as a board may have been tilted the wrong way to suit the first guess, or a wrong corner. */
    for (int round = 0; round < 2; round++) {
        double unused;
        RP_TRY(place_boards(lone, 1, round ? rp_outlier_limit(lone, 0) : 0, &unused, error));
        RP_TRY(rp_adjust_robustly(lone, pool, error));
    }
    return RP_OK;
}

static int fit_from_fisheye(const rp_bundle *fisheye, rp_model_kind kind, rp_bundle *lone, rp_pool *pool,
                            rp_error *error) {
    const rp_lens *from = &fisheye->cameras->model.lens;
    rp_camera_model *model = &lone->cameras->model;
    *model = rp_plain_model(kind, from->matrix);
    if (kind == RP_RATIONAL) { /* by the Pade approximant of atan(r) / r */
        model->lens.distortion[0] = 4.0 / 15 + from->distortion[0];
        model->lens.distortion[5] = 3.0 / 5;
    }
    memcpy(lone->shots, fisheye->shots, lone->shot_count * sizeof *lone->shots);
    return rp_adjust_robustly(lone, pool, error);
}

/* Residuals count only up to one limit for all models, so that wrong corners decide nothing. */
static void compare_models(lone_fit *fit, double errors[RP_MODEL_KINDS]) {
    double limit = INFINITY;
    for (int kind = 0; kind < RP_MODEL_KINDS; kind++) {
        rp_measure_bundle(&fit->bundles[kind]);
        limit = fmin(limit, 2 * rp_outlier_limit(&fit->bundles[kind], 0));
    }
    for (int kind = 0; kind < RP_MODEL_KINDS; kind++) {
        double squares = 0;
        int count = 0;
        rp_measure_bundle(&fit->bundles[kind]);
        RP_EACH_VIEW(view, &fit->bundles[kind])
            for (int i = 0; i < view->count; i++, count++)
                squares +=
                    pow(fmin(hypot(view->corners[i].residual[0], view->corners[i].residual[1]), limit), 2);
        errors[kind] = sqrt(squares / count);
    }
}

static int fit_models(const fitter *self, int camera, lone_fit *fit, rp_error *error) {
    for (int kind = 0; kind < RP_MODEL_KINDS; kind++)
        RP_TRY(extract(self->bundle, camera, &fit->cameras[kind], &fit->bundles[kind], error));
    rp_bundle *fisheye = &fit->bundles[RP_FISHEYE];
    RP_TRY(fit_fisheye(fisheye, self->pool, error));
    RP_TRY(fit_from_fisheye(fisheye, RP_PINHOLE, &fit->bundles[RP_PINHOLE], self->pool, error));
    RP_TRY(fit_from_fisheye(fisheye, RP_RATIONAL, &fit->bundles[RP_RATIONAL], self->pool, error));
    compare_models(fit, self->bundle->cameras[camera].model_errors);
    return RP_OK;
}

static void fit_camera(void *user, int64_t camera, int seat) {
    (void)seat;
    const fitter *self = user;
    lone_fit *fit = &self->fits[camera];
    fit->status = fit_models(self, (int)camera, fit, &fit->error);
}

/* ---- Choosing ---- */

/* Over about 130 degrees, and nearer to equidistant than to rectilinear, whose first coefficient is 1/3. */
static bool is_wide(const rp_bundle_camera *as_fisheye) {
    return fmax(as_fisheye->width, as_fisheye->height) / 2 / rp_focal_length(&as_fisheye->model) > 1.15 &&
           as_fisheye->model.lens.distortion[0] < 0.15;
}

static bool are_alike(const rp_bundle_camera *a, const rp_bundle_camera *b) {
    return a->width == b->width && a->height == b->height &&
           fabs(log(rp_focal_length(&a->model) / rp_focal_length(&b->model))) < 0.1;
}

/* Whether no other model is clearly better. Only the fisheye model holds out to a wide lens's edge. */
static bool suits(const fitter *self, int camera, rp_model_kind kind) {
    const double *errors = self->bundle->cameras[camera].model_errors;
    double margin = kind == RP_FISHEYE && is_wide(&self->fits[camera].cameras[RP_FISHEYE]) ? 1.3 : 1.05;
    return errors[kind] <=
           margin * fmin(fmin(errors[RP_PINHOLE], errors[RP_RATIONAL]), errors[RP_FISHEYE]) + 0.005;
}

static bool suits_all_alike(const fitter *self, int camera, rp_model_kind kind) {
    for (int other = 0; other < self->bundle->camera_count; other++)
        if (are_alike(&self->fits[camera].cameras[RP_FISHEYE], &self->fits[other].cameras[RP_FISHEYE]) &&
            !suits(self, other, kind))
            return false;
    return suits(self, camera, kind);
}

/* The plainest that suits. Cameras that are alike get the same if they can, as a stereo pair needs that. */
static rp_model_kind choose_model(const fitter *self, int camera) {
    bool wide = is_wide(&self->fits[camera].cameras[RP_FISHEYE]);
    const rp_model_kind order[] = {wide ? RP_FISHEYE : RP_PINHOLE, wide ? RP_PINHOLE : RP_FISHEYE,
                                   RP_RATIONAL};
    for (int i = 0; i < RP_MODEL_KINDS; i++)
        if (suits_all_alike(self, camera, order[i]))
            return order[i];
    return suits(self, camera, order[0]) ? order[0] : suits(self, camera, order[1]) ? order[1] : order[2];
}

static int adopt(const fitter *self, int camera, rp_bundle *lone, rp_error *error) {
    rp_measure_bundle(lone);
    rp_mark_outliers(lone);
    RP_TRY(rp_adjust_finally(lone, rp_sum_up(lone, 0).rms / M_SQRT2, self->pool, error));
    self->bundle->cameras[camera].model = lone->cameras->model;
    const rp_board_view *from = lone->views;
    RP_EACH_VIEW(view, self->bundle) {
        if (view->camera != camera)
            continue;
        view->state = from->state;
        view->lone_pose = lone->shots[from++->shot].pose;
        view->lone_squares = rp_view_squares(view, &(int){0});
    }
    return RP_OK;
}

static int fit_all(fitter *self, int wanted, rp_error *error) {
    int count = self->bundle->camera_count;
    rp_pool_share(self->pool, count, fit_camera, self);
    for (const lone_fit *fit = self->fits; fit < self->fits + count; fit++)
        if (fit->status != RP_OK)
            return rp_fail(error, fit->status, "%s", fit->error.message);
    for (int camera = 0; camera < count; camera++) {
        int kind = wanted == RP_ANY_MODEL ? (int)choose_model(self, camera) : wanted;
        /* A copy, so that the choices that follow see the same numbers. */
        rp_bundle_camera chosen = self->fits[camera].cameras[kind];
        rp_bundle lone = self->fits[camera].bundles[kind];
        lone.cameras = &chosen;
        RP_TRY(adopt(self, camera, &lone, error));
    }
    return RP_OK;
}

int rp_fit_lenses(rp_bundle *bundle, int wanted, rp_pool *pool, rp_error *error) {
    fitter self = {bundle, pool, calloc(bundle->camera_count, sizeof *self.fits)};
    if (!self.fits)
        return rp_fail_memory(error);
    int status = fit_all(&self, wanted, error);
    for (int camera = 0; camera < bundle->camera_count; camera++) {
        for (int kind = 0; kind < RP_MODEL_KINDS; kind++) {
            free(self.fits[camera].bundles[kind].shots);
            free(self.fits[camera].bundles[kind].views);
        }
    }
    free(self.fits);
    return status;
}
