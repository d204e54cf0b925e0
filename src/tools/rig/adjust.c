/* Levenberg-Marquardt. A shot's pose is tied only to the cameras that saw it, so the poses are eliminated
 * shot by shot (the Schur complement), and only the cameras' numbers are solved for together. */
#include "tools/rig/adjust.h"

#include "geometry/matrix.h"
#include "tools/rig/cholesky.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A step in a pose is a rotation vector and a shift. A view's unknowns are its shot's pose, then those of its
 * camera: the lens's numbers and the pose, as far as they are free. */
enum { POSE = 6, MOST_OF_CAMERA = RP_MODEL_NUMBERS + POSE, MOST_OF_VIEW = POSE + MOST_OF_CAMERA };

/* The residual, on each axis, of a corner for which the model has no pixel. */
static const double unseen = 1e4;

typedef struct goal {
    bool frees_cameras;
    double scale;     /* of Cauchy's loss, in pixels; 0 for least squares */
    double noise;     /* of a corner on one axis, by which the coefficients' usual sizes are weighed */
    double tolerance; /* it ends when a step gains less than this share of the cost */
    int most_steps;
} goal;

typedef struct view_terms {
    double cost;
    double normal[MOST_OF_VIEW][MOST_OF_VIEW], gradient[MOST_OF_VIEW]; /* only the lower triangle is filled */
    double coupling[MOST_OF_CAMERA][POSE]; /* to the shot, divided by the shot's factor */
} view_terms;

typedef struct shot_terms {
    double factor[POSE * POSE], step[POSE];
    rp_pose before;
} shot_terms;

typedef struct camera_terms {
    int first, lens_count, count; /* of its unknowns in the reduced system */
    rp_camera_model model_before;
    rp_pose pose_before;
} camera_terms;

typedef struct adjuster {
    rp_bundle *bundle;
    rp_pool *pool;
    goal goal;
    camera_terms *cameras;
    shot_terms *shots;
    view_terms *views;
    int size; /* of the reduced system */
    double *matrix, *step;
} adjuster;

/* ---- The cost and its derivatives ---- */

static void measure_view(const rp_bundle *bundle, rp_board_view *view) {
    const rp_bundle_camera *camera = &bundle->cameras[view->camera];
    rp_pose pose = rp_pose_chain(&bundle->shots[view->shot].pose, &camera->pose);
    for (rp_corner *corner = view->corners; corner < view->corners + view->count; corner++) {
        double point[3], pixel[2];
        rp_board_point(bundle->target, corner->id, point);
        rp_pose_apply(&pose, point, point);
        bool is_seen = rp_model_project(&camera->model, point, pixel);
        for (int i = 0; i < 2; i++)
            corner->residual[i] = is_seen ? corner->pixel[i] - pixel[i] : unseen;
    }
}

void rp_measure_bundle(rp_bundle *bundle) {
    RP_EACH_VIEW(view, bundle)
        measure_view(bundle, view);
}

double rp_view_cost(const rp_board_view *view, double scale) {
    double cost = 0, knee = scale * scale;
    for (int i = 0; view->state == RP_VIEW_USED && i < view->count; i++) {
        double square = rp_dot(view->corners[i].residual, view->corners[i].residual, 2);
        if (!view->corners[i].is_outlier)
            cost += knee > 0 ? knee * log1p(square / knee) : square;
    }
    return view->weight * cost;
}

static void cost_view(void *user, int64_t index, int seat) {
    (void)seat;
    adjuster *self = user;
    measure_view(self->bundle, &self->bundle->views[index]);
    self->views[index].cost = rp_view_cost(&self->bundle->views[index], self->goal.scale);
}

/* The weight with which one of a lens's numbers is drawn to 0. */
static double prior_weight(const adjuster *self, const rp_camera_model *model, int number) {
    if (number < RP_DISTORTION)
        return 0;
    return pow(self->goal.noise / rp_models[model->kind].usual_sizes[number - RP_DISTORTION], 2);
}

