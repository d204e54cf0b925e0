/* Filters and deflates some rows of an image, with no regard to what other rows became. */
#ifndef RP_FORMATS_IMAGE_PNG_STRIP_H
#define RP_FORMATS_IMAGE_PNG_STRIP_H

#include "core/image.h"
#include "core/options.h"

/* Bytes that a caller may fill, before a strip's data and after it. */
enum { RP_PNG_STRIP_ROOM = 64 };

typedef struct rp_png_strip {
    uint8_t *data; /* whole deflate blocks, in the packer's memory */
    size_t size;
    size_t filtered_size;
    uint32_t adler; /* of the filtered rows */
} rp_png_strip;

/* One thread's working memory. */
typedef struct rp_png_packer rp_png_packer;

/* For strips of up to `most_rows`. NULL without memory; release it with free. */
rp_png_packer *rp_png_packer_new(const rp_image *image, int most_rows, rp_compression compression);
/* The strip with the image's last row ends the stream. False without memory. */
bool rp_png_pack(rp_png_packer *packer, int first_row, int row_count, rp_png_strip *strip);

#endif
