/* A decoded frame's samples as an image of ours: mono, a mosaic or RGB, at the frame's own depth. */
#ifndef RP_MODULES_VIDEO_PIXELS_H
#define RP_MODULES_VIDEO_PIXELS_H

#include "formats/image/types.h"

#include <libavutil/frame.h>

/* What the chroma planes of Y'CbCr are worth. */
typedef enum rp_chroma {
    RP_CHROMA_AS_STORED,
    RP_CHROMA_MADE_UP, /* by the decoder of a gray stream, whose luma is the counts */
    RP_CHROMA_UNUSED,  /* we wrote gray as colour, for the players' sake */
} rp_chroma;

/* Fills the layout, the stored bits and the packet. Refuses a pixel format that cannot be read. */
int rp_describe_pixels(const AVFrame *frame, rp_chroma chroma, rp_file_info *info, rp_error *error);
/* Into an image of that layout, or such a packet. */
int rp_copy_pixels(const AVFrame *frame, rp_chroma chroma, const rp_image *image, rp_error *error);

#endif
