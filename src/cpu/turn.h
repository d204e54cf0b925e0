/* Quarter turns. A turned row takes each pixel from another row of the frame, and where the pitch is a power
 * of two, those rows share a few cache sets. So a tile is first turned as a whole, reading along the frame's
 * rows. */
#ifndef RP_CPU_TURN_H
#define RP_CPU_TURN_H

#include "cpu/steps.h"

/* Whether the chain's warps are all crops, flips and turns, and make columns of its rows. */
bool rp_only_turns(const rp_chain *chain);

/* What `rp_run_turned` needs of `kept`, for a tile of that size. */
size_t rp_turned_floats(const rp_chain *chain, int width, int height);

void rp_run_turned(rp_tile_run *run, const rp_tile *entry);

#endif
