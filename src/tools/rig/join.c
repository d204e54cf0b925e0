/* Each shared shot proposes a pose for the new camera under each of the board's symmetries. A wrong symmetry
 * proposes another pose in every shot, and the right one the same in all. */
#include "tools/rig/join.h"

#include "geometry/matrix.h"
#include "tools/rig/cholesky.h"

#include <math.h>

enum { MOST_PROPOSERS = 24 };

typedef struct joiner {
    rp_bundle *bundle;
    rp_camera_mask placed;
    int symmetry_count, symmetries[RP_SYMMETRIES];
    rp_pose turns[RP_SYMMETRIES]; /* from the board as renumbered to the board as it was numbered */
    double diagonal;
} joiner;

typedef struct proposal {
    rp_pose pose;
    double misfit;
} proposal;

static bool is_shared(const rp_bundle *bundle, const rp_board_view *view, int camera, rp_camera_mask others) {
    return view->camera == camera && view->state == RP_VIEW_USED && rp_shot_cameras(bundle, view) & others;
}

int rp_count_shared(const rp_bundle *bundle, int camera, rp_camera_mask others) {
    int count = 0;
    RP_EACH_VIEW(view, bundle)
        count += is_shared(bundle, view, camera, others);
    return count;
}

/* The camera that shares most with the placed ones; -1 if none shares enough. */
static int next_camera(const rp_bundle *bundle, rp_camera_mask placed, int fewest) {
    int best = -1, most = fewest - 1;
    for (int camera = 0; camera < bundle->camera_count; camera++) {
        int count = placed & rp_camera_bit(camera) ? 0 : rp_count_shared(bundle, camera, placed);
        if (count > most) {
            most = count;
            best = camera;
        }
    }
    return best;
}

rp_camera_mask rp_linked_cameras(const rp_bundle *bundle, int camera, int fewest) {
    rp_camera_mask linked = 0;
    for (; camera >= 0; camera = next_camera(bundle, linked, fewest))
        linked |= rp_camera_bit(camera);
    return linked;
}

/* A flat board's mirror image is the board turned over, so each symmetry is a rotation about its middle. */
static void list_symmetries(joiner *self) {
    const rp_target *target = self->bundle->target;
    for (int symmetry = 0; symmetry < RP_SYMMETRIES; symmetry++) {
        if (symmetry && rp_target_symmetry_kind(target, symmetry) == RP_SYMMETRY_NONE)
            continue;
        rp_position origin = rp_target_position(target, rp_target_renumber(target, symmetry, 0));
        rp_position right = rp_target_position(target, rp_target_renumber(target, symmetry, 1));
        rp_position down = rp_target_position(target, rp_target_renumber(target, symmetry, target->columns));
        double a = round((right.x - origin.x) / target->square),
               b = round((right.y - origin.y) / target->square);
        double c = round((down.x - origin.x) / target->square),
               d = round((down.y - origin.y) / target->square);
        self->turns[self->symmetry_count] = (rp_pose){.rotation = {a, b, 0, c, d, 0, 0, 0, a * d - b * c}};
        self->symmetries[self->symmetry_count++] = symmetry;
    }
}

/* The index of the turn that brings the view's board nearest to `expected`. */
static int nearest_turn(const joiner *self, const rp_board_view *view, const rp_pose *expected) {
    int best = 0;
    double most = -INFINITY;
    for (int i = 0; i < self->symmetry_count; i++) {
        rp_pose turned = rp_pose_chain(&self->turns[i], &view->lone_pose);
        double likeness = rp_dot(turned.rotation, expected->rotation, 9);
        if (likeness > most) {
            most = likeness;
            best = i;
        }
    }
    return best;
}

/* The mean distance between the board's outer corners under two poses, in diagonals; at most 1. */
static double board_distance(const joiner *self, const rp_pose *a, const rp_pose *b) {
    const rp_target *target = self->bundle->target;
    int count = rp_target_corner_count(target),
        ids[] = {0, target->columns - 1, count - target->columns, count - 1};
    double sum = 0;
    for (int i = 0; i < RP_COUNT(ids); i++) {
        double point[3], other[3];
        rp_board_point(target, ids[i], point);
        rp_pose_apply(b, point, other);
        rp_pose_apply(a, point, point);
        sum += rp_vector_length((double[]){point[0] - other[0], point[1] - other[1], point[2] - other[2]});
    }
    return fmin(sum / RP_COUNT(ids) / self->diagonal, 1);
}

