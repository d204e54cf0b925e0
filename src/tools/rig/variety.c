#include "tools/rig/variety.h"

#include "tools/rig/cholesky.h"

#include <math.h>

static bool counts(const rp_board_view *view, int camera) {
    return view->camera == camera && view->state == RP_VIEW_USED;
}

/* The hull is taken as the furthest corner in each of several directions, and its area from a grid. */
double rp_coverage(const rp_bundle *bundle, int camera) {
    enum { DIRECTIONS = 32, GRID = 50 };
    double directions[DIRECTIONS][2], reach[DIRECTIONS];
    for (int i = 0; i < DIRECTIONS; i++) {
        directions[i][0] = cos(2 * M_PI * i / DIRECTIONS);
        directions[i][1] = sin(2 * M_PI * i / DIRECTIONS);
        reach[i] = -INFINITY;
    }
    RP_EACH_VIEW(view, bundle)
        for (int at = 0; counts(view, camera) && at < view->count; at++)
            for (int i = 0; !view->corners[at].is_outlier && i < DIRECTIONS; i++)
                reach[i] = fmax(reach[i], rp_dot(directions[i], view->corners[at].pixel, 2));
    int inside = 0;
    for (int row = 0; row < GRID; row++) {
        for (int column = 0; column < GRID; column++) {
            double pixel[2] = {(column + 0.5) / GRID * bundle->cameras[camera].width,
                               (row + 0.5) / GRID * bundle->cameras[camera].height};
            int i = 0;
            while (i < DIRECTIONS && rp_dot(directions[i], pixel, 2) <= reach[i])
                i++;
            inside += i == DIRECTIONS;
        }
    }
    return (double)inside / (GRID * GRID);
}

static double tilt_between(const rp_board_view *a, const rp_board_view *b) {
    const double *p = a->lone_pose.rotation, *q = b->lone_pose.rotation;
    return acos(fmin(fabs(p[2] * q[2] + p[5] * q[5] + p[8] * q[8]), 1)) * 180 / M_PI;
}

static bool are_alike(const rp_target *target, const rp_board_view *a, const rp_board_view *b) {
    const double *p = a->lone_pose.translation, *q = b->lone_pose.translation;
    double shift = rp_vector_length((double[]){p[0] - q[0], p[1] - q[1], p[2] - q[2]});
    return tilt_between(a, b) < 3 && shift < 0.1 * hypot(target->columns, target->rows) * target->square;
}

int rp_count_distinct_views(const rp_bundle *bundle, int camera) {
    enum { MOST = 1000 };
    const rp_board_view *distinct[MOST];
    int count = 0;
    RP_EACH_VIEW(view, bundle) {
        bool is_new = counts(view, camera) && count < MOST;
        for (int i = 0; is_new && i < count; i++)
            is_new = !are_alike(bundle->target, view, distinct[i]);
        if (is_new)
            distinct[count++] = view;
    }
    return count;
}

double rp_tilt_range(const rp_bundle *bundle, int camera) {
    double range = 0;
    RP_EACH_VIEW(view, bundle)
        for (const rp_board_view *earlier = bundle->views; counts(view, camera) && earlier < view; earlier++)
            range = counts(earlier, camera) ? fmax(range, tilt_between(view, earlier)) : range;
    return range;
}
