#include "modules/genicam/format.h"

#include "core/text.h"

#include <stdio.h>
#include <string.h>

/* GenICam's YUV and YCbCr span the full range, unless the name states a standard. */
static const struct {
    const char *names, *own_name;
    rp_yuv_matrix matrix;
    bool full_range;
} yuv_formats[] = {
    {"YUV422_8|YCbCr422_8|YUV422_YUYV_Packed", "YUYV", RP_BT601, true},
    {"YUV422_8_UYVY|YCbCr422_8_CbYCrY|YUV422Packed", "UYVY", RP_BT601, true},
    {"YCbCr601_422_8", "YUYV", RP_BT601, false},
    {"YCbCr601_422_8_CbYCrY", "UYVY", RP_BT601, false},
    {"YCbCr709_422_8", "YUYV", RP_BT709, false},
    {"YCbCr709_422_8_CbYCrY", "UYVY", RP_BT709, false},
};

bool rp_genicam_format_named(const char *name, rp_genicam_format *format) {
    *format = (rp_genicam_format){.yuv.format = rp_yuv_find(name)};
    snprintf(format->name, sizeof format->name, "%s", name);
    for (int i = 0; i < RP_COUNT(yuv_formats); i++)
        if (rp_choice_index(yuv_formats[i].names, name) >= 0)
            format->yuv = (rp_yuv_coding){rp_yuv_find(yuv_formats[i].own_name), yuv_formats[i].matrix,
                                          yuv_formats[i].full_range};
    if (format->yuv.format)
        return format->yuv.format->packing == RP_YUV_PACKED;
    const rp_pixel_format *plain;
    rp_error unknown;
    if (rp_pixel_format_find(name, &plain, &unknown) == RP_OK && plain->packing->type == RP_U16)
        format->plain = plain;
    return format->plain;
}

bool rp_genicam_formats_alike(const rp_genicam_format *a, const rp_genicam_format *b) {
    return a->plain && b->plain ? rp_pixel_formats_alike(a->plain, b->plain) : a->yuv.format == b->yuv.format;
}

/* Raw before colour, and the deepest first. Among equals: a mosaic before gray, the pattern that the camera
 * has, and the fewest bytes on the wire. */
int rp_genicam_format_score(const rp_genicam_format *format, const rp_genicam_format *current) {
    const rp_pixel_format *plain = format->plain;
    rp_bayer pattern = current->plain ? current->plain->bayer : RP_BAYER_NONE;
    if (strcmp(format->name, current->name) != 0 &&
        (strstr(format->name, "Coord3D") || strstr(current->name, "Coord3D")))
        return 0;
    if (!plain || plain->channels > 1)
        return plain ? 1 + plain->bits : 1;
    bool is_mosaic = plain->bayer != RP_BAYER_NONE;
    if (pattern != RP_BAYER_NONE && !is_mosaic) /* gray is computed from the mosaic */
        return 1;
    int wire_bits = 8 * plain->packing->bytes / plain->packing->samples;
    return 128 * plain->bits + 64 * is_mosaic + 32 * (plain->bayer == pattern) + 16 - wire_bits;
}

bool rp_genicam_find_stride(const rp_genicam_format *format, const rp_layout *layout, size_t padding,
                            size_t size, size_t *stride) {
    const rp_pixel_format *plain = format->plain;
    size_t row = plain ? rp_pixel_format_row_bytes(plain, layout->width)
                       : rp_yuv_row_bytes(format->yuv.format, layout->width);
    *stride = row + padding;
    /* Some cameras fill each row's last byte up, which only the frame's size shows. */
    if (plain && !padding && rp_rows_run_on(plain, layout->width) && size != row * layout->height) {
        *stride = 0;
        return size >= rp_pixel_format_row_bytes(plain, (int64_t)layout->width * layout->height);
    }
    return size >= (layout->height - 1) * *stride + row;
}

rp_coding rp_genicam_packet(const rp_genicam_format *format, int width) {
    if (!format->plain)
        return rp_yuv_packet(&format->yuv);
    return rp_rows_run_on(format->plain, width) ? RP_PIXELS : format->plain->packing->coding;
}

void rp_genicam_decode(const rp_genicam_format *format, const uint8_t *bytes, size_t stride,
                       const rp_image *into) {
    if (format->plain)
        rp_unpack_frame(format->plain, bytes, stride, into);
    else
        rp_yuv_to_rgb(&format->yuv, bytes, stride, into);
}
