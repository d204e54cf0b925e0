/* The line of text in which PNG and TIFF files remember what their samples mean, as in
 * "rigpipe: size=640x480x1 type=u16 white=4095 bayer=grbg kind=counts". */
#ifndef RP_FORMATS_IMAGE_TAGS_DESCRIPTION_H
#define RP_FORMATS_IMAGE_TAGS_DESCRIPTION_H

#include "formats/image/types.h"

typedef struct rp_description {
    char text[192];
} rp_description;

/* Empty if a reader would assume all of it anyway. */
rp_description rp_describe_samples(const rp_layout *layout);
/* Takes what `text` states into `info`, which describes the header. Any other text changes nothing. */
void rp_read_description(const char *text, rp_file_info *info);

#endif
