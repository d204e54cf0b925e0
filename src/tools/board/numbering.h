/* Which of the target's corners a lattice's nodes are. */
#ifndef RP_TOOLS_BOARD_NUMBERING_H
#define RP_TOOLS_BOARD_NUMBERING_H

#include "tools/board/board.h"

typedef struct rp_numbering {
    int symmetry;
    rp_grid_place shift; /* after the symmetry */
    rp_target_layout layout;
} rp_numbering;

/* The numbering that gives a node's place this column and row. */
static inline rp_numbering rp_numbering_through(int symmetry, rp_grid_place node, rp_grid_place corner) {
    rp_grid_place turned = rp_symmetry_apply(symmetry, node, (rp_grid_place){0, 0});
    return (rp_numbering){symmetry, {corner.x - turned.x, corner.y - turned.y}, RP_LAYOUT_CURRENT};
}

static inline rp_grid_place rp_numbering_apply(const rp_numbering *numbering, rp_grid_place node) {
    rp_grid_place turned = rp_symmetry_apply(numbering->symmetry, node, (rp_grid_place){0, 0});
    return (rp_grid_place){turned.x + numbering->shift.x, turned.y + numbering->shift.y};
}

/* -1 outside the target. */
static inline int rp_numbering_id(const rp_numbering *numbering, const rp_target *target,
                                  rp_grid_place node) {
    rp_grid_place corner = rp_numbering_apply(numbering, node);
    bool is_inside = corner.x >= 0 && corner.y >= 0 && corner.x < target->columns && corner.y < target->rows;
    return is_inside ? corner.y * target->columns + corner.x : -1;
}

#endif
