/* Decodes a DNG's strips or tiles. */
#ifndef RP_MODULES_RAW_DNG_SAMPLES_H
#define RP_MODULES_RAW_DNG_SAMPLES_H

#include "formats/image/codec.h"
#include "modules/raw/dng_tags.h"

/* The samples of the area, which lies within the image, after the linearisation table. */
int rp_dng_read(const rp_dng_tags *tags, const rp_reader *reader, rp_rect area, const rp_image *into,
                rp_error *error);

#endif
