/* A frame without a header, as --size, --pixel-format and --stride describe it. */
#ifndef RP_FORMATS_IMAGE_HEADERLESS_H
#define RP_FORMATS_IMAGE_HEADERLESS_H

#include "core/option_values.h"
#include "formats/image/pixel_format.h"
#include "formats/image/yuv.h"

typedef struct rp_headerless {
    const char *name; /* of its format */
    rp_layout layout;
    int stored_bits;
    const rp_pixel_format *format; /* one of these two is NULL */
    const rp_yuv_format *yuv;
    bool runs_on;             /* its rows begin within groups of samples */
    size_t row_bytes, stride; /* for YUV, those of the first plane */
    size_t frame_bytes;
    rp_coding packet; /* in which it can stay undecoded; RP_PIXELS if it cannot */
} rp_headerless;

/* `name` stands in for the camera's pixel format. */
int rp_describe_headerless(const rp_camera_options *camera, const char *name, rp_headerless *frame,
                           rp_error *error);
/* The image may be a packet of the frame's coding. */
void rp_unpack_headerless(const rp_headerless *frame, const uint8_t *bytes, const rp_image *into);

#endif
