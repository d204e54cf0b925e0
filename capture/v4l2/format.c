#include "capture/v4l2/format.h"

#include "formats/image/jpeg.h"

#include <linux/videodev2.h>
#include <string.h>

static const rp_v4l2_format coded_formats[] = {
    {V4L2_PIX_FMT_YUYV, RP_V4L2_YUV, .yuv.order = RP_YUYV},
    {V4L2_PIX_FMT_UYVY, RP_V4L2_YUV, .yuv.order = RP_UYVY},
    {V4L2_PIX_FMT_NV12, RP_V4L2_YUV, .yuv.order = RP_NV12},
    {V4L2_PIX_FMT_NV12M, RP_V4L2_YUV, .yuv.order = RP_NV12},
    {V4L2_PIX_FMT_MJPEG, .kind = RP_V4L2_MJPEG},
    {V4L2_PIX_FMT_JPEG, .kind = RP_V4L2_MJPEG},
};

bool rp_v4l2_format_of(uint32_t code, rp_v4l2_format *format) {
    for (int i = 0; i < RP_COUNT(coded_formats); i++) {
        *format = coded_formats[i];
        if (format->code == code)
            return true;
    }
    *format = (rp_v4l2_format){code, .kind = RP_V4L2_PLAIN};
    for (int i = 0; code && (format->plain = rp_pixel_format_at(i)); i++)
        if (rp_pixel_format_code(format->plain) == code)
            return true;
    return false;
}

int rp_v4l2_format_find(const char *name, rp_v4l2_format *format, rp_error *error) {
    if (rp_v4l2_format_of(rp_live_format_code(name), format))
        return RP_OK;
    const rp_pixel_format *named, *same;
    if (rp_pixel_format_find(name, &named, error) != RP_OK)
        return rp_fail(error, RP_ERROR_INVALID, "--pixel-format '%s' is none that rigpipe reads", name);
    if (rp_v4l2_format_of(rp_pixel_format_code(named), format))
        return RP_OK;
    /* One of our own names, such as u16le, stands for the mono format that is stored like it. */
    for (int i = 0; (same = rp_pixel_format_at(i)); i++)
        if (same->packing == named->packing && same->bits == named->bits &&
            rp_v4l2_format_of(rp_pixel_format_code(same), format))
            return RP_OK;
    return rp_fail(error, RP_ERROR_INVALID, "--pixel-format %s is for files alone", name);
}

int rp_v4l2_format_score(const rp_v4l2_format *format) {
    if (format->kind != RP_V4L2_PLAIN)
        return format->kind == RP_V4L2_MJPEG ? 0 : 1 + (format->yuv.order != RP_NV12);
    if (format->plain->channels > 1)
        return 3;
    return 2 * format->plain->bits + (format->plain->packing->unpack == rp_unpack_u16le);
}

rp_v4l2_name rp_v4l2_format_name(uint32_t code) {
    rp_v4l2_name name = {""};
    size_t length = 0;
    for (int shift = 0; shift < 32; shift += 8) {
        char letter = (char)(code >> shift & 0x7f);
        if (letter > ' ')
            name.text[length++] = letter;
    }
    if (code >> 31)
        memcpy(name.text + length, "_BE", sizeof "_BE");
    return name;
}

size_t rp_v4l2_row_bytes(const rp_v4l2_mode *mode) {
    const rp_v4l2_format *format = &mode->format;
    if (format->kind == RP_V4L2_PLAIN)
        return rp_pixel_format_row_bytes(format->plain, mode->layout.width);
    return ((size_t)mode->layout.width + 1) / 2 * (format->yuv.order == RP_NV12 ? 2 : 4);
}

size_t rp_v4l2_plane_bytes(const rp_v4l2_mode *mode, int plane, size_t stride) {
    if (mode->format.kind == RP_V4L2_MJPEG)
        return 1;
    size_t height = mode->layout.height, chroma_rows = (height + 1) / 2;
    size_t rows =
        plane > 0 ? chroma_rows : height + (mode->format.code == V4L2_PIX_FMT_NV12 ? chroma_rows : 0);
    return (rows - 1) * stride + rp_v4l2_row_bytes(mode);
}

int rp_v4l2_decode(const rp_v4l2_mode *mode, const uint8_t *const planes[RP_V4L2_PLANES], size_t size,
                   const rp_image *into, rp_error *error) {
    const rp_layout *layout = &mode->layout;
    size_t stride = mode->strides[0];
    if (mode->format.kind == RP_V4L2_MJPEG)
        return rp_decode_mjpeg(planes[0], size, into, error);
    if (mode->format.code == V4L2_PIX_FMT_NV12)
        rp_yuv_to_rgb(&mode->format.yuv, (const uint8_t *[]){planes[0], planes[0] + stride * layout->height},
                      (size_t[]){stride, stride}, into);
    else if (mode->format.kind == RP_V4L2_YUV)
        rp_yuv_to_rgb(&mode->format.yuv, planes, mode->strides, into);
    else
        for (int y = 0; y < layout->height; y++)
            mode->format.plain->packing->unpack(planes[0] + y * stride, rp_image_row(into, y),
                                                (size_t)layout->width * layout->channels);
    return RP_OK;
}
