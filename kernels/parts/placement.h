/* For stages that move pixels by an affine map, which later stages and the files' tags can follow. */
#ifndef RP_KERNELS_PARTS_PLACEMENT_H
#define RP_KERNELS_PARTS_PLACEMENT_H

#include "kernels/engine/stage.h"

#ifdef RP_HOST_HALF
#include "geometry/rectified.h"

static void rp_add_turn(int turn[2][2], const double rows[2][3]) {
    if (!turn[0][0] && !turn[0][1])
        turn[0][0] = turn[1][1] = 1;
    for (int axis = 0; axis < 2; axis++) {
        int by_x = turn[axis][0], by_y = turn[axis][1];
        for (int column = 0; column < 2; column++) {
            double step = by_x * rows[0][column] + by_y * rows[1][column];
            turn[axis][column] = (step > 0) - (step < 0);
        }
    }
}

/* Which of R, Gr, Gb and B a colour was in the camera. When rows become columns, the greens change places. */
static int rp_colour_in_camera(const rp_layout *layout, int colour) {
    return layout->placement.turn[0][1] && colour % 3 ? 3 - colour : colour;
}

/* `rows` lead from a pixel of the result to the input, whose size the layout must still have. */
static void rp_place(rp_phase *phase, const double rows[2][3]) {
    rp_placement *now = &phase->layout.placement;
    phase->is_placed = true;
    if (!now->is_moved && !now->is_warped)
        *now = (rp_placement){.is_moved = true,
                              .camera_width = phase->layout.width,
                              .camera_height = phase->layout.height,
                              .to_camera = {{1, 0, 0}, {0, 1, 0}}};
    rp_add_turn(now->turn, rows);
    now->full_turn = rows[0][0] != 0 ? (int)fmin(round(now->full_turn / fabs(rows[0][0])), INT32_MAX) : 0;
    rp_rectified_move(&now->rectified, rows);
    if (now->is_warped)
        return;
    for (int axis = 0; axis < 2; axis++) {
        double *to = now->to_camera[axis], by_x = to[0], by_y = to[1];
        to[0] = by_x * rows[0][0] + by_y * rows[1][0];
        to[1] = by_x * rows[0][1] + by_y * rows[1][1];
        to[2] += by_x * rows[0][2] + by_y * rows[1][2];
    }
}
#endif

#endif
