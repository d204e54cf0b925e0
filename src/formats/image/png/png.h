/* libpng's writer, which builds without ISA-L use. */
#ifndef RP_FORMATS_IMAGE_PNG_PNG_H
#define RP_FORMATS_IMAGE_PNG_PNG_H

#include "formats/image/codec.h"

int rp_png_encode_with_libpng(const rp_new_file *file, const rp_image *image, const rp_write_options *options,
                              rp_error *error);

#endif
