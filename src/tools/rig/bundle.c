#include "tools/rig/bundle.h"

#include "core/grow.h"

#include <math.h>
#include <string.h>

static int add_view(rp_bundle *bundle, int camera, const rp_target_view *found, rp_error *error) {
    rp_board_view *views = rp_grow(bundle->views, bundle->view_count, &bundle->view_capacity, sizeof *views);
    if (!views)
        return rp_fail_memory(error);
    bundle->views = views;
    int count = found->count < RP_MOST_CORNERS ? found->count : RP_MOST_CORNERS;
    rp_corner *corners = calloc(count, sizeof *corners);
    if (!corners)
        return rp_fail_memory(error);
    for (int i = 0; i < count; i++) {
        const rp_target_corner *taken = &found->corners[i * found->count / count];
        corners[i] = (rp_corner){taken->id, .pixel = {taken->x, taken->y}};
    }
    views[bundle->view_count++] =
        (rp_board_view){camera, bundle->shot_count, corners, count, 1, .layout = found->layout};
    return RP_OK;
}

int rp_bundle_add_shot(rp_bundle *bundle, const char *name, const rp_target_view *found, rp_error *error) {
    int before = bundle->view_count;
    for (int camera = 0; camera < bundle->camera_count; camera++)
        if (found[camera].count >= RP_FEWEST_CORNERS)
            RP_TRY(add_view(bundle, camera, &found[camera], error));
    if (bundle->view_count == before)
        return RP_OK;
    rp_board_shot *shots = rp_grow(bundle->shots, bundle->shot_count, &bundle->shot_capacity, sizeof *shots);
    if (!shots)
        return rp_fail_memory(error);
    bundle->shots = shots;
    shots[bundle->shot_count] = (rp_board_shot){strdup(name), RP_POSE_IDENTITY};
    return shots[bundle->shot_count++].name ? RP_OK : rp_fail_memory(error);
}

void rp_bundle_free(rp_bundle *bundle) {
    RP_EACH_VIEW(view, bundle)
        free(view->corners);
    for (int i = 0; i < bundle->shot_count; i++)
        free(bundle->shots[i].name);
    free(bundle->views);
    free(bundle->shots);
}

rp_board_view *rp_shot_end(const rp_bundle *bundle, rp_board_view *view) {
    rp_board_view *end = view;
    while (end < bundle->views + bundle->view_count && end->shot == view->shot)
        end++;
    return end;
}

rp_camera_mask rp_shot_cameras(const rp_bundle *bundle, const rp_board_view *view) {
    int shot = view->shot;
    while (view > bundle->views && view[-1].shot == shot)
        view--;
    rp_camera_mask cameras = 0;
    for (; view < bundle->views + bundle->view_count && view->shot == shot; view++)
        cameras |= view->state == RP_VIEW_USED ? rp_camera_bit(view->camera) : 0;
    return cameras;
}

void rp_board_point(const rp_target *target, int id, double point[3]) {
    rp_position position = rp_target_position(target, id);
    point[0] = position.x - (target->columns - 1) * target->square / 2;
    point[1] = position.y - (target->rows - 1) * target->square / 2;
    point[2] = 0;
}

static double squared_residual(const rp_corner *corner) {
    return corner->residual[0] * corner->residual[0] + corner->residual[1] * corner->residual[1];
}

double rp_view_squares(const rp_board_view *view, int *count) {
    double squares = 0;
    for (const rp_corner *corner = view->corners; corner < view->corners + view->count; corner++) {
        squares += corner->is_outlier ? 0 : squared_residual(corner);
        *count += !corner->is_outlier;
    }
    return squares;
}

rp_fit_summary rp_sum_up(const rp_bundle *bundle, int camera) {
    rp_fit_summary sum = {0};
    double squares = 0;
    int all = 0;
    RP_EACH_VIEW(view, bundle) {
        if (camera != RP_ALL_CAMERAS && view->camera != camera)
            continue;
        all += view->count;
        ++*(view->state == RP_VIEW_USED ? &sum.views : &sum.views_left_out);
        if (view->state == RP_VIEW_USED)
            squares += rp_view_squares(view, &sum.corners);
    }
    sum.corners_left_out = all - sum.corners;
    sum.rms = sum.corners ? sqrt(squares / sum.corners) : 0;
    return sum;
}

/* By a histogram of the logarithms, which needs no memory and no sorting. */
double rp_median_residual(const rp_bundle *bundle, int camera) {
    enum { STEPS_AN_OCTAVE = 16, BINS = 24 * STEPS_AN_OCTAVE };
    const double least = 1.0 / 256;
    int counts[BINS] = {0}, total = 0, bin = 0;
    RP_EACH_VIEW(view, bundle) {
        if (view->state != RP_VIEW_USED || (camera != RP_ALL_CAMERAS && view->camera != camera))
            continue;
        for (const rp_corner *corner = view->corners; corner < view->corners + view->count; corner++) {
            double octaves = log2(fmax(squared_residual(corner) / (least * least), 1)) / 2;
            counts[(int)fmin(octaves * STEPS_AN_OCTAVE, BINS - 1)] += !corner->is_outlier;
            total += !corner->is_outlier;
        }
    }
    for (int below = counts[0]; 2 * below < total;)
        below += counts[++bin];
    return least * exp2((bin + 0.5) / STEPS_AN_OCTAVE);
}
