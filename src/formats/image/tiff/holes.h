/* Decodes a TIFF page that has invalid samples. */
#ifndef RP_FORMATS_IMAGE_TIFF_HOLES_H
#define RP_FORMATS_IMAGE_TIFF_HOLES_H

#include "formats/image/tiff/state.h"

/* Into floats, with NaN for those samples. */
int rp_tiff_decode_with_holes(const rp_reader *reader, const rp_image *into, rp_error *error);

#endif
