/* Rigs of known geometry, and the corners that they see of a board. */
#ifndef RP_TESTS_TOOLS_RIG_SCENE_H
#define RP_TESTS_TOOLS_RIG_SCENE_H

#include "geometry/matrix.h"
#include "support.h"
#include "tools/rig/solve.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct true_lens {
    rp_model_kind kind;
    int width, height;
    double focal, distortion[8];
} true_lens;

/* Cameras look along the radii of a circle, a step apart. */
typedef struct scene {
    const char *board;   /* 9x6 unless given */
    true_lens lenses[2]; /* they take turns, if there are two */
    int cameras, shots;
    double radius;   /* negative if they look inwards */
    double step;     /* in degrees */
    double distance; /* of the board from a camera */
    double tilt;     /* the most about each axis, in radians */
    double noise, outliers;
    bool shows_through;
    int late_camera, first_late_shot; /* unless the camera is 0, it sees the board moved from then on */
    double lateness;                  /* by up to this, in metres */
    uint64_t seed;

    rp_target target;
    char names[RP_MAX_RIG_CAMERAS][16];
    rp_bundle_camera truth[RP_MAX_RIG_CAMERAS], found[RP_MAX_RIG_CAMERAS];
    rp_bundle bundle;
    rp_verdict verdict;
} scene;

/* From -1 to 1. */
static double chance(scene *s) {
    s->seed = s->seed * 6364136223846793005u + 1442695040888963407u;
    return (double)(s->seed >> 11) / (double)(1ull << 52) - 1;
}

static double gaussian(scene *s) {
    double sum = chance(s);
    sum += chance(s);
    return sum + chance(s);
}

static rp_pose turned_by(double x, double y, double z) {
    rp_pose pose = {0};
    rp_rotation_from_vector((double[]){x, y, z}, pose.rotation);
    return pose;
}

static rp_pose random_pose(scene *s, const double angles[3], const double shifts[3]) {
    double tilt[2], spin = angles[2] * chance(s);
    for (int i = 0; i < 2; i++)
        tilt[i] = angles[i] * chance(s);
    rp_pose first = turned_by(0, 0, spin), then = turned_by(tilt[0], tilt[1], 0);
    for (int i = 0; i < 3; i++)
        then.translation[i] = shifts[i] * chance(s);
    return rp_pose_chain(&first, &then);
}

static void build_rig(scene *s) {
    rp_error error;
    const char *board = s->board ? s->board : "9x6";
    assert_ok(rp_target_parse(board, 0.04, 0, *board == 'c' ? "4x4_1000" : NULL, &s->target, &error), &error);
    for (int i = 0; i < s->cameras; i++) {
        const true_lens *lens = &s->lenses[s->lenses[1].width ? i % 2 : 0];
        snprintf(s->names[i], sizeof s->names[i], "cam%d", i);
        s->truth[i] = s->found[i] = (rp_bundle_camera){s->names[i], lens->width, .height = lens->height};
        double matrix[9] = {lens->focal * (1 + 0.02 * chance(s)), [8] = 1};
        matrix[4] = matrix[0] * 1.002;
        matrix[2] = lens->width * (0.5 + 0.03 * chance(s));
        matrix[5] = lens->height * (0.5 + 0.03 * chance(s));
        s->truth[i].model = rp_plain_model(lens->kind, matrix);
        memcpy(s->truth[i].model.lens.distortion, lens->distortion, sizeof lens->distortion);
        rp_pose place = turned_by(0, -i * s->step * M_PI / 180, 0);
        place.translation[2] = -s->radius;
        /* Every third is upside down. */
        rp_pose mount = turned_by(0.02 * chance(s), 0, i % 3 == 2 ? M_PI : 0);
        s->truth[i].pose = rp_pose_chain(&place, &mount);
    }
    s->bundle = (rp_bundle){&s->target, s->found, .camera_count = s->cameras};
}