static double total_cost(adjuster *self) {
    const rp_bundle *bundle = self->bundle;
    rp_pool_share(self->pool, bundle->view_count, cost_view, self);
    double cost = 0;
    for (int i = 0; i < bundle->view_count; i++)
        cost += self->views[i].cost;
    for (int camera = 0; camera < bundle->camera_count; camera++) {
        rp_camera_model *model = &bundle->cameras[camera].model;
        for (int i = 0; i < self->cameras[camera].lens_count; i++)
            cost += prior_weight(self, model, i) * pow(*rp_model_number(model, i), 2);
    }
    return cost;
}

/* The pixel's slope with `*number`, which is a part of the model or of the point. */
static void differentiate(const rp_camera_model *model, const double point[3], const double pixel[2],
                          double *number, double step, double *x_slope, double *y_slope) {
    double before = *number, moved[2];
    *number += step;
    bool is_seen = rp_model_project(model, point, moved);
    *number = before;
    *x_slope = is_seen ? (moved[0] - pixel[0]) / step : 0;
    *y_slope = is_seen ? (moved[1] - pixel[1]) / step : 0;
}

/* From the slopes with a point that lies at `arm` from the centre of the rotation. */
static void pose_slopes(const double arm[3], const double with_point[3], double slopes[POSE]) {
    for (int i = 0; i < 3; i++) {
        slopes[i] = arm[(i + 1) % 3] * with_point[(i + 2) % 3] - arm[(i + 2) % 3] * with_point[(i + 1) % 3];
        slopes[3 + i] = with_point[i];
    }
}

static bool find_slopes(const adjuster *self, const rp_board_view *view, int id,
                        double slopes[2][MOST_OF_VIEW]) {
    const rp_bundle_camera *camera = &self->bundle->cameras[view->camera];
    const rp_pose *shot = &self->bundle->shots[view->shot].pose;
    rp_camera_model model = camera->model;
    double arm[3], point[3], pixel[2], with_point[2][3], back[9];
    rp_board_point(self->bundle->target, id, arm);
    rp_pose_apply(shot, arm, point);
    rp_pose_apply(&camera->pose, point, point);
    rp_matrix_apply(shot->rotation, arm, arm);
    if (!rp_model_project(&model, point, pixel))
        return false;
    double distance = sqrt(rp_dot(point, point, 3));
    for (int i = 0; i < 3; i++)
        differentiate(&model, point, pixel, &point[i], 1e-7 * distance, &with_point[0][i], &with_point[1][i]);
    int lens_count = self->cameras[view->camera].lens_count;
    for (int i = 0; i < lens_count; i++)
        differentiate(&model, point, pixel, rp_model_number(&model, i), 1e-6, &slopes[0][POSE + i],
                      &slopes[1][POSE + i]);
    rp_matrix_transpose(camera->pose.rotation, back);
    for (int axis = 0; axis < 2; axis++) {
        pose_slopes(point, with_point[axis], slopes[axis] + POSE + lens_count);
        rp_matrix_apply(back, with_point[axis], with_point[axis]);
        pose_slopes(arm, with_point[axis], slopes[axis]);
    }
    return true;
}

static void linearise_view(void *user, int64_t index, int seat) {
    (void)seat;
    adjuster *self = user;
    const rp_board_view *view = &self->bundle->views[index];
    view_terms *terms = &self->views[index];
    int count = POSE + self->cameras[view->camera].count;
    double knee = self->goal.scale * self->goal.scale;
    memset(terms, 0, sizeof *terms);
    for (int at = 0; view->state == RP_VIEW_USED && at < view->count; at++) {
        const double *residual = view->corners[at].residual;
        double slopes[2][MOST_OF_VIEW];
        if (view->corners[at].is_outlier || !find_slopes(self, view, view->corners[at].id, slopes))
            continue;
        double weight = view->weight * (knee > 0 ? knee / (knee + rp_dot(residual, residual, 2)) : 1);
        for (int i = 0; i < count; i++) {
            double x = weight * slopes[0][i], y = weight * slopes[1][i];
            terms->gradient[i] += x * residual[0] + y * residual[1];
            for (int j = 0; j <= i; j++)
                terms->normal[i][j] += x * slopes[0][j] + y * slopes[1][j];
        }
    }
}

