/* The usual video's rows, 8 bits with a chroma sample for each two pixels, turned into RGB. */
#ifndef RP_FORMATS_IMAGE_YCBCR_BYTES_H
#define RP_FORMATS_IMAGE_YCBCR_BYTES_H

#include <stddef.h>
#include <stdint.h>

/* Luma's is times 2^14, and chroma's are times 2^13. */
typedef struct rp_byte_weights {
    int16_t black, luma, red_v, green_u, green_v, blue_u;
} rp_byte_weights;

void rp_convert_byte_row(rp_byte_weights by, const void *const planes[3], uint16_t *restrict rgb,
                         size_t width);

#endif
