#include "modules/video/fill.h"

#include <libavutil/imgutils.h>

enum AVPixelFormat rp_choose_pixel_format(const rp_layout *layout, bool is_lossless) {
    if (!is_lossless)
        return AV_PIX_FMT_YUV420P;
    /* All 16 bits, as samples may exceed white. */
    if (layout->type == RP_U16)
        return layout->channels == 1 ? AV_PIX_FMT_GRAY16 : AV_PIX_FMT_RGB48;
    return layout->channels == 1 ? AV_PIX_FMT_GRAY8 : AV_PIX_FMT_0RGB32;
}

static uint8_t *row_of(const AVFrame *frame, int plane, int y) {
    return frame->data[plane] + (ptrdiff_t)y * frame->linesize[plane];
}

/* BT.601's weights, times 65536 and the limited range's 219/255 or 224/255. */
static inline uint8_t luma_of(int red, int green, int blue) {
    return (16829 * red + 33039 * green + 6416 * blue + (16 << 16) + (1 << 15)) >> 16;
}

/* From the sums of four pixels. */
static inline void store_chroma(int red, int green, int blue, uint8_t *u, uint8_t *v) {
    const int middle = (128 << 18) + (1 << 17);
    *u = (-9714 * red - 19070 * green + 28784 * blue + middle) >> 18;
    *v = (28784 * red - 24103 * green - 4681 * blue + middle) >> 18;
}

static void fill_luma(const uint8_t *restrict from, uint8_t *restrict to, size_t width, int channels) {
    for (size_t x = 0; channels == 1 && x < width; x++)
        to[x] = luma_of(from[x], from[x], from[x]);
    for (size_t x = 0; channels == 3 && x < width; x++)
        to[x] = luma_of(from[3 * x], from[3 * x + 1], from[3 * x + 2]);
    if (width % 2)
        to[width] = to[width - 1];
}

static void fill_chroma(const uint8_t *restrict a, const uint8_t *restrict b, uint8_t *restrict u,
                        uint8_t *restrict v, size_t width) {
    for (size_t x = 0; x < width / 2; x++, a += 6, b += 6)
        store_chroma(a[0] + a[3] + b[0] + b[3], a[1] + a[4] + b[1] + b[4], a[2] + a[5] + b[2] + b[5], u++,
                     v++);
    if (width % 2)
        store_chroma(2 * (a[0] + b[0]), 2 * (a[1] + b[1]), 2 * (a[2] + b[2]), u, v);
}

static void fill_yuv(AVFrame *frame, const rp_image *image) {
    const rp_layout *layout = &image->layout;
    for (int y = 0; y < frame->height; y += 2) {
        const uint8_t *upper = rp_image_row(image, y),
                      *lower = rp_image_row(image, FFMIN(y + 1, layout->height - 1));
        uint8_t *u = row_of(frame, 1, y / 2), *v = row_of(frame, 2, y / 2);
        fill_luma(upper, row_of(frame, 0, y), layout->width, layout->channels);
        fill_luma(lower, row_of(frame, 0, y + 1), layout->width, layout->channels);
        if (layout->channels == 3) {
            fill_chroma(upper, lower, u, v, layout->width);
        } else {
            memset(u, 128, frame->width / 2);
            memset(v, 128, frame->width / 2);
        }
    }
}

static void fill_words(AVFrame *frame, const rp_image *image) {
    for (int y = 0; y < frame->height; y++) {
        const uint8_t *from = rp_image_row(image, y);
        uint32_t *to = (uint32_t *)row_of(frame, 0, y);
        for (int x = 0; x < frame->width; x++, from += 3)
            to[x] = from[0] << 16 | from[1] << 8 | from[2];
    }
}

static void fill_black(AVFrame *frame) {
    bool is_yuv = frame->format == AV_PIX_FMT_YUV420P;
    memset(frame->data[0], is_yuv ? 16 : 0, (size_t)frame->height * frame->linesize[0]);
    for (int plane = 1; is_yuv && plane < 3; plane++)
        memset(frame->data[plane], 128, (size_t)frame->height / 2 * frame->linesize[plane]);
}

void rp_fill_frame(AVFrame *frame, const rp_image *image) {
    if (!image)
        fill_black(frame);
    else if (frame->format == AV_PIX_FMT_YUV420P)
        fill_yuv(frame, image);
    else if (frame->format == AV_PIX_FMT_0RGB32)
        fill_words(frame, image);
    else
        av_image_copy_plane(frame->data[0], frame->linesize[0], image->data, (int)image->pitch,
                            (int)rp_layout_row_bytes(&image->layout), frame->height);
}
