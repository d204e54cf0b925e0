/* Rows are inflated, unfiltered and unpacked a few at a time, so that only the file and the caller's image
 * lie outside the cache. */
#include "formats/image/png/decode.h"

#ifdef RP_HAVE_ISAL

#include "formats/image/pixel_format.h"
#include "formats/image/png/chunks.h"
#include "formats/image/png/filter.h"
#include "formats/image/png/inflate.h"

#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BATCH_BYTES = 128 * 1024 };

typedef struct workspace {
    union {
        struct {
            struct inflate_state isal;
            uint8_t block[RP_PNG_BLOCK_BYTES];
        };
        rp_inflater for_noise;
    };
    _Alignas(16) uint8_t rows[];
} workspace;

typedef struct decoder {
    const rp_png_data *data;
    const rp_image *into;
    rp_png_rows rows;
    int group_rows, batch_rows;
    rp_png_chunks chunks;
    workspace *memory;
    bool ended;
    uint8_t *filtered; /* a batch */
    uint8_t *plain;    /* a group, after the row above it */
} decoder;

static ptrdiff_t inflate_with_isal(decoder *self, size_t size) {
    struct inflate_state *isal = &self->memory->isal;
    isal->next_out = self->filtered;
    isal->avail_out = size;
    for (;;) {
        int status = isal_inflate(isal);
        self->ended = isal->block_state == ISAL_BLOCK_FINISH;
        if (status != ISAL_DECOMP_OK)
            return -1;
        if (isal->avail_out == 0 || self->ended)
            return isal->next_out - self->filtered;
        size_t got;
        if (isal->avail_in || self->chunks.place != RP_PNG_IN_DATA ||
            !rp_png_chunks_read(&self->chunks, self->memory->block, RP_PNG_BLOCK_BYTES, &got))
            return -1;
        isal->next_in = self->memory->block;
        isal->avail_in = got;
    }
}

/* As rp_inflate. */
static ptrdiff_t inflate_rows(decoder *self, int count) {
    size_t size = count * (self->rows.bytes + 1);
    if (!self->data->noisy)
        return inflate_with_isal(self, size);
    rp_inflater *inflater = &self->memory->for_noise;
    ptrdiff_t made = rp_inflate(inflater, size);
    self->ended = inflater->place == RP_INFLATE_ENDED;
    return made;
}

static inline void unpack_without_alpha(const uint8_t *restrict from, uint16_t *restrict to, int width,
                                        size_t kept, size_t sample_bytes) {
    for (int x = 0; x < width; x++, from += sample_bytes)
        for (size_t channel = 0; channel < kept; channel++, from += sample_bytes)
            *to++ = sample_bytes == 2 ? from[0] << 8 | from[1] : from[0];
}

static void unpack_row(const decoder *self, const uint8_t *plain, int y) {
    int width = self->into->layout.width, kept = self->into->layout.channels;
    bool wide = self->data->sample_bytes == 2;
    uint16_t *row = rp_image_row(self->into, y);
    if (self->data->channels == kept)
        (wide ? rp_unpack_u16be : rp_unpack_u8)(plain, row, (size_t)width * kept);
    else if (kept == 1)
        wide ? unpack_without_alpha(plain, row, width, 1, 2) : unpack_without_alpha(plain, row, width, 1, 1);
    else
        wide ? unpack_without_alpha(plain, row, width, 3, 2) : unpack_without_alpha(plain, row, width, 3, 1);
}

static bool decode_batch(decoder *self, int first, int count) {
    size_t filtered_bytes = self->rows.bytes + 1, pitch = rp_png_pitch(&self->rows);
    if (inflate_rows(self, count) != (ptrdiff_t)(count * filtered_bytes))
        return false;
    for (int done = 0; done < count; done += self->group_rows) {
        int rows = count - done < self->group_rows ? count - done : self->group_rows;
        if (!rp_png_unfilter_group(&self->rows, self->filtered + done * filtered_bytes, rows, self->plain))
            return false;
        for (int y = 0; y < rows; y++)
            unpack_row(self, self->plain + y * pitch, first + done + y);
        memcpy(self->plain - pitch, self->plain + (rows - 1) * pitch, self->rows.bytes);
    }
    return true;
}

static bool decode(decoder *self) {
    if (self->data->noisy) {
        rp_inflater_init(&self->memory->for_noise, &self->chunks, self->filtered);
    } else {
        isal_inflate_init(&self->memory->isal);
        self->memory->isal.crc_flag = ISAL_ZLIB;
    }
    int height = self->into->layout.height;
    for (int y = 0; y < height; y += self->batch_rows)
        if (!decode_batch(self, y, height - y < self->batch_rows ? height - y : self->batch_rows))
            return false;
    /* Some writers leave spare data after the last row. The checksum comes after that. */
    while (!self->ended)
        if (inflate_rows(self, self->batch_rows) < 0)
            return false;
    for (size_t spare; self->chunks.place != RP_PNG_AT_END;)
        if (!rp_png_chunks_read(&self->chunks, self->memory->block, RP_PNG_BLOCK_BYTES, &spare))
            return false;
    return true;
}

/* A file holds few matches if it is over 3/4 of its samples' size, or over 1/4 and written at zlib's fastest
 * levels. */
bool rp_png_looks_noisy(const rp_png_data *data, const rp_layout *layout, int64_t file_bytes) {
    int64_t image_bytes = (int64_t)layout->width * layout->height * data->channels * data->sample_bytes;
    if (file_bytes < image_bytes / 4)
        return false;
    uint8_t flags;
    return file_bytes > image_bytes / 4 * 3 ||
           (pread(data->descriptor, &flags, 1, data->offset + RP_PNG_CHUNK_HEAD + 1) == 1 && flags >> 6 == 0);
}

rp_png_outcome rp_png_decode(rp_png_data *data, const rp_image *into) {
    int pixel_bytes = data->channels * data->sample_bytes;
    decoder self = {.data = data,
                    .into = into,
                    .rows = {(size_t)into->layout.width * pixel_bytes, pixel_bytes},
                    .chunks = {.descriptor = data->descriptor, .offset = data->offset}};
    self.group_rows = rp_png_group_rows(&self.rows);
    size_t group_bytes = self.group_rows * (self.rows.bytes + 1), pitch = rp_png_pitch(&self.rows);
    size_t image_bytes = into->layout.height * (self.rows.bytes + 1);
    size_t groups = ((image_bytes < BATCH_BYTES ? image_bytes : BATCH_BYTES) + group_bytes - 1) / group_bytes;
    self.batch_rows = (int)groups * self.group_rows;

    /* One allocation, which malloc keeps for the thread's next file, so that no page is faulted in twice. */
    size_t plain_bytes = (self.group_rows + 1) * pitch;
    self.memory = malloc(sizeof *self.memory + plain_bytes + RP_INFLATE_HISTORY + groups * group_bytes +
                         RP_INFLATE_EXCESS);
    if (!self.memory)
        return RP_PNG_IRREGULAR;
    memset(self.memory->rows, 0, plain_bytes);
    self.plain = self.memory->rows + RP_PNG_MARGIN + pitch;
    self.filtered = self.memory->rows + plain_bytes + RP_INFLATE_HISTORY;
    bool decoded = decode(&self);
    free(self.memory);
    data->end = self.chunks.offset;
    if (decoded)
        return RP_PNG_DECODED;
    return self.chunks.failed ? RP_PNG_IRREGULAR : RP_PNG_CORRUPT;
}

#endif
