/* Writes a PNG as strips of rows, each deflated alone into a chunk of its own. Any thread can pack any strip,
 * and the cuts depend only on the image's size, so the file is the same however many take part. */
#include "formats/image/png/encode.h"

#ifdef RP_HAVE_ISAL

#include "formats/image/png/chunks.h"
#include "formats/image/png/strip.h"
#include "formats/image/png/tags.h"

#include <isa-l/crc.h>
#include <png.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { SIGNATURE_BYTES = 8, HEADER_BYTES = 13, ZLIB_HEADER_BYTES = 2 };

typedef struct encoder {
    const rp_new_file *file;
    const rp_image *image;
    rp_compression compression;
    bool has_header; /* it is in the file already */
    int strip_rows, strip_count;
    rp_png_packer **packers; /* one for each worker, made when first needed */

    pthread_mutex_t lock;
    pthread_cond_t turn_passed;
    int turn; /* the strip that is written next; its thread alone may change what follows */
    uint32_t adler;
    atomic_int status;
    rp_error *error;
} encoder;

typedef struct span {
    uint8_t *start, *end;
} span;

static void prepend(span *bytes, const void *more, size_t size) {
    bytes->start -= size;
    memcpy(bytes->start, more, size);
}

static void append_number(span *bytes, uint32_t number) {
    png_save_uint_32(bytes->end, number);
    bytes->end += sizeof number;
}

static void wrap_in_chunk(span *bytes, const char *name) {
    uint8_t length[4];
    png_save_uint_32(length, bytes->end - bytes->start);
    prepend(bytes, name, 4);
    append_number(bytes, crc32_gzip_refl(0, bytes->start, bytes->end - bytes->start));
    prepend(bytes, length, sizeof length);
}

static void prepend_file_header(span *bytes, const rp_layout *layout) {
    uint8_t *fields = bytes->start - RP_PNG_CHUNK_TAIL - HEADER_BYTES;
    span header = {fields, fields + HEADER_BYTES};
    memset(fields, 0, HEADER_BYTES);
    png_save_uint_32(fields, layout->width);
    png_save_uint_32(fields + 4, layout->height);
    fields[8] = 8 * RP_TYPE_SIZE(layout->type);
    fields[9] = layout->channels == 1 ? PNG_COLOR_TYPE_GRAY : PNG_COLOR_TYPE_RGB;
    wrap_in_chunk(&header, "IHDR");
    prepend(&header, "\x89PNG\r\n\x1a\n", SIGNATURE_BYTES);
    bytes->start = header.start;
}

static void wait_for_turn(encoder *self, int64_t index) {
    pthread_mutex_lock(&self->lock);
    while (self->turn != index)
        pthread_cond_wait(&self->turn_passed, &self->lock);
    pthread_mutex_unlock(&self->lock);
}

static void pass_turn(encoder *self) {
    pthread_mutex_lock(&self->lock);
    self->turn++;
    pthread_cond_broadcast(&self->turn_passed);
    pthread_mutex_unlock(&self->lock);
}

/* The first strip is written with the file's header and the last with its end, so a small image takes one
 * system call. */
static int write_strip(encoder *self, int64_t index, const rp_png_strip *strip) {
    bool first = index == 0, last = index == self->strip_count - 1;
    span bytes = {strip->data, strip->data + strip->size};
    self->adler = adler32_combine(self->adler, strip->adler, (z_off_t)strip->filtered_size);
    if (first)
        prepend(&bytes, "\x78\x01", ZLIB_HEADER_BYTES); /* deflate, with a window of 32 KiB */
    if (last)
        append_number(&bytes, self->adler);
    wrap_in_chunk(&bytes, "IDAT");
    if (first && !self->has_header)
        prepend_file_header(&bytes, &self->image->layout);
    if (last)
        bytes.end = mempcpy(bytes.end, RP_PNG_LAST_CHUNK, sizeof RP_PNG_LAST_CHUNK - 1);
    return rp_write_all(self->file->descriptor, self->file->path, bytes.start, bytes.end - bytes.start,
                        self->error);
}

static bool pack_strip(encoder *self, int64_t index, int worker, rp_png_strip *strip) {
    rp_png_packer **packer = &self->packers[worker];
    if (!*packer)
        *packer = rp_png_packer_new(self->image, self->strip_rows, self->compression);
    int first = (int)index * self->strip_rows, left = self->image->layout.height - first;
    return *packer && rp_png_pack(*packer, first, left < self->strip_rows ? left : self->strip_rows, strip);
}

static void encode_strip(void *user, int64_t index, int worker) {
    encoder *self = user;
    rp_png_strip strip;
    bool packed = self->status == RP_OK && pack_strip(self, index, worker, &strip);
    wait_for_turn(self, index);
    if (self->status == RP_OK)
        self->status =
            packed ? write_strip(self, index, &strip) : rp_fail_write_memory(self->file, self->error);
    pass_turn(self);
}

/* Tags do not fit before the first strip's data, so a file that has any starts with a write of its own. */
static int write_tags(encoder *self, const rp_origin *origin) {
    enum { START_BYTES = SIGNATURE_BYTES + RP_PNG_CHUNK_HEAD + HEADER_BYTES + RP_PNG_CHUNK_TAIL };
    rp_text start = {0};
    rp_text_add_zeros(&start, START_BYTES);
    rp_png_make_tags(&self->image->layout, origin, &start);
    int status = start.failed ? rp_fail_write_memory(self->file, self->error) : RP_OK;
    self->has_header = status == RP_OK && start.length > START_BYTES;
    if (self->has_header) {
        prepend_file_header(&(span){.start = (uint8_t *)start.data + START_BYTES}, &self->image->layout);
        status =
            rp_write_all(self->file->descriptor, self->file->path, start.data, start.length, self->error);
    }
    free(start.data);
    return status;
}

int rp_png_encode(const rp_new_file *file, const rp_image *image, const rp_write_options *options,
                  rp_error *error) {
    int workers = options->pool ? rp_pool_threads(options->pool) + 1 : 1, height = image->layout.height;
    int strip_rows = rp_rows_per_block(rp_layout_row_bytes(&image->layout), height);
    encoder self = {.file = file,
                    .image = image,
                    .compression = options->compression,
                    .strip_rows = strip_rows,
                    .strip_count = (height + strip_rows - 1) / strip_rows,
                    .packers = calloc(workers, sizeof(rp_png_packer *)),
                    .lock = PTHREAD_MUTEX_INITIALIZER,
                    .turn_passed = PTHREAD_COND_INITIALIZER,
                    .adler = 1,
                    .status = RP_OK,
                    .error = error};
    if (!self.packers)
        return rp_fail_write_memory(file, error);
    self.status = write_tags(&self, &options->origin);
    rp_pool_share(options->pool, self.strip_count, encode_strip, &self);
    for (int worker = 0; worker < workers; worker++)
        free(self.packers[worker]);
    free(self.packers);
    return self.status;
}

#endif
