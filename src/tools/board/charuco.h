/* Numbers a ChArUco board's corners by the markers between them. */
#ifndef RP_TOOLS_BOARD_CHARUCO_H
#define RP_TOOLS_BOARD_CHARUCO_H

#include "tools/board/dictionary.h"
#include "tools/board/lattice.h"
#include "tools/board/numbering.h"

/* False unless two or more markers agree on one numbering, and little speaks against it. */
bool rp_charuco_number(const rp_target *target, const rp_lattice *lattice, rp_numbering *numbering);

/* The largest dictionary that has most of the lattice's markers, and the symmetry that makes them upright.
 * NULL if there is none. */
const rp_dictionary *rp_charuco_recognise(const rp_lattice *lattice, int *symmetry);

#endif
