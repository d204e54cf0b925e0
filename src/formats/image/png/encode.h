/* Encodes PNG without libpng, on several threads. Needs ISA-L. */
#ifndef RP_FORMATS_IMAGE_PNG_ENCODE_H
#define RP_FORMATS_IMAGE_PNG_ENCODE_H

#include "formats/image/codec.h"

int rp_png_encode(const rp_new_file *file, const rp_image *image, const rp_write_options *options,
                  rp_error *error);

#endif
