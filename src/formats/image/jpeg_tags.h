/* The segments that describe a JPEG's image: EXIF, XMP and the colour profile. */
#ifndef RP_FORMATS_IMAGE_JPEG_TAGS_H
#define RP_FORMATS_IMAGE_JPEG_TAGS_H

#include "formats/image/codec.h"

void rp_jpeg_read_exif(const rp_reader *reader, unsigned changes, rp_exif *exif);

/* Starts zeroed. The first two are the data of APP1 segments. Each may be empty. */
typedef struct rp_jpeg_tags {
    rp_text exif, xmp, profile;
} rp_jpeg_tags;

/* False without memory. Free the tags either way. */
bool rp_jpeg_make_tags(const rp_layout *layout, const rp_origin *origin, rp_jpeg_tags *tags);
void rp_jpeg_tags_free(rp_jpeg_tags *tags);

#endif
