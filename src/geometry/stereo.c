/* Bouguet's method: each camera turns halfway to the other, then both turn until the baseline lies along an
 * axis. Where the method leaves a choice (points, iterations), ours is OpenCV's, so that its maps match. */
#include "geometry/stereo.h"

#include "geometry/matrix.h"

#include <math.h>
#include <string.h>

enum { SPANS = 8 }; /* between the points that stand for a side of the frame */

/* Returns the axis along which the baseline ends up: 0 for x, 1 for y. */
static int turn_cameras(rp_lens pair[2], const rp_pose *pose) {
    double half[9], back[9], baseline[3], level[9];
    rp_rotation_halve(pose->rotation, half);
    rp_matrix_transpose(half, back);
    rp_matrix_apply(back, pose->translation, baseline);
    int axis = pair->model == RP_LENS_PINHOLE && fabs(baseline[0]) <= fabs(baseline[1]);
    double sign = baseline[axis] > 0 ? 1 : -1, x = axis ? 0 : sign, y = axis ? sign : 0;
    double normal[3] = {-baseline[2] * y, baseline[2] * x, baseline[0] * y - baseline[1] * x};
    rp_rotation_from_quaternion(rp_vector_length(baseline) + fabs(baseline[axis]), normal, level);
    rp_matrix_multiply(level, half, pair[0].rotation);
    rp_matrix_multiply(level, back, pair[1].rotation);
    return axis;
}

/* Where a pixel lands on the turned camera's plane z = 1. */
static void rectify_pixel(const rp_lens *lens, double x, double y, double point[2]) {
    double ray[3];
    rp_lens_unproject(lens, x, y, ray);
    rp_matrix_apply(lens->rotation, ray, ray);
    point[0] = ray[0] / ray[2];
    point[1] = ray[1] / ray[2];
}

typedef struct new_camera {
    double focal, centre[2];
} new_camera;

/* The focal length at which the picture just fits inside the lens's rectified border. */
static double focal_to_fill(const rp_lens *lens, const double last[2], const double centre[2]) {
    double focal = 0;
    for (int axis = 0; axis < 2; axis++) {
        double low = -INFINITY, high = INFINITY, point[2];
        for (int i = 0; i <= SPANS; i++) {
            double along = last[!axis] * i / SPANS;
            rectify_pixel(lens, axis ? along : 0, axis ? 0 : along, point);
            low = fmax(low, point[axis]);
            rectify_pixel(lens, axis ? along : last[0], axis ? last[1] : along, point);
            high = fmin(high, point[axis]);
        }
        focal = fmax(focal, fmax(centre[axis] / -low, (last[axis] - centre[axis]) / high));
    }
    return focal;
}

/* The focal length at which the picture just holds all that the lens sees. */
static double focal_to_hold(const rp_lens *lens, const double last[2], const double centre[2]) {
    double low[2] = {INFINITY, INFINITY}, high[2] = {-INFINITY, -INFINITY}, focal = INFINITY;
    for (int row = 0; row <= SPANS; row++) {
        for (int column = 0; column <= SPANS; column++) {
            double point[2];
            rectify_pixel(lens, last[0] * column / SPANS, last[1] * row / SPANS, point);
            for (int axis = 0; axis < 2; axis++) {
                low[axis] = fmin(low[axis], point[axis]);
                high[axis] = fmax(high[axis], point[axis]);
            }
        }
    }
    for (int axis = 0; axis < 2; axis++)
        focal = fmin(focal, fmin(centre[axis] / -low[axis], (last[axis] - centre[axis]) / high[axis]));
    return focal;
}

