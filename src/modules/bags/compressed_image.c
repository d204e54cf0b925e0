/* A CompressedImage holds a file, and a format that image_transport writes as
 * "ENCODING; jpeg compressed ENCODING" or "ENCODING; compressedDepth png". */
#include "capture/on_device.h"
#include "core/file.h"
#include "modules/bags/encoding.h"
#include "modules/bags/image.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct picture {
    rp_bayer bayer;
    bool is_swapped; /* red and blue, as OpenCV wrote RGB samples for BGR */
    bool is_inverse; /* a sample v stands for a depth of scale / (v - offset), and 0 for none */
    float scale, offset;
    rp_fields file;
} picture;

static bool is_readable(const rp_fields *file) {
    const rp_format *format = rp_format_of_content(file->bytes, rp_least(file->size, 32));
    return format == &rp_format_jpeg || format == &rp_format_png || format == &rp_format_tiff;
}

/* compressedDepth puts a number and two floats before its PNG. */
static void take_depth_header(picture *self, const rp_encoding *encoding) {
    rp_fields *file = &self->file;
    rp_take_bytes(file, 4);
    uint32_t bits[2];
    for (int i = 0; i < 2; i++)
        bits[i] = rp_take_unsigned(file, 4);
    memcpy(&self->scale, &bits[0], sizeof self->scale);
    memcpy(&self->offset, &bits[1], sizeof self->offset);
    self->is_inverse = encoding->number.kind == 'f';
    *file = (rp_fields){file->bytes + file->at, .size = file->size - file->at};
}

static int describe(const rp_message *message, picture *self, rp_error *error) {
    rp_fields fields;
    rp_message data;
    int64_t stamp;
    char format[96], source[32];
    RP_TRY(rp_message_begin(message, &fields, &stamp, error));
    rp_span_copy(rp_take_string(&fields), format, sizeof format);
    RP_TRY(rp_message_take_array(message, &fields, &data, error));
    RP_TRY(rp_stretch_view(data.from, data.at, data.size, &self->file, error));
    rp_span_copy((rp_span){format, strcspn(format, "; ")}, source, sizeof source);
    rp_encoding encoding;
    if (!rp_find_encoding(source, &encoding))
        encoding = (rp_encoding){0};
    self->bayer = encoding.bayer;
    self->is_swapped = strstr(format, "compressed rgb") != NULL;
    if (strstr(format, "compressedDepth") && !is_readable(&self->file))
        take_depth_header(self, &encoding);
    if (is_readable(&self->file))
        return RP_OK;
    if (!data.size)
        return rp_fail(error, RP_ERROR_UNSUPPORTED, "the message holds no image");
    if (strcasestr(format, "jpeg") || strcasestr(format, "jpg") || strcasestr(format, "png"))
        return rp_fail(error, RP_ERROR_DATA, "the message is damaged: it is not the '%s' that it states",
                       format);
    return rp_fail(error, RP_ERROR_UNSUPPORTED, "the format '%s' cannot be read; publish JPEG or PNG",
                   format);
}

static void restore_depths(const picture *self, const rp_image *image) {
    rp_widen_in_place(image);
    for (int y = 0; y < image->layout.height; y++) {
        float *row = rp_image_row(image, y);
        for (int i = 0; i < image->layout.width * image->layout.channels; i++)
            row[i] = row[i] != 0 ? self->scale / (row[i] - self->offset) : NAN;
    }
}

static void swap_red_and_blue(const rp_image *image) {
    for (int y = 0; y < image->layout.height; y++) {
        uint16_t *pixel = rp_image_row(image, y);
        for (int x = 0; x < image->layout.width; x++, pixel += 3) {
            uint16_t first = pixel[0];
            pixel[0] = pixel[2];
            pixel[2] = first;
        }
    }
}

static int read_picture(const picture *self, rp_reader *reader, const rp_frame_target *target,
                        rp_error *error) {
    const rp_layout *stored = &rp_reader_info(reader)->layout;
    rp_layout layout = *stored;
    bool is_inverse = self->is_inverse && stored->type == RP_U16;
    if (self->bayer && layout.channels == 1)
        layout.bayer = self->bayer;
    if (is_inverse)
        layout = (rp_layout){stored->width, stored->height, stored->channels, RP_F32, .white = UINT16_MAX};
    const bool is_swapped = self->is_swapped && layout.channels == 3 && layout.type == RP_U16;
    rp_image image;
    if (is_inverse || is_swapped || !rp_read_on_device(target, 0, &layout, reader)) {
        RP_TRY(target->reserve(target->owner, 0, &layout, &image, error));
        RP_TRY(rp_reader_read(reader, &(rp_image){*stored, image.pitch, image.data}, error));
    }
    if (is_inverse)
        restore_depths(self, &image);
    if (is_swapped)
        swap_red_and_blue(&image);
    if (target->tags)
        *target->tags = rp_reader_tags(reader);
    return RP_OK;
}

/* The codecs read files, so the bytes become one in memory. */
int rp_decode_compressed_image(const rp_message *message, const rp_frame_target *target, rp_error *error) {
    picture self = {0};
    RP_TRY(describe(message, &self, error));
    int descriptor = memfd_create("rigpipe-frame", MFD_CLOEXEC);
    if (descriptor < 0)
        return rp_fail_read(errno, error);
    char path[32];
    size_t length = snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    rp_reader *reader = NULL;
    int status = rp_write_all(descriptor, path, self.file.bytes, self.file.size, error);
    if (status == RP_OK)
        status = rp_reader_open(path, NULL, &reader, error);
    if (status == RP_OK)
        status = read_picture(&self, reader, target, error);
    rp_reader_close(reader);
    close(descriptor);
    if (status < RP_OK && strncmp(error->message, path, length) == 0) /* it would tell the user nothing */
        memmove(error->message, error->message + length + 2, strlen(error->message + length + 2) + 1);
    return status;
}
