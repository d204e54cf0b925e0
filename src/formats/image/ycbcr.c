#include "formats/image/ycbcr.h"

#include <math.h>
#include <sys/param.h>

#define SPECIALISED static inline __attribute__((always_inline))

rp_colour_weights rp_weigh_colours(double red, double blue, int bits, bool is_full) {
    double green = 1 - red - blue;
    double white = (1 << bits) - 1, step = 1 << (bits - 8), chroma = 2 * (is_full ? 1 : white / (224 * step));
    return (rp_colour_weights){.luma = is_full ? 1 : white / (219 * step),
                               .black = is_full ? 0 : 16 * step,
                               .middle = 128 * step,
                               .white = white,
                               .red_v = chroma * (1 - red),
                               .green_u = chroma * (1 - blue) * blue / green,
                               .green_v = chroma * (1 - red) * red / green,
                               .blue_u = chroma * (1 - blue)};
}

rp_byte_weights rp_round_weights(const rp_colour_weights *weights) {
    return (rp_byte_weights){(int16_t)weights->black,          lroundf(weights->luma * 16384),
                             lroundf(weights->red_v * 8192),   lroundf(weights->green_u * 8192),
                             lroundf(weights->green_v * 8192), lroundf(weights->blue_u * 8192)};
}

SPECIALISED float sample(const void *row, bool is_bytes, size_t x) {
    return is_bytes ? ((const uint8_t *)row)[x] : ((const uint16_t *)row)[x];
}

SPECIALISED uint16_t to_count(float value, int32_t white) {
    int32_t count = (int32_t)value;
    count = count < 0 ? 0 : count;
    return count > white ? white : count;
}

SPECIALISED void convert_pixel(rp_colour_weights by, float y, float u, float v, uint16_t *rgb) {
    float gray = by.luma * y + (0.5f - by.luma * by.black);
    u -= by.middle;
    v -= by.middle;
    rgb[0] = to_count(gray + by.red_v * v, (int32_t)by.white);
    rgb[1] = to_count(gray - (by.green_u * u + by.green_v * v), (int32_t)by.white);
    rgb[2] = to_count(gray + by.blue_u * u, (int32_t)by.white);
}

/* Chroma is doubled first, as compilers vectorise three interleaved stores but not six. */
SPECIALISED void convert_half(rp_colour_weights by, const void *const planes[3], uint16_t *restrict rgb,
                              size_t width) {
    enum { STRETCH = 2048 };
    const void *luma = planes[0];
    uint16_t chroma[2][STRETCH];
    for (size_t first = 0; first < width; first += STRETCH) {
        size_t count = MIN(STRETCH, width - first);
        for (int plane = 0; plane < 2; plane++) {
            const uint16_t *row = planes[plane + 1];
            for (size_t x = 0; x < (count + 1) / 2; x++)
                chroma[plane][2 * x] = chroma[plane][2 * x + 1] = row[first / 2 + x];
        }
        for (size_t x = 0; x < count; x++) // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): filled above
            convert_pixel(by, sample(luma, false, first + x), chroma[0][x], chroma[1][x],
                          rgb + 3 * (first + x));
    }
}

SPECIALISED void convert(rp_colour_weights by, rp_row_kind kind, const void *const planes[3],
                         uint16_t *restrict rgb, size_t width) {
    const void *y = planes[0], *u = planes[1], *v = planes[2];
    if (kind == RP_WORDS_HALF_CHROMA)
        convert_half(by, planes, rgb, width);
    else if (kind == RP_BYTES_FULL_CHROMA)
        for (size_t x = 0; x < width; x++)
            convert_pixel(by, sample(y, true, x), sample(u, true, x), sample(v, true, x), rgb + 3 * x);
    else
        for (size_t x = 0; x < width; x++)
            convert_pixel(by, sample(y, false, x), sample(u, false, x), sample(v, false, x), rgb + 3 * x);
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static void convert_with_avx2(rp_colour_weights by, rp_row_kind kind,
                                                              const void *const planes[3], uint16_t *rgb,
                                                              size_t width) {
    convert(by, kind, planes, rgb, width);
}

__attribute__((target("avx512bw"))) static void convert_with_avx512(rp_colour_weights by, rp_row_kind kind,
                                                                    const void *const planes[3],
                                                                    uint16_t *rgb, size_t width) {
    convert(by, kind, planes, rgb, width);
}
#endif

void rp_convert_row(const rp_colour_weights *weights, rp_row_kind kind, const void *const planes[3],
                    uint16_t *rgb, int width) {
    if (kind == RP_BYTES_HALF_CHROMA) {
        rp_convert_byte_row(rp_round_weights(weights), planes, rgb, width);
        return;
    }
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512bw"))
        convert_with_avx512(*weights, kind, planes, rgb, width);
    else if (__builtin_cpu_supports("avx2"))
        convert_with_avx2(*weights, kind, planes, rgb, width);
    else
#endif
        convert(*weights, kind, planes, rgb, width);
}