static double misfit(const joiner *self, const rp_board_view *const *views, int count,
                     const rp_pose *camera) {
    double sum = 0;
    for (int i = 0; i < count; i++) {
        rp_pose expected = rp_pose_chain(&self->bundle->shots[views[i]->shot].pose, camera);
        rp_pose seen =
            rp_pose_chain(&self->turns[nearest_turn(self, views[i], &expected)], &views[i]->lone_pose);
        sum += board_distance(self, &expected, &seen);
    }
    return sum / count;
}

static int choose_proposers(const joiner *self, int camera, const rp_board_view *views[MOST_PROPOSERS]) {
    int64_t stride = rp_divide_up(rp_count_shared(self->bundle, camera, self->placed), MOST_PROPOSERS);
    int count = 0, seen = 0;
    RP_EACH_VIEW(view, self->bundle)
        if (is_shared(self->bundle, view, camera, self->placed) && seen++ % stride == 0)
            views[count++] = view;
    return count;
}

static void find_pose(const joiner *self, int camera) {
    const rp_board_view *views[MOST_PROPOSERS];
    proposal all[MOST_PROPOSERS * RP_SYMMETRIES], best = {RP_POSE_IDENTITY, INFINITY};
    int view_count = choose_proposers(self, camera, views), count = 0;
    for (int i = 0; i < view_count; i++) {
        for (int turn = 0; turn < self->symmetry_count; turn++, count++) {
            rp_pose seen = rp_pose_chain(&self->turns[turn], &views[i]->lone_pose);
            all[count].pose = rp_pose_between(&self->bundle->shots[views[i]->shot].pose, &seen);
            all[count].misfit = misfit(self, views, view_count, &all[count].pose);
            best = all[count].misfit < best.misfit ? all[count] : best;
        }
    }
    rp_bundle_camera *own = &self->bundle->cameras[camera];
    own->pose = best.pose;
    for (int i = 0; i < count; i++) {
        bool is_another = rp_dot(all[i].pose.rotation, best.pose.rotation, 9) < 1.5; /* by over 75 degrees */
        own->is_ambiguous |= is_another && all[i].misfit < fmin(2 * best.misfit + 0.01, 0.15);
    }
}

static void place(joiner *self, int camera) {
    rp_bundle *bundle = self->bundle;
    const rp_pose *pose = &bundle->cameras[camera].pose;
    rp_pose back = rp_pose_inverse(pose);
    RP_EACH_VIEW(view, bundle) {
        if (view->camera != camera)
            continue;
        rp_pose *shot = &bundle->shots[view->shot].pose;
        if (!(rp_shot_cameras(bundle, view) & self->placed)) {
            *shot = rp_pose_chain(&view->lone_pose, &back);
            continue;
        }
        rp_pose expected = rp_pose_chain(shot, pose);
        int turn = nearest_turn(self, view, &expected);
        view->lone_pose = rp_pose_chain(&self->turns[turn], &view->lone_pose);
        for (int i = 0; i < view->count; i++)
            view->corners[i].id =
                rp_target_renumber(bundle->target, self->symmetries[turn], view->corners[i].id);
    }
    self->placed |= rp_camera_bit(camera);
}

void rp_join_cameras(rp_bundle *bundle) {
    const rp_target *target = bundle->target;
    joiner self = {bundle, .diagonal = hypot(target->columns - 1, target->rows - 1) * target->square};
    list_symmetries(&self);
    bundle->cameras->pose = (rp_pose)RP_POSE_IDENTITY;
    place(&self, 0);
    for (int camera; (camera = next_camera(bundle, self.placed, RP_FEWEST_SHARED)) >= 0;) {
        find_pose(&self, camera);
        place(&self, camera);
    }
}
