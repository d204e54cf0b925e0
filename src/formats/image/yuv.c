#include "formats/image/yuv.h"

#include "core/text.h"
#include "formats/image/ycbcr.h"

#include <math.h>

static const rp_yuv_format formats[] = {
    {"YUYV|YUY2|yuyv422", .packing = RP_YUV_PACKED},
    {"YVYU|yvyu422", RP_YUV_PACKED, .v_first = true},
    {"UYVY|uyvy422", RP_YUV_PACKED, .chroma_first = true},
    {"VYUY", RP_YUV_PACKED, .v_first = true, .chroma_first = true},
    {"NV12", RP_YUV_SEMI_PLANAR, .is_420 = true},
    {"NV21", RP_YUV_SEMI_PLANAR, .is_420 = true, .v_first = true},
    {"NM12|NV12M", RP_YUV_SEMI_PLANAR, .is_420 = true, .two_buffers = true},
    {"NM21|NV21M", RP_YUV_SEMI_PLANAR, .is_420 = true, .v_first = true, .two_buffers = true},
    {"NV16", .packing = RP_YUV_SEMI_PLANAR},
    {"NV61", RP_YUV_SEMI_PLANAR, .v_first = true},
    {"YU12|I420|YUV420|yuv420p", RP_YUV_PLANAR, .is_420 = true},
    {"YV12|YVU420", RP_YUV_PLANAR, .is_420 = true, .v_first = true},
    {"422P|yuv422p", .packing = RP_YUV_PLANAR},
};

const rp_yuv_format *rp_yuv_find(const char *name) {
    for (int i = 0; i < RP_COUNT(formats); i++)
        if (rp_choice_index(formats[i].names, name) >= 0)
            return &formats[i];
    return NULL;
}

size_t rp_yuv_row_bytes(const rp_yuv_format *format, int width) {
    return format->packing == RP_YUV_PACKED ? ((size_t)width + 1) / 2 * 4 : (size_t)width;
}

size_t rp_yuv_chroma_stride(const rp_yuv_format *format, int width, size_t stride) {
    if (format->packing == RP_YUV_SEMI_PLANAR) /* an odd row ends with a whole pair */
        return stride == (size_t)width ? stride + stride % 2 : stride;
    return format->packing == RP_YUV_PLANAR ? (stride + 1) / 2 : 0;
}

size_t rp_yuv_chroma_rows(const rp_yuv_format *format, int height) {
    size_t rows = ((size_t)height + format->is_420) >> format->is_420;
    return format->packing == RP_YUV_PLANAR ? 2 * rows : format->packing == RP_YUV_SEMI_PLANAR ? rows : 0;
}

rp_coding rp_yuv_packet(const rp_yuv_coding *coding) {
    static const rp_coding matrices[] = {[RP_BT709] = RP_BT709_MATRIX, [RP_BT2020] = RP_BT2020_MATRIX};
    const rp_yuv_format *format = coding->format;
    rp_coding kind = format->packing == RP_YUV_PLANAR        ? RP_CHROMA_PLANES
                     : format->packing == RP_YUV_SEMI_PLANAR ? RP_CHROMA_PAIRS
                     : format->chroma_first                  ? RP_UYVY
                                                             : RP_YUYV;
    return kind | (format->v_first ? RP_V_FIRST : 0) | (format->is_420 ? RP_HALF_HEIGHT : 0) |
           (coding->full_range ? RP_FULL_RANGE : 0) | matrices[coding->matrix];
}

enum { FRACTION_BITS = 16, ONE = 1 << FRACTION_BITS };

