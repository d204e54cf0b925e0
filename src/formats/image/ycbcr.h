/* Rows of planar Y'CbCr of any depth, turned into RGB of the same depth. A chroma sample serves its pixels as
 * it is. */
#ifndef RP_FORMATS_IMAGE_YCBCR_H
#define RP_FORMATS_IMAGE_YCBCR_H

#include "formats/image/ycbcr_bytes.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct rp_colour_weights {
    float luma, black, middle, white;
    float red_v, green_u, green_v, blue_u;
} rp_colour_weights;

/* `red` and `blue` are their shares in luma. */
rp_colour_weights rp_weigh_colours(double red, double blue, int bits, bool is_full);
rp_byte_weights rp_round_weights(const rp_colour_weights *weights);

typedef enum rp_row_kind {
    RP_BYTES_HALF_CHROMA, /* uint8_t, with a chroma sample for each two pixels */
    RP_WORDS_HALF_CHROMA, /* uint16_t */
    RP_BYTES_FULL_CHROMA,
    RP_WORDS_FULL_CHROMA,
} rp_row_kind;

void rp_convert_row(const rp_colour_weights *weights, rp_row_kind kind, const void *const planes[3],
                    uint16_t *rgb, int width);

#endif
