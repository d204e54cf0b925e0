/* Copies the tags that still hold after processing from a TIFF page to the file made from it. */
#ifndef RP_FORMATS_IMAGE_TIFF_TAGS_H
#define RP_FORMATS_IMAGE_TIFF_TAGS_H

#include "formats/image/codec.h"

/* `output` is a finished file of one page. */
int rp_tiff_carry_tags(const rp_origin *origin, const rp_new_file *output, rp_error *error);

#endif
