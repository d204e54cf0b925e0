/* Adds the tags that libtiff does not write for us. */
#ifndef RP_FORMATS_IMAGE_TIFF_TAGS_H
#define RP_FORMATS_IMAGE_TIFF_TAGS_H

#include "formats/image/codec.h"

/* To the first page of `output`, which is a finished file. `no_data` is GDAL's value for it, or empty. */
int rp_tiff_add_tags(const rp_new_file *output, const rp_layout *layout, const rp_origin *origin,
                     const char *no_data, rp_error *error);

#endif
