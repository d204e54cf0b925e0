/* How a decoded frame's Y'CbCr becomes RGB. */
#ifndef RP_MODULES_VIDEO_COLOUR_H
#define RP_MODULES_VIDEO_COLOUR_H

#include "core/error.h"
#include "formats/image/ycbcr.h"

#include <libavutil/frame.h>

/* By the frame's matrix and range. Refuses a matrix that is more than weights. */
int rp_find_colour_weights(const AVFrame *frame, int bits, rp_colour_weights *weights, rp_error *error);

#endif