/* ---- One step ---- */

static double *matrix_row(const adjuster *self, int row) {
    return self->matrix + (size_t)row * self->size;
}

static void add_cameras(adjuster *self, double damping) {
    const rp_bundle *bundle = self->bundle;
    memset(self->matrix, 0, (size_t)self->size * self->size * sizeof *self->matrix);
    memset(self->step, 0, self->size * sizeof *self->step);
    RP_EACH_VIEW(view, bundle) {
        const view_terms *terms = &self->views[view - bundle->views];
        int first = self->cameras[view->camera].first;
        for (int i = 0; i < self->cameras[view->camera].count; i++) {
            self->step[first + i] += terms->gradient[POSE + i];
            for (int j = 0; j <= i; j++)
                matrix_row(self, first + i)[first + j] += terms->normal[POSE + i][POSE + j];
        }
    }
    for (int camera = 0; camera < bundle->camera_count; camera++) {
        rp_camera_model *model = &bundle->cameras[camera].model;
        for (int i = 0, at = self->cameras[camera].first; i < self->cameras[camera].lens_count; i++, at++) {
            matrix_row(self, at)[at] += prior_weight(self, model, i);
            self->step[at] -= prior_weight(self, model, i) * *rp_model_number(model, i);
        }
    }
    for (int i = 0; i < self->size; i++)
        matrix_row(self, i)[i] *= 1 + damping;
}

static void subtract_coupling(adjuster *self, const rp_board_view *view, const rp_board_view *earlier) {
    const camera_terms *rows = &self->cameras[view->camera], *columns = &self->cameras[earlier->camera];
    const view_terms *a = &self->views[view - self->bundle->views];
    const view_terms *b = &self->views[earlier - self->bundle->views];
    for (int i = 0; i < rows->count; i++)
        for (int j = 0; j < columns->count; j++)
            matrix_row(self, rows->first + i)[columns->first + j] -=
                rp_dot(a->coupling[i], b->coupling[j], POSE);
}

static bool eliminate_shot(adjuster *self, const rp_board_view *first, const rp_board_view *end,
                           double damping) {
    shot_terms *shot = &self->shots[first->shot];
    view_terms *terms = &self->views[first - self->bundle->views];
    for (int i = 0; i < POSE; i++) {
        shot->step[i] = 0;
        for (int j = 0; j <= i; j++)
            shot->factor[i * POSE + j] = i == j ? 1e-9 : 0; /* for a shot whose views are all left out */
        for (int view = 0; view < end - first; view++) {
            shot->step[i] += terms[view].gradient[i];
            for (int j = 0; j <= i; j++)
                shot->factor[i * POSE + j] += terms[view].normal[i][j] * (i == j ? 1 + damping : 1);
        }
    }
    if (!rp_cholesky_factor(shot->factor, POSE))
        return false;
    rp_cholesky_forward(shot->factor, POSE, shot->step);
    for (const rp_board_view *view = first; view < end; view++, terms++) {
        const camera_terms *camera = &self->cameras[view->camera];
        for (int i = 0; i < camera->count; i++) {
            memcpy(terms->coupling[i], terms->normal[POSE + i], sizeof terms->coupling[i]);
            rp_cholesky_forward(shot->factor, POSE, terms->coupling[i]);
            self->step[camera->first + i] -= rp_dot(terms->coupling[i], shot->step, POSE);
        }
        for (const rp_board_view *earlier = first; earlier <= view; earlier++)
            subtract_coupling(self, view, earlier);
    }
    return true;
}

