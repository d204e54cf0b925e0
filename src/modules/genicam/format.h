/* The pixel formats that cameras may send, and their way into an image. */
#ifndef RP_MODULES_GENICAM_FORMAT_H
#define RP_MODULES_GENICAM_FORMAT_H

#include "formats/image/pixel_format.h"
#include "formats/image/yuv.h"

typedef struct rp_genicam_format {
    char name[32];                /* the camera's */
    const rp_pixel_format *plain; /* NULL for YUV */
    rp_yuv_coding yuv;
} rp_genicam_format;

/* False for a format that cannot be read. Our other names, such as RG12 and YUYV, work too. */
bool rp_genicam_format_named(const char *name, rp_genicam_format *format);
bool rp_genicam_formats_alike(const rp_genicam_format *a, const rp_genicam_format *b);
/* Higher is better, for a camera that is at the format `current`; 0 for one that is never chosen unasked. */
int rp_genicam_format_score(const rp_genicam_format *format, const rp_genicam_format *current);

/* Finds the stride of a frame that has `size` bytes, as for rp_unpack_frame. False if they are too few. */
bool rp_genicam_find_stride(const rp_genicam_format *format, const rp_layout *layout, size_t padding,
                            size_t size, size_t *stride);
/* In which such frames can stay undecoded; RP_PIXELS if they cannot, or need no decoding. */
rp_coding rp_genicam_packet(const rp_genicam_format *format, int width);
/* The image may be such a packet. */
void rp_genicam_decode(const rp_genicam_format *format, const uint8_t *bytes, size_t stride,
                       const rp_image *into);

#endif
