#include "formats/image/yuv.h"

#include <math.h>

enum { FRACTION_BITS = 16, ONE = 1 << FRACTION_BITS };

typedef struct weights {
    int32_t black, luma, red_v, green_u, green_v, blue_u;
} weights;

static weights find_weights(const rp_yuv_coding *coding) {
    static const double shares[][2] = {{0.299, 0.114}, {0.2126, 0.0722}, {0.2627, 0.0593}};
    double red = shares[coding->matrix][0], blue = shares[coding->matrix][1], green = 1 - red - blue;
    double chroma = 2.0 * ONE * (coding->full_range ? 1 : 255.0 / 224);
    return (weights){.black = coding->full_range ? 0 : 16,
                     .luma = lround(ONE * (coding->full_range ? 1 : 255.0 / 219)),
                     .red_v = lround(chroma * (1 - red)),
                     .green_u = lround(chroma * (1 - blue) * blue / green),
                     .green_v = lround(chroma * (1 - red) * red / green),
                     .blue_u = lround(chroma * (1 - blue))};
}

static inline uint16_t to_count(int32_t value) {
    value = value < 0 ? 0 : value >> FRACTION_BITS;
    return value > 255 ? 255 : value;
}

static inline void convert_pixel(weights by, int y, int u, int v, uint16_t *rgb) {
    int32_t grey = by.luma * (y - by.black) + ONE / 2;
    rgb[0] = to_count(grey + by.red_v * (v - 128));
    rgb[1] = to_count(grey - by.green_u * (u - 128) - by.green_v * (v - 128));
    rgb[2] = to_count(grey + by.blue_u * (u - 128));
}

/* `step` is from one luma sample to the next, and from a pair's U to its V. */
static inline void convert_row(weights by, const uint8_t *restrict luma, const uint8_t *restrict chroma,
                               size_t step, uint16_t *restrict rgb, size_t width) {
    size_t x = 0;
    for (; x + 1 < width; x += 2) {
        convert_pixel(by, luma[x * step], chroma[x * step], chroma[(x + 1) * step], rgb + 3 * x);
        convert_pixel(by, luma[(x + 1) * step], chroma[x * step], chroma[(x + 1) * step], rgb + 3 * x + 3);
    }
    if (x < width)
        convert_pixel(by, luma[x * step], chroma[x * step], chroma[(x + 1) * step], rgb + 3 * x);
}

void rp_yuv_to_rgb(const rp_yuv_coding *coding, const uint8_t *const planes[2], const size_t strides[2],
                   const rp_image *into) {
    weights by = find_weights(coding);
    for (int y = 0; y < into->layout.height; y++) {
        const uint8_t *row = planes[0] + y * strides[0];
        if (coding->order == RP_NV12)
            convert_row(by, row, planes[1] + y / 2 * strides[1], 1, rp_image_row(into, y),
                        into->layout.width);
        else
            convert_row(by, row + (coding->order == RP_UYVY), row + (coding->order == RP_YUYV), 2,
                        rp_image_row(into, y), into->layout.width);
    }
}
