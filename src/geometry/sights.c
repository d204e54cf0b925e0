#include "geometry/sights.h"

#include "geometry/matrix.h"
#include "geometry/vector.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void project(const rp_rig_camera *camera, const double point[3], double pixel[2]) {
    double ray[3];
    rp_pose_apply(&camera->pose, point, ray);
    rp_lens_project(&camera->lens, ray, pixel);
}

/* Turns the direction a little about two axes, to see how the pixel follows. */
static void measure_slopes(const rp_rig_camera *camera, rp_sight *sight) {
    const double turn = 1e-4, *direction = sight->direction;
    double across[2][3], slopes[2][2];
    rp_vector_basis(direction, across);
    for (int i = 0; i < 2; i++) {
        double ray[3];
        for (int axis = 0; axis < 3; axis++)
            ray[axis] = direction[axis] + turn * across[i][axis];
        rp_matrix_apply(camera->pose.rotation, ray, ray);
        rp_lens_project(&camera->lens, ray, slopes[i]);
        for (int row = 0; row < 2; row++) {
            slopes[i][row] = (slopes[i][row] - sight->pixel[row]) / turn;
            for (int axis = 0; axis < 3; axis++)
                sight->to_pixels[row][axis] += slopes[i][row] * across[i][axis];
        }
    }
    /* The smaller singular value of the slopes is the fewest pixels to a radian. */
    double half_squares = (rp_vector_dot(sight->to_pixels[0], sight->to_pixels[0]) +
                           rp_vector_dot(sight->to_pixels[1], sight->to_pixels[1])) /
                          2;
    double area = slopes[0][0] * slopes[1][1] - slopes[0][1] * slopes[1][0];
    sight->spread = 1 / sqrt(half_squares - sqrt(fabs(half_squares * half_squares - area * area)));
}

/* It may lie outside the grid. */
static double cell_at(const rp_sights *sights, double position, int axis) {
    return (position - sights->corner[axis]) * sights->cells_per_pixel;
}

/* About four cells to a spot, so that most searches find theirs empty. */
static bool build_grid(rp_sights *sights) {
    double far[2] = {0, 0};
    for (int i = 0; i < sights->count; i++) {
        for (int axis = 0; axis < 2; axis++) {
            double position = sights->all[i].pixel[axis];
            sights->corner[axis] = i && sights->corner[axis] < position ? sights->corner[axis] : position;
            far[axis] = i && far[axis] > position ? far[axis] : position;
        }
    }
    double side = fmax(far[0] - sights->corner[0], far[1] - sights->corner[1]);
    sights->cells_per_pixel = 1 / fmax(2 * sights->reach, side / (2 * sqrt(sights->count + 1)));
    for (int axis = 0; axis < 2; axis++)
        sights->cells[axis] = (int)cell_at(sights, far[axis], axis) + 1;
    size_t cells = (size_t)sights->cells[0] * sights->cells[1];
    if (!(sights->first_in_cell = malloc((cells + sights->count) * sizeof(int))))
        return false;
    sights->next_in_cell = sights->first_in_cell + cells;
    memset(sights->first_in_cell, -1, cells * sizeof(int));
    for (int i = 0; i < sights->count; i++) {
        const double *pixel = sights->all[i].pixel;
        int cell = (int)cell_at(sights, pixel[1], 1) * sights->cells[0] + (int)cell_at(sights, pixel[0], 0);
        sights->next_in_cell[i] = sights->first_in_cell[cell];
        sights->first_in_cell[cell] = i;
    }
    return true;
}

