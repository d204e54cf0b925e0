/* The points of one scale that look like a board's corner from close by: two light and two dark sectors. */
#ifndef RP_TOOLS_BOARD_SADDLES_H
#define RP_TOOLS_BOARD_SADDLES_H

#include "tools/board/scales.h"

typedef struct rp_saddle {
    rp_vector at;
    rp_vector light; /* of length 1, at twice the angle of the light sectors' axis */
    float contrast;
    bool is_used; /* a lattice has been grown over it */
    int next;     /* in its tile, or -1 */
} rp_saddle;

typedef struct rp_saddles {
    const rp_scale *scale;
    rp_saddle *items;
    size_t count, capacity;
    int tile_columns, tile_rows;
    int *tiles; /* each one's first saddle, or -1 */
} rp_saddles;

/* False if memory ran out. Free them also then. */
bool rp_saddles_find(rp_saddles *saddles, const rp_scale *scale);
void rp_saddles_free(rp_saddles *saddles);

/* Lists those within `radius`, but no more than `room`, and says how many. */
int rp_saddles_near(const rp_saddles *saddles, rp_vector at, double radius, rp_saddle **found, int room);

/* The nearest saddle that an edge joins to `from`, or NULL. Looking along the edge from there, the light side
 * is on the right if `side` is 1, and on the left if it is -1. */
const rp_saddle *rp_saddles_neighbour(const rp_saddles *saddles, const rp_saddle *from, int side);

#endif
