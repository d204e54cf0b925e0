/* Places and checks one corner. A board looks the same when turned by half about any corner, whatever the
 * blur or the exposure, so the corner is the point about which opposite samples agree best. */
#ifndef RP_TOOLS_BOARD_CORNER_H
#define RP_TOOLS_BOARD_CORNER_H

#include "tools/board/patch.h"

typedef struct rp_corner {
    rp_patch patch;
    int polarity; /* 1 if the square between u and v is light, else -1 */
    double clear; /* how far from its edges a square is plain, in squares */
    double contrast;
    double mismatch; /* the RMS difference of opposite samples, over the contrast */
} rp_corner;

/* Moves a guess to the corner, roughly, and measures it. False if there is no such corner close by. */
bool rp_corner_find(const rp_scales *scales, rp_corner *corner);

/* Places a corner that was found as exactly as the image allows. False if something hides a part of it. */
bool rp_corner_refine(const rp_scales *scales, rp_corner *corner);

#endif
