/* Reads the markers in a lattice's squares. */
#ifndef RP_TOOLS_BOARD_MARKERS_H
#define RP_TOOLS_BOARD_MARKERS_H

#include "tools/board/lattice.h"

enum { RP_MAX_SQUARES_READ = 128 }; /* more would tell nothing new */

typedef struct rp_square {
    rp_grid_place place;
    bool is_enclosed; /* all its corners are nodes, so the patch is exact */
    double contrast;  /* of its corners */
    rp_patch patch;   /* around its middle */
} rp_square;

typedef struct rp_squares {
    const rp_scales *scales;
    int count;
    rp_square at[RP_MAX_SQUARES_READ];
} rp_squares;

/* Lists those that have an edge in the lattice. */
void rp_squares_list(const rp_lattice *lattice, rp_squares *squares);

typedef struct rp_marker {
    const rp_square *square;
    uint64_t codes[RP_SYMMETRIES]; /* as it reads after each symmetry of the lattice */
} rp_marker;

typedef struct rp_markers {
    int count;
    rp_marker at[RP_MAX_SQUARES_READ];
} rp_markers;

/* Reads the squares that hold a marker of `side` bits, which spans the fraction `size` of its square. A
 * marker in a dark square is read as a negative. */
void rp_markers_read(const rp_squares *squares, int side, double size, rp_markers *markers);

#endif
