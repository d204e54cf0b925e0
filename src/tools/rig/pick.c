/* Shots are taken furthest first: the next is the one that is least like any that has been taken. */
#include "tools/rig/pick.h"

#include <math.h>
#include <stdlib.h>

/* The corners' centre and their spread in three directions, in diagonals of the frame. It does not depend on
 * how they are numbered. */
enum { FEATURES = 5 };
typedef struct outline {
    double features[FEATURES];
} outline;

typedef struct candidate {
    rp_camera_mask cameras;
    outline outlines[RP_MAX_RIG_CAMERAS];
    double distance; /* to the nearest that has been taken */
    bool is_decided, is_taken;
} candidate;

static outline outline_of(const rp_bundle_camera *camera, const rp_board_view *view) {
    double sums[FEATURES] = {0}, squares[FEATURES] = {0}, diagonal = hypot(camera->width, camera->height);
    for (int at = 0; at < view->count; at++) {
        double x = view->corners[at].pixel[0] / diagonal, y = view->corners[at].pixel[1] / diagonal;
        const double along[FEATURES] = {x, y, x, 0.5 * x + 0.866 * y, 0.5 * x - 0.866 * y};
        for (int i = 0; i < FEATURES; i++) {
            sums[i] += along[i] / view->count;
            squares[i] += along[i] * along[i] / view->count;
        }
    }
    outline found;
    for (int i = 0; i < FEATURES; i++)
        found.features[i] = i < 2 ? sums[i] : 4 * sqrt(fmax(squares[i] - sums[i] * sums[i], 0));
    return found;
}

static double distance_to(const candidate *from, const candidate *taken) {
    double distance = from->cameras & ~taken->cameras ? 1 : 0;
    for (rp_camera_mask left = from->cameras & taken->cameras; left; left &= left - 1) {
        int camera = __builtin_ctz(left);
        for (int i = 0; i < FEATURES; i++)
            distance = fmax(distance,
                            fabs(from->outlines[camera].features[i] - taken->outlines[camera].features[i]));
    }
    return distance;
}

/* Counts the shot if it is needed. `counts` is by pair, with each camera's own on the diagonal. */
static bool take_if_needed(rp_camera_mask cameras, int counts[RP_MAX_RIG_CAMERAS][RP_MAX_RIG_CAMERAS]) {
    bool is_needed = false;
    for (int pass = 0; pass <= is_needed; pass++) {
        for (rp_camera_mask a = cameras; a; a &= a - 1) {
            for (rp_camera_mask b = a; b; b &= b - 1) {
                int *count = &counts[__builtin_ctz(a)][__builtin_ctz(b)];
                is_needed |= *count < (a == b ? RP_VIEWS_A_CAMERA : RP_VIEWS_A_PAIR);
                *count += pass;
            }
        }
    }
    return is_needed;
}

static void decide(candidate *all, int count) {
    int counts[RP_MAX_RIG_CAMERAS][RP_MAX_RIG_CAMERAS] = {{0}};
    for (;;) {
        candidate *next = NULL;
        for (candidate *each = all; each < all + count; each++)
            if (!each->is_decided && (!next || each->distance > next->distance))
                next = each;
        if (!next)
            return;
        next->is_decided = true;
        next->is_taken = take_if_needed(next->cameras, counts);
        for (candidate *each = all; next->is_taken && each < all + count; each++)
            if (!each->is_decided)
                each->distance = fmin(each->distance, distance_to(each, next));
    }
}

static void drop_others(rp_bundle *bundle, const candidate *all) {
    int shots = 0, views = 0;
    const rp_board_view *view = bundle->views, *end = view + bundle->view_count;
    for (int shot = 0; shot < bundle->shot_count; shot++) {
        for (; view < end && view->shot == shot; view++) {
            if (!all[shot].is_taken) {
                free(view->corners);
                continue;
            }
            bundle->views[views] = *view;
            bundle->views[views++].shot = shots;
        }
        if (all[shot].is_taken)
            bundle->shots[shots++] = bundle->shots[shot];
        else
            free(bundle->shots[shot].name);
    }
    bundle->shot_count = shots;
    bundle->view_count = views;
}

int rp_pick_shots(rp_bundle *bundle, rp_error *error) {
    if (bundle->shot_count <= RP_VIEWS_A_CAMERA)
        return RP_OK;
    candidate *all = calloc(bundle->shot_count, sizeof *all);
    if (!all)
        return rp_fail_memory(error);
    RP_EACH_VIEW(view, bundle) {
        all[view->shot].cameras |= rp_camera_bit(view->camera);
        all[view->shot].outlines[view->camera] = outline_of(&bundle->cameras[view->camera], view);
        all[view->shot].distance = INFINITY;
    }
    decide(all, bundle->shot_count);
    drop_others(bundle, all);
    free(all);
    return RP_OK;
}
