#include "modules/gstreamer/frame.h"

#include "core/system.h"
#include "core/text.h"
#include "formats/image/jpeg.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The formats that rigpipe has loops for, by its names. GStreamer unpacks the others. */
static const struct {
    GstVideoFormat format;
    const char *name;
} own_formats[] = {
    {GST_VIDEO_FORMAT_GRAY8, "GREY"},       {GST_VIDEO_FORMAT_GRAY16_LE, "Y16"},
    {GST_VIDEO_FORMAT_GRAY16_BE, "Y16_BE"}, {GST_VIDEO_FORMAT_RGB, "RGB24"},
    {GST_VIDEO_FORMAT_BGR, "BGR24"},        {GST_VIDEO_FORMAT_YUY2, "YUYV"},
    {GST_VIDEO_FORMAT_YVYU, "YVYU"},        {GST_VIDEO_FORMAT_UYVY, "UYVY"},
    {GST_VIDEO_FORMAT_VYUY, "VYUY"},        {GST_VIDEO_FORMAT_NV12, "NV12"},
    {GST_VIDEO_FORMAT_NV21, "NV21"},        {GST_VIDEO_FORMAT_NV16, "NV16"},
    {GST_VIDEO_FORMAT_NV61, "NV61"},        {GST_VIDEO_FORMAT_I420, "YU12"},
    {GST_VIDEO_FORMAT_YV12, "YV12"},        {GST_VIDEO_FORMAT_Y42B, "422P"},
};

static const char *own_name(GstVideoFormat format) {
    for (int i = 0; i < RP_COUNT(own_formats); i++)
        if (own_formats[i].format == format)
            return own_formats[i].name;
    return NULL;
}

static const rp_pixel_format *plain_named(const char *name) {
    const rp_pixel_format *plain;
    rp_error unknown;
    return !rp_yuv_find(name) && rp_pixel_format_find(name, &plain, &unknown) == RP_OK ? plain : NULL;
}

GstVideoFormat rp_gst_format_like(const rp_pixel_format *plain) {
    for (int i = 0; i < RP_COUNT(own_formats); i++) {
        const rp_pixel_format *own = plain_named(own_formats[i].name);
        if (own && rp_pixel_formats_alike(own, plain))
            return own_formats[i].format;
    }
    return GST_VIDEO_FORMAT_UNKNOWN;
}

GstVideoFormat rp_gst_format_of_yuv(const rp_yuv_format *yuv) {
    for (int i = 0; i < RP_COUNT(own_formats); i++)
        if (rp_yuv_find(own_formats[i].name) == yuv)
            return own_formats[i].format;
    return GST_VIDEO_FORMAT_UNKNOWN;
}

int rp_gst_depth(const GstVideoFormatInfo *format) {
    unsigned depth = 0;
    for (unsigned i = 0; i < format->n_components; i++)
        depth = MAX(depth, format->depth[i]);
    return (int)depth;
}

static int set_layout(rp_gst_frame *frame, int width, int height, int channels, rp_bayer bayer,
                      rp_error *error) {
    RP_TRY(rp_check_size(width, height, channels, error));
    frame->layout = rp_layout_of_counts(width, height, channels, frame->bits, bayer);
    return RP_OK;
}

static int refuse_format(const rp_gst_frame *frame, rp_error *error) {
    return rp_fail(error, RP_ERROR_UNSUPPORTED,
                   "the format '%s' cannot be read; end the pipeline with a converter", frame->format);
}

static int describe_video(const GstCaps *caps, rp_gst_frame *frame, rp_error *error) {
    GstVideoInfo *video = &frame->video;
    if (!gst_video_info_from_caps(video, caps) || !video->finfo->unpack_func ||
        rp_gst_depth(video->finfo) > 16)
        return refuse_format(frame, error);
    frame->bits = MAX(8, rp_gst_depth(video->finfo));
    return set_layout(frame, video->width, video->height, GST_VIDEO_INFO_IS_GRAY(video) ? 1 : 3,
                      RP_BAYER_NONE, error);
}

