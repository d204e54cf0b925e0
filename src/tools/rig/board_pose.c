/* Seen along the line to its middle, a board's picture is nearly an affine one. That gives its distance and
 * its tilt, but not which way it is tilted, so both ways are refined. */
#include "tools/rig/board_pose.h"

#include "geometry/matrix.h"
#include "tools/rig/adjust.h"

#include <math.h>

/* As an equidistant lens would have it, which is near enough for any. */
static void rough_ray(const rp_camera_model *model, const double pixel[2], double ray[3]) {
    const double *k = model->lens.matrix;
    ray[0] = (pixel[0] - k[2]) / k[0];
    ray[1] = (pixel[1] - k[5]) / k[4];
    double angle = hypot(ray[0], ray[1]);
    for (int i = 0; i < 2 && angle > 0; i++)
        ray[i] *= sin(angle) / angle;
    ray[2] = cos(angle);
}

/* The rotation that takes the corners' mean ray to the z axis. */
static void face_board(const rp_camera_model *model, const rp_board_view *view, double rotation[9]) {
    double sum[3] = {0}, ray[3];
    for (int at = 0; at < view->count; at++) {
        rough_ray(model, view->corners[at].pixel, ray);
        for (int i = 0; i < 3; i++)
            sum[i] += ray[i];
    }
    rp_rotation_from_quaternion(rp_vector_length(sum) + sum[2], (double[]){sum[1], -sum[0], 0}, rotation);
}

/* From the board's (x, y, 1) to the plane z = 1 that faces it. Also gives the mean of the former. */
static bool fit_affine(const rp_target *target, const rp_camera_model *model, const rp_board_view *view,
                       const double facing[9], double affine[9], double mean[3]) {
    double normal[9] = {0}, moments[9] = {0};
    for (int at = 0; at < view->count; at++) {
        double point[3], ray[3];
        rp_board_point(target, view->corners[at].id, point);
        point[2] = 1;
        rough_ray(model, view->corners[at].pixel, ray);
        rp_matrix_apply(facing, ray, ray);
        for (int i = 0; i < 9; i++) {
            normal[i] += point[i / 3] * point[i % 3] / view->count;
            moments[i] += ray[i / 3] / fmax(ray[2], 0.3) * point[i % 3] / view->count;
        }
    }
    for (int i = 0; i < 3; i++)
        mean[i] = i < 2 ? normal[6 + i] : 0;
    if (!rp_matrix_invert(normal, normal))
        return false;
    rp_matrix_multiply(moments, normal, affine);
    return true;
}

/* The affine matrix's 2x2 part is the rotation's, over the distance. `way` is 1 or -1. */
static rp_pose complete_pose(const double affine[9], const double mean[3], int way) {
    double a = affine[0], b = affine[1], c = affine[3], d = affine[4];
    double distance = 2 / (hypot(a + d, b - c) + hypot(a - d, b + c));
    double x[3] = {a * distance, c * distance, 0}, y[3] = {b * distance, d * distance, 0};
    x[2] = way * sqrt(fmax(1 - x[0] * x[0] - x[1] * x[1], 0));
    y[2] = way * copysign(sqrt(fmax(1 - y[0] * y[0] - y[1] * y[1], 0)), -(x[0] * y[0] + x[1] * y[1]));
    rp_pose pose;
    for (size_t i = 0; i < 3; i++) {
        pose.rotation[3 * i] = x[i];
        pose.rotation[3 * i + 1] = y[i];
        pose.rotation[3 * i + 2] = x[(i + 1) % 3] * y[(i + 2) % 3] - x[(i + 2) % 3] * y[(i + 1) % 3];
        double seen = i < 2 ? affine[3 * i] * mean[0] + affine[3 * i + 1] * mean[1] + affine[3 * i + 2] : 1;
        pose.translation[i] = seen * distance - x[i] * mean[0] - y[i] * mean[1];
    }
    return pose;
}

int rp_find_board_pose(const rp_target *target, const rp_camera_model *model, const rp_board_view *view,
                       double scale, rp_pose *pose, rp_error *error) {
    rp_bundle_camera camera = {.model = *model, .pose = RP_POSE_IDENTITY};
    rp_board_shot shot = {0};
    rp_board_view own = {.corners = view->corners, .count = view->count, .weight = 1};
    rp_bundle one = {target, &camera, &shot, &own, 1, 1, .view_count = 1};
    rp_pose back = RP_POSE_IDENTITY;
    double facing[9], affine[9], mean[3], least = INFINITY;
    face_board(model, view, facing);
    rp_matrix_transpose(facing, back.rotation);
    *pose = (rp_pose){RP_MATRIX_IDENTITY, {0, 0, 1}};
    bool has_area = fit_affine(target, model, view, facing, affine, mean);
    for (int way = -1; has_area && way <= 1; way += 2) {
        shot.pose = complete_pose(affine, mean, way);
        shot.pose = rp_pose_chain(&shot.pose, &back);
        RP_TRY(rp_adjust_shots(&one, 0, error));
        if (scale > 0)
            RP_TRY(rp_adjust_shots(&one, scale, error));
        double cost = rp_view_cost(&own, scale);
        if (cost < least) {
            least = cost;
            *pose = shot.pose;
        }
    }
    shot.pose = *pose;
    rp_measure_bundle(&one);
    return RP_OK;
}
