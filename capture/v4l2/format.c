#include "capture/v4l2/format.h"

#include "formats/image/jpeg.h"

#include <string.h>

bool rp_v4l2_format_of(uint32_t code, rp_v4l2_format *format) {
    rp_v4l2_name name = rp_v4l2_format_name(code);
    if (code && rp_coded_format_code(name.text) == code) {
        const rp_yuv_format *yuv = rp_yuv_find(name.text);
        *format = (rp_v4l2_format){code, yuv ? RP_V4L2_YUV : RP_V4L2_MJPEG, .yuv.format = yuv};
        return true;
    }
    *format = (rp_v4l2_format){code, .kind = RP_V4L2_PLAIN};
    for (int i = 0; code && (format->plain = rp_pixel_format_at(i)); i++)
        if (rp_pixel_format_code(format->plain) == code)
            return true;
    return false;
}

int rp_v4l2_format_find(const char *name, rp_v4l2_format *format, rp_error *error) {
    if (rp_v4l2_format_of(rp_coded_format_code(name), format))
        return RP_OK;
    const rp_pixel_format *named, *same;
    if (rp_pixel_format_find(name, &named, error) != RP_OK)
        return rp_fail(error, RP_ERROR_INVALID, "--pixel-format '%s' is none that rigpipe reads", name);
    if (rp_v4l2_format_of(rp_pixel_format_code(named), format))
        return RP_OK;
    /* Another name, such as u16le or Mono8, stands for the format that is stored like it. */
    for (int i = 0; (same = rp_pixel_format_at(i)); i++)
        if (rp_pixel_formats_alike(same, named) && rp_v4l2_format_of(rp_pixel_format_code(same), format))
            return RP_OK;
    return rp_fail(error, RP_ERROR_INVALID,
                   "--pixel-format %s is for files and other kinds of camera; V4L2 has none like it", name);
}

int rp_v4l2_format_score(const rp_v4l2_format *format) {
    if (format->kind != RP_V4L2_PLAIN)
        return format->kind == RP_V4L2_MJPEG ? 0 : 1 + !format->yuv.format->is_420;
    if (format->plain->channels > 1)
        return 3;
    return 2 * format->plain->bits + (format->plain->packing->unpack == rp_unpack_u16le);
}

rp_coding rp_v4l2_packet(const rp_v4l2_format *format) {
    if (format->kind == RP_V4L2_YUV)
        return rp_yuv_packet(&format->yuv);
    return format->kind == RP_V4L2_PLAIN ? format->plain->packing->coding : RP_PIXELS;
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
    return rp_yuv_row_bytes(format->yuv.format, mode->layout.width);
}

size_t rp_v4l2_plane_bytes(const rp_v4l2_mode *mode, int plane, size_t stride) {
    if (mode->format.kind == RP_V4L2_MJPEG)
        return 1;
    const rp_yuv_format *yuv = mode->format.yuv.format;
    int width = mode->layout.width, height = mode->layout.height;
    if (!yuv || yuv->packing == RP_YUV_PACKED || (yuv->two_buffers && plane == 0))
        return (height - 1) * stride + rp_v4l2_row_bytes(mode);
    size_t chroma_stride = plane ? stride : rp_yuv_chroma_stride(yuv, width, stride);
    return (plane ? 0 : height * stride) + (rp_yuv_chroma_rows(yuv, height) - 1) * chroma_stride +
           rp_yuv_chroma_stride(yuv, width, width);
}

int rp_v4l2_decode(const rp_v4l2_mode *mode, const uint8_t *const planes[RP_V4L2_PLANES], size_t size,
                   const rp_image *into, rp_error *error) {
    size_t stride = mode->strides[0];
    if (mode->format.kind == RP_V4L2_MJPEG)
        return rp_decode_mjpeg(planes[0], size, into, error);
    if (mode->plane_count > 1)
        rp_yuv_planes_to_rgb(&mode->format.yuv, planes, mode->strides, into);
    else if (mode->format.kind == RP_V4L2_YUV)
        rp_yuv_to_rgb(&mode->format.yuv, planes[0], stride, into);
    else
        rp_unpack_frame(mode->format.plain, planes[0], stride, into);
    return RP_OK;
}
