#include "tools/rig/polish.h"

#include "tools/rig/adjust.h"
#include "tools/rig/outliers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { POSE = 6 };

static bool is_shared(const rp_bundle *bundle, const rp_board_view *view) {
    return view->state == RP_VIEW_USED && rp_shot_cameras(bundle, view) != rp_camera_bit(view->camera);
}

/* What joining the views has added to their squares, over what noise alone would add. */
static double find_misfit(rp_bundle *bundle, double noise) {
    double added = 0, freedom = 0;
    RP_EACH_VIEW(view, bundle) {
        if (!is_shared(bundle, view))
            continue;
        added += rp_view_squares(view, &(int){0}) - view->lone_squares;
        freedom += POSE * (1 - 1.0 / __builtin_popcount(rp_shot_cameras(bundle, view)));
    }
    freedom = fmax(freedom, 1);
    double misfit = added / (noise * noise) / freedom;
    /* A chi-square that lies three standard deviations high, and not only a trifle. */
    bundle->views_disagree = misfit > 1 + fmax(3 * sqrt(2 / freedom), 0.5);
    return misfit;
}

/* Adds each shared view again, with a shot of its own. The two copies' weights add up to 1. */
static void add_lone_copies(const rp_bundle *bundle, double joint_weight, rp_corner *corners,
                            rp_bundle *both) {
    RP_EACH_VIEW(view, bundle) {
        if (!is_shared(bundle, view))
            continue;
        both->views[view - bundle->views].weight = joint_weight;
        both->shots[both->shot_count].pose = bundle->shots[view->shot].pose;
        both->views[both->view_count++] = (rp_board_view){view->camera, both->shot_count++, corners,
                                                          view->count, .weight = 1 - joint_weight};
        memcpy(corners, view->corners, view->count * sizeof *corners);
        corners += view->count;
    }
}

int rp_polish_rig(rp_bundle *bundle, rp_pool *pool, rp_error *error) {
    rp_fit_summary fit = rp_sum_up(bundle, RP_ALL_CAMERAS);
    rp_corner *corners = calloc(fit.corners + fit.corners_left_out, sizeof *corners);
    rp_bundle both = *bundle;
    both.shots = calloc(bundle->shot_count + bundle->view_count, sizeof *both.shots);
    both.views = calloc(2 * (size_t)bundle->view_count, sizeof *both.views);
    int status = corners && both.shots && both.views ? RP_OK : rp_fail_memory(error);
    if (status == RP_OK) {
        double noise = rp_lone_noise(bundle, RP_ALL_CAMERAS);
        memcpy(both.shots, bundle->shots, bundle->shot_count * sizeof *both.shots);
        memcpy(both.views, bundle->views, bundle->view_count * sizeof *both.views);
        /* The variance of a view's shift, over what noise explains. All of the misfit is put down to the
         * shift, which is two of a pose's six numbers. */
        double variance = 1 + POSE / 2.0 * fmax(find_misfit(bundle, noise) - 1, 0);
        add_lone_copies(bundle, 1 / variance, corners, &both);
        status = rp_adjust_finally(&both, noise, pool, error);
        memcpy(bundle->shots, both.shots, bundle->shot_count * sizeof *both.shots);
    }
    free(corners);
    free(both.shots);
    free(both.views);
    return status;
}
