/* The eight ways to turn and mirror a grid. */
#ifndef RP_TOOLS_BOARD_SYMMETRY_H
#define RP_TOOLS_BOARD_SYMMETRY_H

#include <stdbool.h>

/* A symmetry is a sum of these steps, which are taken in this order. 0 is the identity. */
enum { RP_TRANSPOSE = 1, RP_REVERSE_X = 2, RP_REVERSE_Y = 4, RP_SYMMETRIES = 8 };

typedef struct rp_grid_place {
    int x, y;
} rp_grid_place;

static inline bool rp_symmetry_mirrors(int symmetry) {
    return __builtin_parity(symmetry);
}

/* A reversed axis has its 0 where `last` is. */
static inline rp_grid_place rp_symmetry_apply(int symmetry, rp_grid_place place, rp_grid_place last) {
    if (symmetry & RP_TRANSPOSE)
        place = (rp_grid_place){place.y, place.x};
    return (rp_grid_place){symmetry & RP_REVERSE_X ? last.x - place.x : place.x,
                           symmetry & RP_REVERSE_Y ? last.y - place.y : place.y};
}

#endif