rp_yuv_weights rp_weigh_yuv(rp_coding packet) {
    static const double shares[][2] = {{0.299, 0.114}, {0.2126, 0.0722}, {0.2627, 0.0593}};
    rp_yuv_matrix matrix = packet & RP_BT709_MATRIX    ? RP_BT709
                           : packet & RP_BT2020_MATRIX ? RP_BT2020
                                                       : RP_BT601;
    double red = shares[matrix][0], blue = shares[matrix][1], green = 1 - red - blue;
    bool is_full = packet & RP_FULL_RANGE;
    if (packet & RP_VIDEO_ROUNDING) {
        rp_colour_weights exact = rp_weigh_colours(red, blue, 8, is_full);
        rp_byte_weights by = rp_round_weights(&exact);
        return (rp_yuv_weights){by.black, by.luma, by.red_v, by.green_u, by.green_v, by.blue_u};
    }
    double chroma = 2.0 * ONE * (is_full ? 1 : 255.0 / 224);
    return (rp_yuv_weights){.black = is_full ? 0 : 16,
                            .luma = lround(ONE * (is_full ? 1 : 255.0 / 219)),
                            .red_v = lround(chroma * (1 - red)),
                            .green_u = lround(chroma * (1 - blue) * blue / green),
                            .green_v = lround(chroma * (1 - red) * red / green),
                            .blue_u = lround(chroma * (1 - blue))};
}

static inline uint16_t to_count(int32_t value) {
    value = value < 0 ? 0 : value >> FRACTION_BITS;
    return value > 255 ? 255 : value;
}

static inline void convert_pixel(rp_yuv_weights by, int y, int u, int v, uint16_t *rgb) {
    int32_t grey = by.luma * (y - by.black) + ONE / 2;
    rgb[0] = to_count(grey + by.red_v * (v - 128));
    rgb[1] = to_count(grey - by.green_u * (u - 128) - by.green_v * (v - 128));
    rgb[2] = to_count(grey + by.blue_u * (u - 128));
}

/* The steps are from one luma sample to the next, and from one pair's U or V to the next pair's. Callers give
 * constants, so that each packing gets a loop of its own. */
static inline void convert_row(rp_yuv_weights by, const uint8_t *luma, size_t luma_step, const uint8_t *u,
                               const uint8_t *v, size_t chroma_step, uint16_t *restrict rgb, size_t width) {
    for (size_t pairs = width / 2; pairs > 0; pairs--) {
        convert_pixel(by, luma[0], *u, *v, rgb);
        convert_pixel(by, luma[luma_step], *u, *v, rgb + 3);
        luma += 2 * luma_step, u += chroma_step, v += chroma_step, rgb += 6;
    }
    if (width % 2)
        convert_pixel(by, *luma, *u, *v, rgb);
}

void rp_yuv_planes_to_rgb(const rp_yuv_coding *coding, const uint8_t *const planes[2],
                          const size_t strides[2], const rp_image *into) {
    if (into->layout.coding) {
        rp_copy_planes(planes, strides, into);
        return;
    }
    const rp_yuv_format *format = coding->format;
    rp_yuv_weights by = rp_weigh_yuv(rp_yuv_packet(coding));
    bool is_packed = format->packing == RP_YUV_PACKED, is_planar = format->packing == RP_YUV_PLANAR;
    size_t apart =
        is_planar ? rp_yuv_chroma_rows(format, into->layout.height) / 2 * strides[1] : 1U + is_packed;
    for (int y = 0; y < into->layout.height; y++) {
        const uint8_t *row = planes[0] + y * strides[0];
        const uint8_t *chroma =
            is_packed ? row + !format->chroma_first : planes[1] + (y >> format->is_420) * strides[1];
        const uint8_t *u = chroma + (format->v_first ? apart : 0),
                      *v = chroma + (format->v_first ? 0 : apart);
        uint16_t *rgb = rp_image_row(into, y);
        if (is_packed)
            convert_row(by, row + format->chroma_first, 2, u, v, 4, rgb, into->layout.width);
        else if (is_planar)
            convert_row(by, row, 1, u, v, 1, rgb, into->layout.width);
        else
            convert_row(by, row, 1, u, v, 2, rgb, into->layout.width);
    }
}

void rp_yuv_to_rgb(const rp_yuv_coding *coding, const uint8_t *frame, size_t stride, const rp_image *into) {
    size_t chroma_stride = rp_yuv_chroma_stride(coding->format, into->layout.width, stride);
    rp_yuv_planes_to_rgb(
        coding, (const uint8_t *[]){frame, frame + (chroma_stride ? stride * into->layout.height : 0)},
        (size_t[]){stride, chroma_stride}, into);
}
