#include "modules/video/pixels.h"

#include "formats/image/pixel_format.h"
#include "formats/image/yuv.h"
#include "modules/video/colour.h"

#include <libavutil/pixdesc.h>

enum { STRETCH = 1024 };

typedef struct picture {
    const AVFrame *frame;
    const AVPixFmtDescriptor *format; /* of a mosaic, that of gray */
    int channels, bits;
    rp_bayer bayer;
    bool is_yuv; /* it needs `weights` */
    rp_colour_weights weights;
} picture;

static bool has_gray_palette(const AVFrame *frame) {
    const uint32_t *palette = (const uint32_t *)frame->data[1];
    for (int i = 0; i < AVPALETTE_COUNT; i++)
        if ((palette[i] & 0xffffff) != (palette[i] & 0xff) * 0x010101)
            return false;
    return true;
}

static void examine_mosaic(picture *self) {
    const AVPixFmtDescriptor *format = self->format;
    for (rp_bayer bayer = RP_BAYER_NONE; bayer <= RP_BAYER_BGGR; bayer++)
        if (strstr(format->name, rp_bayer_name(bayer)))
            self->bayer = bayer;
    self->format = av_pix_fmt_desc_get(av_get_bits_per_pixel(format) == 8   ? AV_PIX_FMT_GRAY8
                                       : format->flags & AV_PIX_FMT_FLAG_BE ? AV_PIX_FMT_GRAY16BE
                                                                            : AV_PIX_FMT_GRAY16LE);
}

static int examine(const AVFrame *frame, rp_chroma chroma, picture *self, rp_error *error) {
    const AVPixFmtDescriptor *format = av_pix_fmt_desc_get(frame->format);
    if (!format || format->flags & (AV_PIX_FMT_FLAG_FLOAT | AV_PIX_FMT_FLAG_HWACCEL) ||
        format->comp[0].depth > 16 || strncmp(format->name, "xyz", 3) == 0)
        return rp_fail(error, RP_ERROR_UNSUPPORTED,
                       "its pixel format (%s) cannot be read; export its frames as TIFF",
                       format ? format->name : "unknown");
    *self = (picture){frame, .format = format};
    if (format->flags & AV_PIX_FMT_FLAG_BAYER)
        examine_mosaic(self);
    format = self->format;
    bool has_chroma = format->nb_components >= 3 && !(format->flags & AV_PIX_FMT_FLAG_RGB);
    bool is_colour = format->flags & AV_PIX_FMT_FLAG_PAL ? !has_gray_palette(frame)
                     : has_chroma                        ? chroma == RP_CHROMA_AS_STORED
                                                         : format->nb_components >= 3;
    self->channels = is_colour ? 3 : 1;
    self->bits = FFMAX(format->comp[0].depth, 8);
    self->is_yuv = has_chroma && chroma != RP_CHROMA_MADE_UP;
    return self->is_yuv ? rp_find_colour_weights(frame, self->bits, &self->weights, error) : RP_OK;
}

static bool is_8_bit_planar(const AVFrame *frame) {
    return (frame->format == AV_PIX_FMT_YUV420P || frame->format == AV_PIX_FMT_YUVJ420P ||
            frame->format == AV_PIX_FMT_YUV422P || frame->format == AV_PIX_FMT_YUVJ422P) &&
           frame->linesize[0] > 0 && frame->linesize[1] > 0 && frame->linesize[2] > 0;
}

/* Only the usual matrices have a coding. */
static rp_coding packet_of(const picture *self) {
    static const rp_coding matrices[] = {0, RP_BT709_MATRIX, RP_BT2020_MATRIX};
    if (self->channels != 3 || !is_8_bit_planar(self->frame))
        return RP_PIXELS;
    rp_byte_weights own = rp_round_weights(&self->weights);
    for (int i = 0; i < RP_COUNT(matrices); i++) {
        rp_coding packet = RP_CHROMA_PLANES | RP_VIDEO_ROUNDING | matrices[i] |
                           (own.black ? 0 : RP_FULL_RANGE) |
                           (self->format->log2_chroma_h ? RP_HALF_HEIGHT : 0);
        rp_yuv_weights by = rp_weigh_yuv(packet);
        if (by.red_v == own.red_v && by.green_u == own.green_u && by.green_v == own.green_v &&
            by.blue_u == own.blue_u)
            return packet;
    }
    return RP_PIXELS;
}

int rp_describe_pixels(const AVFrame *frame, rp_chroma chroma, rp_file_info *info, rp_error *error) {
    picture self;
    RP_TRY(examine(frame, chroma, &self, error));
    RP_TRY(rp_check_size(frame->width, frame->height, self.channels, error));
    *info = (rp_file_info){.stored_bits = self.bits,
                           .packet = packet_of(&self),
                           .layout = {frame->width, frame->height, self.channels, RP_U16, self.bayer,
                                      .eight_bit = self.bits == 8}};
    rp_set_source_white(&info->layout, (1 << self.bits) - 1);
    return RP_OK;
}

static const uint8_t *row_of(const picture *self, int component, int y) {
    const AVComponentDescriptor *place = &self->format->comp[component];
    return self->frame->data[place->plane] + (ptrdiff_t)y * self->frame->linesize[place->plane] +
           place->offset;
}

static bool is_in_bytes(const picture *self, int component) {
    return self->format->comp[component].depth == 8 && !(self->format->flags & AV_PIX_FMT_FLAG_BE);
}

