#include "tools/rig/outliers.h"

#include <math.h>

/* Gaussian noise exceeds four medians once in 65,000 corners. */
double rp_outlier_limit(const rp_bundle *bundle, int camera) {
    return fmax(4 * rp_median_residual(bundle, camera), 0.3);
}

void rp_mark_outliers(rp_bundle *bundle) {
    double limits[RP_MAX_RIG_CAMERAS];
    for (int camera = 0; camera < bundle->camera_count; camera++)
        limits[camera] = rp_outlier_limit(bundle, camera);
    RP_EACH_VIEW(view, bundle) {
        int good = 0;
        for (rp_corner *corner = view->corners; corner < view->corners + view->count; corner++) {
            corner->is_outlier = hypot(corner->residual[0], corner->residual[1]) > limits[view->camera];
            good += !corner->is_outlier;
        }
        if (view->state == RP_VIEW_USED && (2 * good <= view->count || good < RP_FEWEST_CORNERS - 1))
            view->state = RP_VIEW_UNFIT;
    }
}

double rp_view_excess(const rp_board_view *view) {
    int count = 0;
    double squares = rp_view_squares(view, &count);
    return sqrt(fmax(squares - view->lone_squares, 0) / fmax(count, 1));
}

double rp_lone_noise(const rp_bundle *bundle, int camera) {
    double squares = 0;
    int corners = 0, views = 0;
    RP_EACH_VIEW(view, bundle) {
        if ((camera == RP_ALL_CAMERAS || view->camera == camera) && view->state != RP_VIEW_UNFIT) {
            rp_view_squares(view, &corners);
            squares += view->lone_squares;
            views++;
        }
    }
    return fmax(sqrt(squares / fmax(2 * corners - 6 * views, 1)), 0.005);
}

double rp_pixel_scale(const rp_bundle_camera *camera) {
    return fmax(hypot(camera->width, camera->height) / hypot(1280, 720), 1);
}

void rp_mark_disagreement(rp_bundle *bundle) {
    double limits[RP_MAX_RIG_CAMERAS];
    for (int camera = 0; camera < bundle->camera_count; camera++)
        limits[camera] = fmax(7 * rp_lone_noise(bundle, camera), rp_pixel_scale(&bundle->cameras[camera]));
    for (rp_board_view *first = bundle->views, *end; first < bundle->views + bundle->view_count;
         first = end) {
        end = rp_shot_end(bundle, first);
        int seen = __builtin_popcount(rp_shot_cameras(bundle, first)), agreeing = 0;
        for (const rp_board_view *view = first; view < end; view++)
            agreeing += view->state == RP_VIEW_USED && rp_view_excess(view) <= limits[view->camera];
        /* A view that agrees with no other has only drawn the board to itself. */
        for (rp_board_view *view = first; seen > 1 && view < end; view++)
            if (view->state == RP_VIEW_USED && (agreeing < 2 || rp_view_excess(view) > limits[view->camera]))
                view->state = RP_VIEW_DISAGREES;
    }
}
