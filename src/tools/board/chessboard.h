/* Numbers a chessboard's corners. */
#ifndef RP_TOOLS_BOARD_CHESSBOARD_H
#define RP_TOOLS_BOARD_CHESSBOARD_H

#include "tools/board/lattice.h"
#include "tools/board/numbering.h"

/* False unless the lattice spans the whole board. Of the ways to number it from the front, it takes one whose
 * first square is dark, if there is one, and of those the one whose rows run most nearly to the right. */
bool rp_chessboard_number(const rp_target *target, const rp_lattice *lattice, rp_numbering *numbering);

#endif