/* Its format is a pattern, and for more than 8 bits also the bits and the byte order: "rggb", "bggr12le". */
static int describe_mosaic(const GstStructure *caps, size_t stride, rp_gst_frame *frame, rp_error *error) {
    char name[16], *order;
    snprintf(name, sizeof name, "%.4s", frame->format);
    long bits = strtol(frame->format + strlen(name), &order, 10);
    snprintf(name, sizeof name, "S%.4s%d", frame->format, bits > 0 && bits <= 16 ? (int)bits : 8);
    const rp_pixel_format *format = plain_named(name);
    if (!format || format->bayer == RP_BAYER_NONE || bits > 16)
        return refuse_format(frame, error);
    frame->bits = format->bits;
    frame->mosaic = strcmp(order, "be") == 0 ? plain_named("u16be") : format;
    int width = 0, height = 0;
    gst_structure_get(caps, "width", G_TYPE_INT, &width, "height", G_TYPE_INT, &height, NULL);
    RP_TRY(set_layout(frame, width, height, 1, format->bayer, error));

    /* The rule is rows of a multiple of 4 bytes, but cameras pad them further without saying so. */
    const GstVideoMeta *meta = gst_buffer_get_video_meta(frame->buffer);
    size_t size = gst_buffer_get_size(frame->buffer), row = rp_pixel_format_row_bytes(format, width);
    frame->offset = meta ? meta->offset[0] : 0;
    frame->stride = stride               ? stride
                    : meta               ? (size_t)MAX(meta->stride[0], 0)
                    : size % height == 0 ? size / height
                                         : GST_ROUND_UP_4(row);
    if (frame->stride < row || size < frame->offset + (height - 1) * frame->stride + row)
        return rp_fail(error, RP_ERROR_DATA, "its %zu bytes do not hold %dx%d %s at a stride of %zu", size,
                       width, height, frame->format, frame->stride);
    return RP_OK;
}

/* GStreamer's macro for this reads through a pointer that may be misaligned. */
static int big_endian(const uint8_t *bytes) {
    return bytes[0] << 8 | bytes[1];
}

/* The caps of a stream over HTTP state no size, so it is read from the first start-of-frame segment. */
static int describe_jpeg(rp_gst_frame *frame, rp_error *error) {
    strcpy(frame->format, "JPEG");
    frame->bits = 8;
    uint8_t head[9];
    for (size_t at = 2;
         gst_buffer_extract(frame->buffer, at, head, sizeof head) == sizeof head && head[0] == 0xff;
         at += head[1] == 0xff ? 1 : 2 + big_endian(head + 2))
        if (head[1] >= 0xc0 && head[1] <= 0xc2)
            return set_layout(frame, big_endian(head + 7), big_endian(head + 5), 3, RP_BAYER_NONE, error);
    return rp_fail(error, RP_ERROR_DATA,
                   "it does not begin as a JPEG does; put jpegparse at the pipeline's end");
}

int rp_gst_describe_frame(GstSample *sample, size_t stride, rp_gst_frame *frame, rp_error *error) {
    *frame = (rp_gst_frame){.buffer = gst_sample_get_buffer(sample)};
    const GstCaps *caps = gst_sample_get_caps(sample);
    if (!caps || !frame->buffer)
        return rp_fail(error, RP_ERROR_INVALID,
                       "the pipeline gives bytes of no stated format; end it with decodebin or a parser");
    const GstStructure *fields = gst_caps_get_structure(caps, 0);
    const char *format = gst_structure_get_string(fields, "format");
    snprintf(frame->format, sizeof frame->format, "%s", format ? format : gst_structure_get_name(fields));
    int frames, seconds;
    if (gst_structure_get_fraction(fields, "framerate", &frames, &seconds) && frames > 0)
        frame->interval = RP_SECOND * seconds / frames;
    frame->kind = gst_structure_has_name(fields, "image/jpeg")      ? RP_GST_JPEG
                  : gst_structure_has_name(fields, "video/x-bayer") ? RP_GST_BAYER
                                                                    : RP_GST_VIDEO;
    return frame->kind == RP_GST_JPEG    ? describe_jpeg(frame, error)
           : frame->kind == RP_GST_BAYER ? describe_mosaic(fields, stride, frame, error)
                                         : describe_video(caps, frame, error);
}

