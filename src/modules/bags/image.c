#include "modules/bags/image.h"

#include "modules/bags/encoding.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct stored_image {
    rp_encoding encoding;
    rp_layout layout;
    int64_t row_bytes, step;
    rp_message pixels;
} stored_image;

static int check_length(stored_image *self, rp_error *error) {
    const rp_yuv_format *yuv = self->encoding.yuv;
    int width = self->layout.width;
    int64_t height = self->layout.height, size = self->pixels.size;
    self->row_bytes = yuv ? rp_yuv_row_bytes(yuv, width)
                          : (size_t)width * self->encoding.stored_channels * self->encoding.number.bytes;
    /* Some publishers leave the step out, and some count a row's share of the chroma in it. */
    if (!self->step ||
        (yuv && yuv->is_420 && size == self->step * height && 2 * self->step == 3 * self->row_bytes))
        self->step = self->row_bytes;
    int64_t needed = self->step * (height - 1) + self->row_bytes;
    if (yuv && yuv->is_420)
        needed = self->step * height + (int64_t)(rp_yuv_chroma_stride(yuv, width, self->step) *
                                                 rp_yuv_chroma_rows(yuv, self->layout.height));
    if (self->step >= self->row_bytes && size >= needed)
        return RP_OK;
    return rp_fail(error, RP_ERROR_DATA,
                   "the message is damaged: %" PRId64 " bytes with a step of %" PRId64
                   " do not hold its %s image",
                   size, self->step, rp_layout_describe(&self->layout).text);
}

static int describe(const rp_message *message, stored_image *self, rp_error *error) {
    rp_fields fields;
    int64_t stamp;
    char name[32];
    RP_TRY(rp_message_begin(message, &fields, &stamp, error));
    int64_t height = rp_take_unsigned(&fields, 4), width = rp_take_unsigned(&fields, 4);
    rp_span_copy(rp_take_string(&fields), name, sizeof name);
    bool is_big_endian = rp_take_unsigned(&fields, 1);
    self->step = rp_take_unsigned(&fields, 4);
    RP_TRY(rp_message_take_array(message, &fields, &self->pixels, error));
    rp_encoding *encoding = &self->encoding;
    if (!rp_find_encoding(name, encoding))
        return rp_fail(
            error, RP_ERROR_UNSUPPORTED,
            "the encoding '%s' cannot be read; publish mono, rgb, bgr, bayer, yuv422, nv12 or one of "
            "OpenCV's types",
            name);
    encoding->number.big_endian = is_big_endian;
    RP_TRY(rp_check_size(width, height, encoding->channels, error));
    rp_layout *layout = &self->layout;
    *layout = (rp_layout){(int)width, (int)height, encoding->channels,
                          rp_number_sample_type(encoding->number), .bayer = encoding->bayer};
    layout->eight_bit = layout->type == RP_U16 && encoding->number.bytes == 1;
    rp_set_source_white(layout, layout->eight_bit ? UINT8_MAX : UINT16_MAX);
    if (encoding->number.kind == 'i')
        rp_set_signed_white(layout, 8 * (int)encoding->number.bytes);
    return check_length(self, error);
}

static inline void pick_colours(const uint16_t *restrict from, uint16_t *restrict to, size_t width,
                                size_t step, size_t red) {
    for (size_t x = 0; x < width; x++) {
        to[3 * x] = from[step * x + red];
        to[3 * x + 1] = from[step * x + 1];
        to[3 * x + 2] = from[step * x + 2 - red];
    }
}

/* `spare` is a row of all stored channels, if they are not the image's. */
static void unpack_row(const stored_image *self, rp_unpacker *unpack, const uint8_t *from, uint16_t *spare,
                       void *to) {
    size_t width = self->layout.width;
    unpack(from, spare ? spare : to, width * self->encoding.stored_channels);
    if (!spare)
        return;
    if (self->encoding.stored_channels == 3) /* with constants the loops are vectorised */
        pick_colours(spare, to, width, 3, 2);
    else if (self->encoding.is_blue_first)
        pick_colours(spare, to, width, 4, 2);
    else
        pick_colours(spare, to, width, 4, 0);
}

/* In blocks that stay in the cache between the read, the CRC and the unpacking. */
static int read_rows(const stored_image *self, uint16_t *spare, const rp_image *into, rp_error *error) {
    rp_unpacker *unpack = rp_number_unpacker(self->encoding.number);
    bool stays = into->layout.coding || (!spare && (unpack == rp_unpack_u16le || unpack == rp_unpack_f32le));
    bool is_copy = stays && self->step == self->row_bytes && (int64_t)into->pitch == self->step;
    int height = self->layout.height, block = rp_rows_per_block(self->step, height);
    for (int y = 0; y < height; y += block) {
        int count = (int)rp_least(block, height - y);
        int64_t at = self->pixels.at + y * self->step, size = (count - 1) * self->step + self->row_bytes;
        if (is_copy) {
            RP_TRY(rp_stretch_copy(self->pixels.from, at, size, rp_image_row(into, y), error));
            continue;
        }
        rp_fields rows;
        RP_TRY(rp_stretch_view(self->pixels.from, at, size, &rows, error));
        for (int i = 0; i < count; i++) {
            if (stays)
                memcpy(rp_image_row(into, y + i), rows.bytes + i * self->step, self->row_bytes);
            else
                unpack_row(self, unpack, rows.bytes + i * self->step, spare, rp_image_row(into, y + i));
        }
    }
    return RP_OK;
}

static rp_coding packet_of_samples(const rp_encoding *encoding) {
    if (rp_number_unpacker(encoding->number) != rp_unpack_u8 ||
        encoding->stored_channels != encoding->channels)
        return RP_PIXELS;
    return encoding->is_blue_first ? RP_BGR_BYTES : RP_PLAIN_BYTES;
}

int rp_decode_image(const rp_message *message, const rp_frame_target *target, rp_error *error) {
    stored_image self;
    rp_image image;
    RP_TRY(describe(message, &self, error));
    const rp_encoding *encoding = &self.encoding;
    /* ROS states no matrix, and its own tools take BT.601. */
    const rp_yuv_coding yuv = {encoding->yuv, .matrix = RP_BT601};
    RP_TRY(rp_reserve_frame(target, 0, self.layout,
                            encoding->yuv ? rp_yuv_packet(&yuv) : packet_of_samples(encoding), &image,
                            error));
    if (encoding->yuv) {
        rp_fields all;
        RP_TRY(rp_stretch_view(self.pixels.from, self.pixels.at, self.pixels.size, &all, error));
        rp_yuv_to_rgb(&yuv, all.bytes, self.step, &image);
        return RP_OK;
    }
    uint16_t *spare = NULL;
    if ((encoding->is_blue_first || encoding->stored_channels != encoding->channels) &&
        !(spare = calloc(image.layout.width, 4 * sizeof *spare)))
        return rp_fail_memory(error);
    int status = read_rows(&self, spare, &image, error);
    free(spare);
    return status;
}