/* Each view is numbered in any way that the board allows. */
static void look(scene *s, int camera, const rp_pose *board, rp_target_view *view) {
    const rp_bundle_camera *own = &s->truth[camera];
    rp_pose pose = rp_pose_chain(board, &own->pose);
    const double *r = pose.rotation, *t = pose.translation;
    double facing = (r[2] * t[0] + r[5] * t[1] + r[8] * t[2]) / rp_vector_length(t);
    int symmetry = (int)(4 + 4 * chance(s)) % RP_SYMMETRIES, count = rp_target_corner_count(&s->target);
    symmetry = rp_target_symmetry_kind(&s->target, symmetry) == RP_SYMMETRY_NONE ? 0 : symmetry;
    view->count = 0;
    for (int id = 0; id < count && (s->shows_through ? fabs(facing) : facing) > 0.4; id++) {
        double point[3], pixel[2], ray[3];
        rp_board_point(&s->target, id, point);
        rp_pose_apply(&pose, point, point);
        if (!rp_model_project(&own->model, point, pixel) || fmin(pixel[0], pixel[1]) < 0 ||
            pixel[0] > own->width || pixel[1] > own->height ||
            !rp_lens_ray(&own->model.lens, pixel[0], pixel[1], ray) ||
            fabs(ray[2] - point[2] / rp_vector_length(point)) > 1e-6 || ray[2] < -0.2)
            continue;
        double noise = fabs(chance(s)) < s->outliers ? 8 : s->noise;
        for (int i = 0; i < 2; i++)
            pixel[i] += noise * gaussian(s);
        view->corners[view->count++] =
            (rp_target_corner){rp_target_renumber(&s->target, symmetry, id), pixel[0], pixel[1]};
    }
    view->count = s->target.is_charuco || view->count == count ? view->count : 0;
}

/* In front of each camera in turn, anywhere in its frame. */
static rp_pose hold_board(scene *s, int shot) {
    const rp_bundle_camera *own = &s->truth[shot % s->cameras];
    double ray[3], x, y;
    do {
        x = own->width * (0.5 + 0.42 * chance(s));
        y = own->height * (0.5 + 0.42 * chance(s));
    } while (!rp_lens_ray(&own->model.lens, x, y, ray));
    rp_pose board = random_pose(s, (double[]){s->tilt, s->tilt, M_PI}, (double[]){0, 0, 0.3 * s->distance});
    rp_pose aim = {0}, back = rp_pose_inverse(&own->pose);
    rp_rotation_from_quaternion(1 + ray[2], (double[]){-ray[1], ray[0], 0}, aim.rotation);
    board.translation[2] += s->distance;
    rp_pose aimed = rp_pose_chain(&board, &aim);
    if (s->tilt == 0) /* then all its planes are parallel */
        memcpy(aimed.rotation, board.rotation, sizeof board.rotation);
    return rp_pose_chain(&aimed, &back);
}

static void add_shot(scene *s, const rp_pose *board, bool is_late) {
    enum { MOST = 128 };
    static rp_target_corner corners[RP_MAX_RIG_CAMERAS][MOST];
    rp_target_view views[RP_MAX_RIG_CAMERAS];
    double way = is_late ? s->lateness : 0;
    rp_pose motion = random_pose(s, (double[]){way, way, way}, (double[]){way, way, way});
    rp_pose later = rp_pose_chain(&motion, board);
    for (int i = 0; i < s->cameras; i++) {
        views[i] = (rp_target_view){.corners = corners[i]};
        look(s, i, i && i == s->late_camera ? &later : board, &views[i]);
        s->found[i].frames++;
        s->found[i].boards += views[i].count >= RP_FEWEST_CORNERS;
    }
    rp_error error;
    assert_ok(rp_bundle_add_shot(&s->bundle, "shot", views, &error), &error);
}

static void shoot(scene *s) {
    build_rig(s);
    for (int shot = 0; shot < s->shots; shot++) {
        rp_pose board = hold_board(s, shot);
        add_shot(s, &board, shot >= s->first_late_shot);
    }
}

static void solve(scene *s, int model) {
    rp_error error;
    rp_pool *pool;
    assert_ok(rp_pool_open(2, &pool, &error), &error);
    assert_ok(rp_solve_rig(&s->bundle, model, pool, &s->verdict, &error), &error);
    rp_pool_close(pool);
}

static void clear(scene *s) {
    rp_bundle_free(&s->bundle);
    free(s->verdict.findings.data);
}

static double focal_error(const scene *s) {
    double most = 0;
    for (int i = 0; i < s->cameras; i++)
        most =
            fmax(most, fabs(rp_focal_length(&s->found[i].model) / rp_focal_length(&s->truth[i].model) - 1));
    return most;
}

/* As a share of the rig's size. */
static double position_error(const scene *s) {
    double most = 0, size = 1e-9;
    for (int i = 0; i < s->cameras; i++) {
        rp_pose truth = rp_pose_between(&s->truth[i].pose, &s->truth->pose);
        rp_pose found = rp_pose_inverse(&s->found[i].pose);
        size = fmax(size, rp_vector_length(truth.translation));
        for (int axis = 0; axis < 3; axis++)
            found.translation[axis] -= truth.translation[axis];
        most = fmax(most, rp_vector_length(found.translation));
    }
    return s->cameras > 1 ? most / size : 0;
}

#endif