/* False unless the matrix and the planes' places are ones that rp_yuv_planes_to_rgb knows. */
static bool is_own_yuv(const GstVideoFrame *from, rp_yuv_coding *coding) {
    const char *name = own_name(from->info.finfo->format);
    const rp_yuv_format *format = name ? rp_yuv_find(name) : NULL;
    const GstVideoColorimetry *colours = &from->info.colorimetry;
    *coding = (rp_yuv_coding){format, .full_range = colours->range == GST_VIDEO_COLOR_RANGE_0_255};
    if (colours->matrix == GST_VIDEO_COLOR_MATRIX_BT709)
        coding->matrix = RP_BT709;
    else if (colours->matrix == GST_VIDEO_COLOR_MATRIX_BT2020)
        coding->matrix = RP_BT2020;
    else if (colours->matrix != GST_VIDEO_COLOR_MATRIX_BT601)
        return false;
    const int *strides = from->info.stride;
    if (!format || strides[0] < 0 || strides[1] < 0 ||
        (format->is_420 && GST_VIDEO_FRAME_IS_INTERLACED(from)))
        return false;
    size_t plane_rows = rp_yuv_chroma_rows(format, from->info.height) / 2;
    return format->packing != RP_YUV_PLANAR ||
           (strides[2] == strides[1] && from->data[2] == (uint8_t *)from->data[1] + plane_rows * strides[1]);
}

/* NULL unless rp_unpack_frame can read it. */
static const rp_pixel_format *own_plain_format(const GstVideoFrame *from) {
    const char *name = own_name(from->info.finfo->format);
    return name && from->info.stride[0] > 0 ? plain_named(name) : NULL;
}

/* In place, at the samples' own depth. */
static void convert_yuv_row(const GstVideoInfo *video, uint16_t *row, int width, float white) {
    double red, blue;
    if (!gst_video_color_matrix_get_Kr_Kb(video->colorimetry.matrix, &red, &blue))
        red = 0.299, blue = 0.114;
    int offsets[4], scales[4];
    gst_video_color_range_offsets(video->colorimetry.range, video->finfo, offsets, scales);
    float luma = white / (float)scales[0], chroma = 2 * white / (float)scales[1];
    float red_v = chroma * (float)(1 - red), blue_u = chroma * (float)(1 - blue);
    float green_v = red_v * (float)(red / (1 - red - blue)),
          green_u = blue_u * (float)(blue / (1 - red - blue));
    for (; width > 0; width--, row += 3) {
        float y = luma * (float)(row[0] - offsets[0]) + 0.5f;
        float u = (float)(row[1] - offsets[1]), v = (float)(row[2] - offsets[2]);
        float rgb[] = {y + red_v * v, y - green_u * u - green_v * v, y + blue_u * u};
        for (int i = 0; i < 3; i++)
            row[i] = (uint16_t)CLAMP(rgb[i], 0, white);
    }
}

