/* Our images as the frames that the encoders take. */
#ifndef RP_MODULES_VIDEO_FILL_H
#define RP_MODULES_VIDEO_FILL_H

#include "core/image.h"

#include <libavutil/frame.h>

/* Lossy frames are BT.601's, in the limited range, with chroma at the centre of its four pixels. */
enum AVPixelFormat rp_choose_pixel_format(const rp_layout *layout, bool is_lossless);

/* Where the frame is larger than the image, the last row and column are repeated. NULL makes it black. */
void rp_fill_frame(AVFrame *frame, const rp_image *image);

#endif
