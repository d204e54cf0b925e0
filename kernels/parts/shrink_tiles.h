/* The tiles of parts/shrink_mosaic.h, as both it and the planner must know them. */
#ifndef RP_KERNELS_PARTS_SHRINK_TILES_H
#define RP_KERNELS_PARTS_SHRINK_TILES_H

#include "kernels/engine/maths.h"

enum {
    RP_SHRINK_ROWS = 4,       /* of the result */
    RP_SHRINK_SPAN = 512,     /* source columns at most, */
    RP_SHRINK_ALIGNMENT = 32, /* from a multiple of this */
    RP_SHRINK_LEAST_RATIO = 2,
    RP_SHRINK_MOST_RATIO = 64,
};

/* How many tiles lie side by side. A pixel of the result reads at most the ratio's whole part plus 2 columns.
 */
RP_MATHS int rp_shrink_tiles_across(int source_width, int width) {
    int most = (RP_SHRINK_SPAN - RP_SHRINK_ALIGNMENT - source_width / width - 2) * width / source_width;
    return (width + most - 1) / most;
}

#endif