/* Leaves the cameras' system factored. */
static bool reduce(adjuster *self, double damping) {
    const rp_bundle *bundle = self->bundle;
    add_cameras(self, damping);
    for (rp_board_view *first = bundle->views, *end; first < bundle->views + bundle->view_count;
         first = end) {
        end = rp_shot_end(bundle, first);
        if (!eliminate_shot(self, first, end, damping))
            return false;
    }
    return rp_cholesky_factor(self->matrix, self->size);
}

static void move_cameras(adjuster *self) {
    for (int index = 0; index < self->bundle->camera_count; index++) {
        rp_bundle_camera *camera = &self->bundle->cameras[index];
        camera_terms *terms = &self->cameras[index];
        const double *step = self->step + terms->first;
        terms->model_before = camera->model;
        terms->pose_before = camera->pose;
        for (int i = 0; i < terms->lens_count; i++)
            *rp_model_number(&camera->model, i) += *step++;
        if (terms->count == terms->lens_count)
            continue;
        rp_pose change = {.translation = {step[3], step[4], step[5]}};
        rp_rotation_from_vector(step, change.rotation);
        camera->pose = rp_pose_chain(&camera->pose, &change);
    }
}

static void move_shots(adjuster *self) {
    const rp_bundle *bundle = self->bundle;
    RP_EACH_VIEW(view, bundle) {
        const camera_terms *camera = &self->cameras[view->camera];
        for (int i = 0; i < camera->count; i++)
            for (int j = 0; j < POSE; j++)
                self->shots[view->shot].step[j] -=
                    self->views[view - bundle->views].coupling[i][j] * self->step[camera->first + i];
    }
    for (int index = 0; index < bundle->shot_count; index++) {
        shot_terms *shot = &self->shots[index];
        rp_pose *pose = &bundle->shots[index].pose;
        double turn[9];
        shot->before = *pose;
        rp_cholesky_back(shot->factor, POSE, shot->step);
        rp_rotation_from_vector(shot->step, turn);
        rp_matrix_multiply(turn, pose->rotation, pose->rotation);
        for (int i = 0; i < 3; i++)
            pose->translation[i] += shot->step[3 + i];
    }
}

/* Takes the step only if it lowers the cost. */
static bool try_step(adjuster *self, double damping, double *cost) {
    rp_bundle *bundle = self->bundle;
    if (!reduce(self, damping))
        return false;
    rp_cholesky_forward(self->matrix, self->size, self->step);
    rp_cholesky_back(self->matrix, self->size, self->step);
    move_cameras(self);
    move_shots(self);
    double reached = total_cost(self);
    if (reached <= *cost) {
        *cost = reached;
        return true;
    }
    for (int i = 0; i < bundle->camera_count; i++) {
        bundle->cameras[i].model = self->cameras[i].model_before;
        bundle->cameras[i].pose = self->cameras[i].pose_before;
    }
    for (int i = 0; i < bundle->shot_count; i++)
        bundle->shots[i].pose = self->shots[i].before;
    return false;
}

static void descend(adjuster *self) {
    double cost = total_cost(self), damping = 1e-4;
    for (int step = 0; step < self->goal.most_steps; step++) {
        double before = cost;
        rp_pool_share(self->pool, self->bundle->view_count, linearise_view, self);
        while (!try_step(self, damping, &cost)) {
            damping *= 10;
            if (damping > 1e6) {
                rp_measure_bundle(self->bundle);
                return;
            }
        }
        damping = fmax(damping / 10, 1e-12);
        if (before - cost <= self->goal.tolerance * cost)
            return;
    }
}

/* ---- The spread ---- */

