/* A frame as a pipeline gives it, and its way into an image. */
#ifndef RP_MODULES_GSTREAMER_FRAME_H
#define RP_MODULES_GSTREAMER_FRAME_H

#include "formats/image/pixel_format.h"
#include "formats/image/yuv.h"

#include <gst/video/video.h>

typedef enum rp_gst_kind { RP_GST_VIDEO, RP_GST_BAYER, RP_GST_JPEG } rp_gst_kind;

typedef struct rp_gst_frame {
    GstBuffer *buffer;
    rp_gst_kind kind;
    char format[24];  /* GStreamer's name */
    rp_layout layout; /* once decoded, before the options */
    int bits;
    int64_t interval; /* 0 if the caps state none */

    GstVideoInfo video;            /* of RP_GST_VIDEO */
    const rp_pixel_format *mosaic; /* of RP_GST_BAYER, as are the next two */
    size_t offset, stride;
} rp_gst_frame;

/* Describes the sample, whose buffer the frame borrows. `stride` is --stride's, or 0. */
int rp_gst_describe_frame(GstSample *sample, size_t stride, rp_gst_frame *frame, rp_error *error);
/* In which it can stay undecoded; RP_PIXELS if it cannot, or needs no decoding. */
rp_coding rp_gst_packet(const rp_gst_frame *frame);
/* The image may be such a packet. */
int rp_gst_decode(const rp_gst_frame *frame, const rp_image *into, rp_error *error);

/* GST_VIDEO_FORMAT_UNKNOWN if there is none. */
GstVideoFormat rp_gst_format_like(const rp_pixel_format *plain);
GstVideoFormat rp_gst_format_of_yuv(const rp_yuv_format *yuv);

/* Of its deepest component. */
int rp_gst_depth(const GstVideoFormatInfo *format);

#endif
