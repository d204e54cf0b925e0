/* For stages that move pixels by an affine map, which later stages and the files' tags can follow. */
#ifndef RP_KERNELS_PARTS_PLACEMENT_H
#define RP_KERNELS_PARTS_PLACEMENT_H

#include "kernels/engine/stage.h"

#ifdef RP_HOST_HALF
/* `rows` lead from a pixel of the result to the input, whose size the layout must still have. */
static void rp_place(rp_phase *phase, const double rows[2][3]) {
    rp_placement *now = &phase->layout.placement;
    phase->is_placed = true;
    if (now->is_warped)
        return;
    if (!now->is_moved)
        *now = (rp_placement){true, false, phase->layout.width, phase->layout.height, {{1, 0, 0}, {0, 1, 0}}};
    for (int axis = 0; axis < 2; axis++) {
        double *to = now->to_camera[axis], by_x = to[0], by_y = to[1];
        to[0] = by_x * rows[0][0] + by_y * rows[1][0];
        to[1] = by_x * rows[0][1] + by_y * rows[1][1];
        to[2] += by_x * rows[0][2] + by_y * rows[1][2];
    }
}
#endif

#endif
