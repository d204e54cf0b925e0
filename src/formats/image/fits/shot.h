/* The cards for time, place and exposure, to and from other formats. Needs CFITSIO. */
#ifndef RP_FORMATS_IMAGE_FITS_SHOT_H
#define RP_FORMATS_IMAGE_FITS_SHOT_H

#include "formats/image/fits/hdus.h"

#include <fitsio.h>

rp_tags rp_fits_read_tags(const rp_fits_reader *fits);
void rp_fits_read_shot(const rp_fits_reader *fits, rp_shot *shot);
void rp_fits_write_shot(fitsfile *file, const rp_shot *shot, int *status);

#endif
