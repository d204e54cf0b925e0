/* Paints a frame of an animated PNG, which libpng cannot do. */
#ifndef RP_FORMATS_IMAGE_PNG_ANIMATION_H
#define RP_FORMATS_IMAGE_PNG_ANIMATION_H

#include "formats/image/codec.h"

/* The frame at the reader's place. Where nothing is painted, it is 0. */
int rp_png_read_animated(const rp_reader *reader, const rp_image *into, rp_error *error);

#endif