static new_camera fit_pinholes(const rp_lens pair[2], int baseline_axis, int width, int height,
                               double alpha) {
    int across = baseline_axis ? 0 : 4;
    double focal = (pair[0].matrix[across] + pair[1].matrix[across]) / 2, last[2] = {width - 1, height - 1};
    new_camera camera = {.centre = {last[0] / 2, last[1] / 2}};
    for (int corner = 0; corner < 8; corner++) {
        double point[2];
        rectify_pixel(&pair[corner / 4], corner & 1 ? last[0] : 0, corner & 2 ? last[1] : 0, point);
        for (int axis = 0; axis < 2; axis++)
            camera.centre[axis] -= focal * point[axis] / 8;
    }
    camera.focal =
        fmax(focal_to_fill(&pair[0], last, camera.centre), focal_to_fill(&pair[1], last, camera.centre));
    if (alpha > 0)
        camera.focal += alpha * (fmin(focal_to_hold(&pair[0], last, camera.centre),
                                      focal_to_hold(&pair[1], last, camera.centre)) -
                                 camera.focal);
    return camera;
}

/* Centres the midpoints of the frame's edges, and zooms until the nearest of them reaches the border; with an
 * alpha of 1, the furthest. */
static new_camera fit_fisheye(const rp_lens *lens, int width, int height, double alpha) {
    int middle_x = width / 2, middle_y = height / 2;
    double edges[4][2] = {{middle_x, 0}, {width, middle_y}, {middle_x, height}, {0, middle_y}};
    double mean[2] = {0, 0}, low[2] = {INFINITY, INFINITY}, high[2] = {-INFINITY, -INFINITY};
    for (int edge = 0; edge < 4; edge++) {
        double point[2];
        rectify_pixel(lens, edges[edge][0], edges[edge][1], point);
        for (int axis = 0; axis < 2; axis++) {
            mean[axis] += point[axis] / 4;
            low[axis] = fmin(low[axis], point[axis]);
            high[axis] = fmax(high[axis], point[axis]);
        }
    }
    double aspect = lens->matrix[0] / lens->matrix[4];
    double focal = fmax(width / 2.0 / fmin(mean[0] - low[0], high[0] - mean[0]),
                        height / 2.0 / fmin(mean[1] - low[1], high[1] - mean[1]));
    double widest = fmin(width / 2.0 / fmax(mean[0] - low[0], high[0] - mean[0]),
                         height / 2.0 / fmax(mean[1] - low[1], high[1] - mean[1]));
    focal += alpha * (widest - focal);
    return (new_camera){focal / aspect, {width / 2.0 - focal * mean[0], height / 2.0 - focal * mean[1]}};
}

static new_camera fit_fisheyes(const rp_lens pair[2], int width, int height, double alpha) {
    new_camera a = fit_fisheye(&pair[0], width, height, alpha),
               b = fit_fisheye(&pair[1], width, height, alpha);
    return (new_camera){fmin(a.focal, b.focal),
                        {(a.centre[0] + b.centre[0]) / 2, (a.centre[1] + b.centre[1]) / 2}};
}

bool rp_stereo_rectify(rp_lens pair[2], const rp_pose *pose, int width, int height, double alpha) {
    int axis = turn_cameras(pair, pose);
    new_camera camera = pair->model == RP_LENS_FISHEYE ? fit_fisheyes(pair, width, height, alpha)
                                                       : fit_pinholes(pair, axis, width, height, alpha);
    double matrix[9] = {camera.focal, 0, camera.centre[0], 0, camera.focal, camera.centre[1], 0, 0, 1};
    for (int i = 0; i < 2; i++)
        memcpy(pair[i].new_matrix, matrix, sizeof matrix);
    /* Fails for cameras that look along their baseline, which would turn away from their view, and for a
     * rotation near 180 degrees, whose half is ambiguous. */
    double facing = fmin(pair[0].rotation[8], pair[1].rotation[8]);
    return facing > 0.1 && camera.focal > 0 && isfinite(camera.focal + camera.centre[0] + camera.centre[1]) &&
           pose->rotation[0] + pose->rotation[4] + pose->rotation[8] > -0.999;
}
