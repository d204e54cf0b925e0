/* Writes TIFF in strips. It compresses only on request. */
#ifndef RP_FORMATS_IMAGE_TIFF_WRITE_H
#define RP_FORMATS_IMAGE_TIFF_WRITE_H

#include "formats/image/codec.h"

int rp_tiff_check_compression(rp_compression compression, rp_error *error);
int rp_tiff_write(const rp_new_file *output, const rp_image *image, const rp_write_options *options,
                  rp_error *error);

#endif
