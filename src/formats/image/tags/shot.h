/* Converts between EXIF's tags and the plain values that other formats exchange. */
#ifndef RP_FORMATS_IMAGE_TAGS_SHOT_H
#define RP_FORMATS_IMAGE_TAGS_SHOT_H

#include "formats/image/codec.h"

/* A codec's `read_shot`, by its `read_exif`. */
void rp_read_exif_shot(const rp_reader *reader, rp_shot *shot);
void rp_exif_add_shot(rp_exif *exif, const rp_shot *shot);

#endif
