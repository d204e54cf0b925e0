/* Rows of Y'CbCr of any depth, turned into RGB of the same depth. A chroma sample serves its pixels as it is.
 */
#ifndef RP_MODULES_VIDEO_COLOUR_H
#define RP_MODULES_VIDEO_COLOUR_H

#include "core/error.h"

#include <libavutil/frame.h>

typedef struct rp_colour_weights {
    float luma, black, middle, white;
    float red_v, green_u, green_v, blue_u;
} rp_colour_weights;

/* By the frame's matrix and range. Refuses a matrix that is more than weights. */
int rp_find_colour_weights(const AVFrame *frame, int bits, rp_colour_weights *weights, rp_error *error);

typedef enum rp_row_kind {
    RP_BYTES_HALF_CHROMA, /* uint8_t, with a chroma sample for each two pixels */
    RP_WORDS_HALF_CHROMA, /* uint16_t */
    RP_WORDS_FULL_CHROMA,
} rp_row_kind;

void rp_convert_row(const rp_colour_weights *weights, rp_row_kind kind, const void *const planes[3],
                    uint16_t *rgb, int width);

#endif
