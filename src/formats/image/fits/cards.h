/* Carries a FITS input's cards to the output, while they are true. Needs CFITSIO. */
#ifndef RP_FORMATS_IMAGE_FITS_CARDS_H
#define RP_FORMATS_IMAGE_FITS_CARDS_H

#include "formats/image/fits/hdus.h"

#include <fitsio.h>

/* The origin's reader is a FITS file's. `layout` is the output's. */
void rp_fits_carry_cards(const rp_origin *origin, const rp_layout *layout, fitsfile *to, int *status);
/* For rp_codec. */
uint64_t rp_fits_hash_position(const rp_reader *reader);

#endif
