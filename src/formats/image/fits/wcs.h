/* Corrects the cards that describe pixels, world coordinates above all, when the pixels move. Needs CFITSIO.
 */
#ifndef RP_FORMATS_IMAGE_FITS_WCS_H
#define RP_FORMATS_IMAGE_FITS_WCS_H

#include "formats/image/fits/hdus.h"

#include <fitsio.h>

/* From an output's pixel to the input's, in FITS's count from 1: by[i][0] * x + by[i][1] * y + by[i][2]. It
 * scales, mirrors and swaps axes, so each row and each column has one factor that is not 0. */
typedef struct rp_fits_move {
    double by[2][3];
} rp_fits_move;

/* False if the image was warped. `input` is the layout of the file that it was made from. */
bool rp_fits_find_move(const rp_layout *input, const rp_layout *output, rp_fits_move *move);
bool rp_fits_is_moved(const rp_fits_move *move);
/* Changes the cards that the header has. */
void rp_fits_move_cards(fitsfile *file, const rp_fits_move *move, int *status);

#endif
