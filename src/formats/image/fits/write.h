/* Writes FITS. */
#ifndef RP_FORMATS_IMAGE_FITS_WRITE_H
#define RP_FORMATS_IMAGE_FITS_WRITE_H

#include "formats/image/codec.h"

int rp_fits_write(const rp_new_file *output, const rp_image *image, const rp_write_options *options,
                  rp_error *error);

#endif