/* Of one unknown, from the factored system. */
static double variance(const adjuster *self, int unknown) {
    memset(self->step, 0, self->size * sizeof *self->step);
    self->step[unknown] = self->goal.noise;
    rp_cholesky_forward(self->matrix, self->size, self->step);
    return rp_dot(self->step, self->step, self->size);
}

static void find_spreads(adjuster *self) {
    rp_pool_share(self->pool, self->bundle->view_count, linearise_view, self);
    bool is_determined = reduce(self, 0);
    for (int index = 0; index < self->bundle->camera_count; index++) {
        rp_bundle_camera *camera = &self->bundle->cameras[index];
        camera->spread = (rp_spread){INFINITY, INFINITY, INFINITY};
        if (!is_determined)
            continue;
        int first = self->cameras[index].first, end = first + self->cameras[index].count;
        double focal = rp_focal_length(&camera->model);
        camera->spread = (rp_spread){
            sqrt(fmax(variance(self, first + RP_FX), variance(self, first + RP_FY))) / focal,
            sqrt(fmax(variance(self, first + RP_CX), variance(self, first + RP_CY))) / focal,
            index ? sqrt(variance(self, end - 3) + variance(self, end - 2) + variance(self, end - 1)) : 0};
    }
}

/* ---- The calls ---- */

static void lay_out(adjuster *self) {
    for (int i = 0; self->goal.frees_cameras && i < self->bundle->camera_count; i++) {
        camera_terms *camera = &self->cameras[i];
        camera->first = self->size;
        camera->lens_count = RP_DISTORTION + rp_models[self->bundle->cameras[i].model.kind].coefficients;
        camera->count = camera->lens_count + (i ? POSE : 0);
        self->size += camera->count;
    }
}

static int adjust(rp_bundle *bundle, goal wanted, rp_pool *pool, rp_error *error) {
    adjuster self = {bundle,
                     pool,
                     wanted,
                     calloc(bundle->camera_count, sizeof *self.cameras),
                     calloc(bundle->shot_count, sizeof *self.shots),
                     .views = calloc(bundle->view_count, sizeof *self.views)};
    if (self.cameras && self.shots && self.views) {
        lay_out(&self);
        self.matrix = calloc((size_t)(self.size + 1) * (self.size + 1), sizeof *self.matrix);
    }
    int status = self.matrix ? RP_OK : rp_fail_memory(error);
    if (self.matrix) {
        self.step = matrix_row(&self, self.size);
        descend(&self);
        if (wanted.frees_cameras && wanted.scale == 0)
            find_spreads(&self);
    }
    free(self.cameras);
    free(self.shots);
    free(self.views);
    free(self.matrix);
    return status;
}

int rp_adjust_shots(rp_bundle *bundle, double scale, rp_error *error) {
    return adjust(bundle, (goal){.scale = scale, .tolerance = 1e-2, .most_steps = 15}, NULL, error);
}

int rp_adjust_robustly(rp_bundle *bundle, rp_pool *pool, rp_error *error) {
    enum { MOST_ROUNDS = 8 };
    const double rayleigh_median = 1.177, medians = 3;
    rp_measure_bundle(bundle);
    /* At first, large residuals may be those of a bad start, so the scale shrinks by degrees. */
    double scale = rp_sum_up(bundle, RP_ALL_CAMERAS).rms, median = rp_median_residual(bundle, RP_ALL_CAMERAS);
    for (int round = 0; round < MOST_ROUNDS; round++) {
        scale = fmax(scale, medians * median);
        RP_TRY(adjust(bundle, (goal){true, scale, median / rayleigh_median, 1e-3, 30}, pool, error));
        median = rp_median_residual(bundle, RP_ALL_CAMERAS);
        if (scale < 1.2 * medians * median)
            break;
        scale /= 5;
    }
    return RP_OK;
}

int rp_adjust_finally(rp_bundle *bundle, double noise, rp_pool *pool, rp_error *error) {
    return adjust(bundle, (goal){true, 0, noise, 1e-7, 60}, pool, error);
}