/* GStreamer unpacks a row of any format to alpha and three components, in bytes or at the top of words. */
static int unpack_any(const GstVideoFrame *from, int bits, const rp_image *into, rp_error *error) {
    enum { SPARE_PIXELS = 16 }; /* some formats are unpacked in whole groups */
    const GstVideoFormatInfo *format = from->info.finfo;
    int width = into->layout.width, channels = into->layout.channels;
    bool is_wide = gst_video_format_get_info(format->unpack_format)->bits > 8;
    uint16_t *words = calloc(width + SPARE_PIXELS, 4 * sizeof *words);
    if (!words)
        return rp_fail_memory(error);
    const uint8_t *bytes = (uint8_t *)words;
    for (int y = 0; y < into->layout.height; y++) {
        format->unpack_func(format, GST_VIDEO_FRAME_IS_INTERLACED(from) ? GST_VIDEO_PACK_FLAG_INTERLACED : 0,
                            words, from->data, from->info.stride, 0, y, width);
        uint16_t *row = rp_image_row(into, y);
        if (channels == 3 && !is_wide)
            for (size_t x = 0; x < (size_t)width; x++)
                for (size_t i = 0; i < 3; i++)
                    row[3 * x + i] = bytes[4 * x + 1 + i];
        else
            for (size_t x = 0; x < (size_t)width; x++)
                for (size_t i = 0; i < (size_t)channels; i++)
                    row[channels * x + i] =
                        is_wide ? words[4 * x + 1 + i] >> (16 - bits) : bytes[4 * x + 1 + i];
        if (GST_VIDEO_FORMAT_INFO_IS_YUV(format))
            convert_yuv_row(&from->info, row, width, (float)((1 << bits) - 1));
    }
    free(words);
    return RP_OK;
}

/* Mapping heeds the strides and offsets that the buffer states. */
static bool map_video(const rp_gst_frame *frame, GstVideoFrame *mapped) {
    GstVideoInfo video = frame->video;
    return (gst_buffer_get_video_meta(frame->buffer) || gst_buffer_get_size(frame->buffer) >= video.size) &&
           gst_video_frame_map(mapped, &video, frame->buffer, GST_MAP_READ);
}

rp_coding rp_gst_packet(const rp_gst_frame *frame) {
    if (frame->kind == RP_GST_BAYER)
        return frame->mosaic->packing->coding;
    GstVideoFrame from;
    if (frame->kind != RP_GST_VIDEO || !map_video(frame, &from))
        return RP_PIXELS;
    const rp_pixel_format *plain = own_plain_format(&from);
    rp_yuv_coding yuv;
    rp_coding packet = plain                     ? plain->packing->coding
                       : is_own_yuv(&from, &yuv) ? rp_yuv_packet(&yuv)
                                                 : RP_PIXELS;
    gst_video_frame_unmap(&from);
    return packet;
}

static int decode_video(const rp_gst_frame *frame, const rp_image *into, rp_error *error) {
    GstVideoFrame from;
    if (!map_video(frame, &from))
        return rp_fail(error, RP_ERROR_DATA, "it has %zu bytes, where %zu are needed",
                       gst_buffer_get_size(frame->buffer), frame->video.size);
    const rp_pixel_format *plain = own_plain_format(&from);
    rp_yuv_coding yuv;
    int status = RP_OK;
    if (plain)
        rp_unpack_frame(plain, from.data[0], from.info.stride[0], into);
    else if (is_own_yuv(&from, &yuv))
        rp_yuv_planes_to_rgb(&yuv, (const uint8_t *[]){from.data[0], from.data[1]},
                             (size_t[]){from.info.stride[0], from.info.stride[1]}, into);
    else if (into->layout.coding)
        status = rp_fail(error, RP_ERROR_DATA, "its planes moved while it was read");
    else
        status = unpack_any(&from, frame->bits, into, error);
    gst_video_frame_unmap(&from);
    return status;
}

int rp_gst_decode(const rp_gst_frame *frame, const rp_image *into, rp_error *error) {
    if (frame->kind == RP_GST_VIDEO)
        return decode_video(frame, into, error);
    GstMapInfo bytes;
    if (!gst_buffer_map(frame->buffer, &bytes, GST_MAP_READ))
        return rp_fail(error, RP_ERROR_DATA, "its memory cannot be read");
    int status = RP_OK;
    if (frame->kind == RP_GST_JPEG)
        status = rp_decode_mjpeg(bytes.data, bytes.size, into, error);
    else
        rp_unpack_frame(frame->mosaic, bytes.data + frame->offset, frame->stride, into);
    gst_buffer_unmap(frame->buffer, &bytes);
    return status;
}