bool rp_sights_init(rp_sights *sights, const rp_spot_view *view, double reach) {
    *sights = (rp_sights){&view->camera, .all = calloc(view->count + 1, sizeof(rp_sight)), .reach = reach};
    if (!sights->all)
        return false;
    rp_pose to_rig = rp_pose_inverse(&view->camera.pose);
    memcpy(sights->origin, to_rig.translation, sizeof sights->origin);
    for (const rp_spot *spot = view->spots; spot < view->spots + view->count; spot++) {
        rp_sight sight = {{spot->x, spot->y}, .origin = sights->origin};
        if (!rp_lens_ray(&view->camera.lens, spot->x, spot->y, sight.direction))
            continue;
        rp_matrix_apply(to_rig.rotation, sight.direction, sight.direction);
        rp_vector_normalize(sight.direction);
        measure_slopes(&view->camera, &sight);
        if (isfinite(sight.spread))
            sights->all[sights->count++] = sight;
    }
    return build_grid(sights);
}

void rp_sights_free(rp_sights *sights) {
    free(sights->all);
    free(sights->first_in_cell);
}

rp_sight *rp_find_sight(const rp_sights *sights, const double point[3]) {
    double pixel[2], least = sights->reach * sights->reach;
    int first[2], last[2];
    project(sights->camera, point, pixel);
    for (int axis = 0; axis < 2; axis++) {
        double low = cell_at(sights, pixel[axis] - sights->reach, axis);
        double high = cell_at(sights, pixel[axis] + sights->reach, axis);
        if (!(high >= 0 && low < sights->cells[axis]))
            return NULL;
        first[axis] = low > 0 ? (int)low : 0;
        last[axis] = high < sights->cells[axis] ? (int)high : sights->cells[axis] - 1;
    }
    rp_sight *nearest = NULL;
    for (int y = first[1]; y <= last[1]; y++) {
        for (int x = first[0]; x <= last[0]; x++) {
            for (int i = sights->first_in_cell[y * sights->cells[0] + x]; i >= 0;
                 i = sights->next_in_cell[i]) {
                rp_sight *sight = &sights->all[i];
                double dx = sight->pixel[0] - pixel[0], dy = sight->pixel[1] - pixel[1];
                if (dx * dx + dy * dy < least && (!sight->is_used || sight->lender)) {
                    least = dx * dx + dy * dy;
                    nearest = sight;
                }
            }
        }
    }
    return nearest;
}

/* Returns the inverse of the point's depth along the sight. */
static double find_offsets(const rp_sight *sight, const double point[3], double offsets[2]) {
    double v[3] = {point[0] - sight->origin[0], point[1] - sight->origin[1], point[2] - sight->origin[2]};
    double inverse = 1 / rp_vector_dot(sight->direction, v);
    for (int row = 0; row < 2; row++)
        offsets[row] = rp_vector_dot(sight->to_pixels[row], v) * inverse;
    return inverse;
}

bool rp_refine_meeting(rp_sight *const *sights, int count, rp_meeting *meeting) {
    double normal[9] = {0}, step[3] = {0}, offsets[2];
    for (int i = 0; i < count; i++) {
        double inverse = find_offsets(sights[i], meeting->point, offsets);
        for (int row = 0; row < 2; row++) {
            double slope[3];
            for (int axis = 0; axis < 3; axis++) {
                slope[axis] =
                    (sights[i]->to_pixels[row][axis] - offsets[row] * sights[i]->direction[axis]) * inverse;
                step[axis] += slope[axis] * offsets[row];
            }
            for (int a = 0; a < 3; a++)
                for (int b = 0; b < 3; b++)
                    normal[3 * a + b] += slope[a] * slope[b];
        }
    }
    double adjugate[9], scale = 1 / rp_matrix_determinant(normal);
    rp_matrix_adjugate(normal, adjugate);
    rp_matrix_apply(adjugate, step, step);
    for (int axis = 0; axis < 3; axis++)
        meeting->point[axis] -= step[axis] * scale;
    meeting->squares = meeting->worst = 0;
    for (int i = 0; i < count; i++) {
        if (!(find_offsets(sights[i], meeting->point, offsets) > 0))
            return false;
        double square = offsets[0] * offsets[0] + offsets[1] * offsets[1];
        meeting->squares += square;
        meeting->worst_sight = square >= meeting->worst ? i : meeting->worst_sight;
        meeting->worst = square >= meeting->worst ? square : meeting->worst;
    }
    return isfinite(meeting->squares);
}