/* Whether the component's rows are arrays of uint8_t or, with more bits, of uint16_t. */
static bool is_plain(const picture *self, int component) {
    const AVComponentDescriptor *place = &self->format->comp[component];
    return place->depth >= 8 && place->step == (place->depth + 7) / 8 && !place->shift &&
           !(self->format->flags & AV_PIX_FMT_FLAG_BE) &&
           (uintptr_t)row_of(self, component, 1) % place->step == 0;
}

/* In the component's own resolution. Fewer than 8 bits are scaled to 8. */
static void read_component(const picture *self, int component, int x, int y, int count,
                           uint16_t *restrict to) {
    const AVComponentDescriptor *place = &self->format->comp[component];
    const uint8_t *restrict row = row_of(self, component, y);
    if (is_plain(self, component) && place->step == 2) {
        memcpy(to, row + (ptrdiff_t)2 * x, count * sizeof *to);
    } else if (is_plain(self, component)) {
        for (int i = 0; i < count; i++)
            to[i] = row[x + i];
    } else if (is_in_bytes(self, component)) {
        for (ptrdiff_t i = 0, step = place->step; i < count; i++)
            to[i] = row[(x + i) * step];
    } else {
        av_read_image_line(to, (const uint8_t **)self->frame->data, self->frame->linesize, self->format, x, y,
                           component, count, false);
    }
    int top = (1 << place->depth) - 1, inversion = self->frame->format == AV_PIX_FMT_MONOWHITE;
    for (int i = 0; place->depth < 8 && i < count; i++)
        to[i] = ((to[i] ^ inversion) * UINT8_MAX + top / 2) / top;
}

static void look_up_colours(const picture *self, const uint16_t *indices, int count, uint16_t *to) {
    const uint32_t *palette = (const uint32_t *)self->frame->data[1];
    for (int i = 0; i < count; i++)
        for (int channel = 0; channel < self->channels; channel++)
            *to++ = palette[indices[i]] >> (16 - 8 * channel) & 0xff;
}

static void expand_luma(const rp_colour_weights *by, const uint16_t *luma, int count, uint16_t *to) {
    for (int i = 0; i < count; i++)
        to[i] = av_clip((int)(by->luma * (luma[i] - by->black) + 0.5f), 0, (int)by->white);
}

static void copy_stretch(const picture *self, int x, int y, int count, uint16_t *to) {
    const AVPixFmtDescriptor *format = self->format;
    uint16_t rows[3][STRETCH];
    bool has_palette = format->flags & AV_PIX_FMT_FLAG_PAL;
    read_component(self, 0, x, y, count, self->channels == 1 && !self->is_yuv && !has_palette ? to : rows[0]);
    if (has_palette)
        look_up_colours(self, rows[0], count, to);
    else if (self->channels == 1 && self->is_yuv)
        expand_luma(&self->weights, rows[0], count, to);
    if (has_palette || self->channels == 1)
        return;
    int shift = format->log2_chroma_w;
    for (int component = 1; component < 3; component++) {
        read_component(self, component, x >> shift, y >> format->log2_chroma_h, AV_CEIL_RSHIFT(count, shift),
                       rows[component]);
        for (int i = shift ? count : 0; i-- > 0;)
            rows[component][i] = rows[component][i >> shift];
    }
    if (self->is_yuv)
        rp_convert_row(&self->weights, RP_WORDS_FULL_CHROMA, (const void *[]){rows[0], rows[1], rows[2]}, to,
                       count);
    for (int i = 0; !self->is_yuv && i < count; i++)
        for (int channel = 0; channel < 3; channel++)
            *to++ = rows[channel][i];
}

static void copy_planes(const AVFrame *frame, const rp_image *packet) {
    rp_copy_rows(frame->data[0], frame->linesize[0], packet);
    rp_image chroma = rp_chroma_of(packet);
    chroma.layout.height /= 2;
    for (int plane = 1; plane <= 2; plane++, chroma.data = rp_image_row(&chroma, chroma.layout.height))
        rp_copy_rows(frame->data[plane], frame->linesize[plane], &chroma);
}

int rp_copy_pixels(const AVFrame *frame, rp_chroma chroma, const rp_image *image, rp_error *error) {
    if (image->layout.coding) {
        copy_planes(frame, image);
        return RP_OK;
    }
    picture self;
    RP_TRY(examine(frame, chroma, &self, error));
    bool is_usual = self.is_yuv && self.channels == 3 && self.format->log2_chroma_w == 1 &&
                    is_plain(&self, 0) && is_plain(&self, 1) && is_plain(&self, 2);
    for (int y = 0; y < frame->height; y++) {
        uint16_t *row = rp_image_row(image, y);
        int chroma_y = y >> self.format->log2_chroma_h;
        if (is_usual)
            rp_convert_row(
                &self.weights, self.bits == 8 ? RP_BYTES_HALF_CHROMA : RP_WORDS_HALF_CHROMA,
                (const void *[]){row_of(&self, 0, y), row_of(&self, 1, chroma_y), row_of(&self, 2, chroma_y)},
                row, frame->width);
        for (int x = 0; !is_usual && x < frame->width; x += STRETCH)
            copy_stretch(&self, x, y, FFMIN(STRETCH, frame->width - x), row + (size_t)x * self.channels);
    }
    return RP_OK;
}
