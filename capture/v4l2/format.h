/* The pixel formats that cameras may send, and their way into an image. */
#ifndef RP_CAPTURE_V4L2_FORMAT_H
#define RP_CAPTURE_V4L2_FORMAT_H

#include "formats/image/pixel_format.h"
#include "formats/image/yuv.h"

typedef enum rp_v4l2_kind { RP_V4L2_MJPEG, RP_V4L2_YUV, RP_V4L2_PLAIN } rp_v4l2_kind;

typedef struct rp_v4l2_format {
    uint32_t code;
    rp_v4l2_kind kind;
    const rp_pixel_format *plain;
    rp_yuv_coding yuv;
} rp_v4l2_format;

/* False for a format that cannot be read. */
bool rp_v4l2_format_of(uint32_t code, rp_v4l2_format *format);
/* By FourCC or name. */
int rp_v4l2_format_find(const char *name, rp_v4l2_format *format, rp_error *error);
/* Higher is better: raw before colour before compressed, and the deepest first. */
int rp_v4l2_format_score(const rp_v4l2_format *format);

/* In which its frames can stay undecoded; RP_PIXELS if they cannot, or need no decoding. */
rp_coding rp_v4l2_packet(const rp_v4l2_format *format);

typedef struct rp_v4l2_name {
    char text[8];
} rp_v4l2_name;
/* As --pixel-format takes it. */
rp_v4l2_name rp_v4l2_format_name(uint32_t code);

enum { RP_V4L2_PLANES = 2 };

static inline int rp_v4l2_plane_count(const rp_v4l2_format *format) {
    return 1 + (format->yuv.format && format->yuv.format->two_buffers);
}

/* How a camera's frames lie in its buffers. */
typedef struct rp_v4l2_mode {
    rp_v4l2_format format;
    rp_layout layout; /* once decoded, before the options */
    int64_t interval; /* in nanoseconds; 0 if the driver does not say */
    int plane_count;
    size_t strides[RP_V4L2_PLANES];
    size_t sizes[RP_V4L2_PLANES];      /* the buffer sizes that the driver asks for */
    size_t min_used[RP_V4L2_PLANES];   /* the least `bytesused` of a whole frame */
    size_t read_bytes[RP_V4L2_PLANES]; /* the bytes that decoding reads */
} rp_v4l2_mode;

size_t rp_v4l2_row_bytes(const rp_v4l2_mode *mode);
/* From the start of a plane to the end of its last row, at this stride. */
size_t rp_v4l2_plane_bytes(const rp_v4l2_mode *mode, int plane, size_t stride);

/* `size` is that of the first plane's data. The image may be a packet of the format's coding. */
int rp_v4l2_decode(const rp_v4l2_mode *mode, const uint8_t *const planes[RP_V4L2_PLANES], size_t size,
                   const rp_image *into, rp_error *error);

#endif
