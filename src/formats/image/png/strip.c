#include "formats/image/png/strip.h"

#ifdef RP_HAVE_ISAL

#include "formats/image/isal_deflate.h"
#include "formats/image/pixel_format.h"
#include "formats/image/png/filter.h"
#include "formats/image/png/literals.h"

#include <isa-l/igzip_lib.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { STORED_BLOCK_BYTES = 65535, STORED_HEADER_BYTES = 5 };

struct rp_png_packer {
    const rp_image *image;
    rp_compression compression;
    rp_png_rows rows;
    uint8_t *plain, *above; /* they change places with each row */
    uint8_t *filtered;
    uint8_t *packed, *trial; /* they change places when a trial is smaller */
    size_t capacity;         /* of each of those two */
    rp_deflater deflater;
    _Alignas(16) uint8_t memory[];
};

rp_png_packer *rp_png_packer_new(const rp_image *image, int most_rows, rp_compression compression) {
    rp_png_rows rows = {rp_layout_row_bytes(&image->layout),
                        image->layout.channels * RP_TYPE_SIZE(image->layout.type)};
    size_t pitch = rp_png_pitch(&rows), filtered_bytes = most_rows * (rows.bytes + 1);
    size_t capacity = rp_png_literals_bound(filtered_bytes);
    size_t output_bytes = capacity + (size_t)2 * RP_PNG_STRIP_ROOM;
    size_t outputs = compression == RP_COMPRESSION_BEST ? 2 : 1;
    rp_png_packer *self =
        malloc(sizeof *self + 2 * pitch + filtered_bytes + RP_PNG_MARGIN + outputs * output_bytes);
    if (!self)
        return NULL;
    self->image = image;
    self->compression = compression;
    self->rows = rows;
    memset(self->memory, 0, 2 * pitch);
    self->plain = self->memory + RP_PNG_MARGIN;
    self->above = self->plain + pitch;
    self->filtered = self->memory + 2 * pitch;
    self->packed = self->filtered + filtered_bytes + RP_PNG_MARGIN + RP_PNG_STRIP_ROOM;
    self->trial = outputs > 1 ? self->packed + output_bytes : NULL;
    self->capacity = capacity;
    return self;
}

static void exchange(uint8_t **a, uint8_t **b) {
    uint8_t *first = *a;
    *a = *b;
    *b = first;
}

static void advance_to_row(rp_png_packer *self, int y) {
    exchange(&self->plain, &self->above);
    if (y < 0)
        memset(self->plain, 0, self->rows.bytes);
    else if (self->image->layout.type == RP_U16)
        rp_unpack_u16be(rp_image_row(self->image, y), self->plain, self->rows.bytes / 2);
    else
        memcpy(self->plain, rp_image_row(self->image, y), self->rows.bytes);
}

/* How many bits an ideal code saves on these bytes, plus a term that depends only on their number. */
static uint64_t predictability(const uint8_t *bytes, size_t size) {
    uint32_t counts[256] = {0};
    for (size_t i = 0; i < size; i++)
        counts[bytes[i]]++;
    double sum = 0;
    for (int value = 0; value < 256; value++)
        sum += counts[value] ? counts[value] * log2(counts[value]) : 0;
    return sum;
}

static rp_png_filter best_filter(const rp_png_packer *self, uint8_t *scratch) {
    rp_png_filter best = RP_PNG_NONE;
    uint64_t highest = 0;
    for (rp_png_filter filter = RP_PNG_NONE; filter < RP_PNG_FILTER_COUNT; filter++) {
        rp_png_filter_row(&self->rows, filter, self->plain, self->above, scratch);
        uint64_t score = predictability(scratch + 1, self->rows.bytes);
        if (score > highest) {
            highest = score;
            best = filter;
        }
    }
    return best;
}

#define EACH_ROWS_BEST RP_PNG_FILTER_COUNT

static void filter_rows(rp_png_packer *self, int first, int count, rp_png_filter filter) {
    advance_to_row(self, first - 1);
    for (int y = 0; y < count; y++) {
        uint8_t *filtered = self->filtered + y * (self->rows.bytes + 1);
        advance_to_row(self, first + y);
        rp_png_filter_row(&self->rows, filter == EACH_ROWS_BEST ? best_filter(self, filtered) : filter,
                          self->plain, self->above, filtered);
    }
}

/* These turn the filtered rows into blocks that end on a whole byte. They return the size, or 0. */
typedef size_t deflater(rp_png_packer *self, size_t size, bool last, uint8_t *to);

static size_t store_blocks(rp_png_packer *self, size_t size, bool last, uint8_t *to) {
    uint8_t *next = to;
    for (size_t done = 0; done < size;) {
        uint16_t length = size - done < STORED_BLOCK_BYTES ? size - done : STORED_BLOCK_BYTES;
        next[0] = last && done + length == size;
        memcpy(next + 1, (uint16_t[]){length, (uint16_t)~length}, 2 * sizeof length);
        memcpy(next + STORED_HEADER_BYTES, self->filtered + done, length);
        next += STORED_HEADER_BYTES + length;
        done += length;
    }
    return next - to;
}

/* Looks only for runs: chance repeats in sensor noise take more bits as matches than as literals. */
static size_t deflate_runs(rp_png_packer *self, size_t size, bool last, uint8_t *to) {
    rp_deflation job = {self->filtered, size, to, self->capacity, .only_runs = true, .is_continued = !last};
    return rp_isal_deflate(&self->deflater, job);
}

static size_t deflate_quickly(rp_png_packer *self, size_t size, bool last, uint8_t *to) {
    size_t coded = rp_png_code_literals(self->filtered, size, last, to);
    if (coded > size)
        return store_blocks(self, size, last, to);
    return coded ? coded : deflate_runs(self, size, last, to);
}

static size_t deflate_matches(rp_png_packer *self, size_t size, bool last, uint8_t *to) {
    enum { LEVEL = 5 }; /* on camera frames, 6 takes up to three times as long for about 1 % */
    z_stream stream = {
        .next_in = self->filtered, .avail_in = size, .next_out = to, .avail_out = self->capacity};
    if (deflateInit2(&stream, LEVEL, Z_DEFLATED, -MAX_WBITS, MAX_MEM_LEVEL, Z_FILTERED) != Z_OK)
        return 0;
    bool whole = deflate(&stream, last ? Z_FINISH : Z_SYNC_FLUSH) >= Z_OK && stream.avail_out > 0;
    deflateEnd(&stream);
    return whole ? self->capacity - stream.avail_out : 0;
}

/* Keeps the result if it is the first, or the smallest so far. */
static bool attempt(rp_png_packer *self, deflater *method, bool last, rp_png_strip *strip) {
    size_t size = method(self, strip->filtered_size, last, strip->data ? self->trial : self->packed);
    if (strip->data && size >= strip->size)
        return true;
    if (strip->data)
        exchange(&self->packed, &self->trial);
    strip->data = self->packed;
    strip->size = size;
    strip->adler = isal_adler32(1, self->filtered, strip->filtered_size);
    return size > 0;
}

bool rp_png_pack(rp_png_packer *packer, int first_row, int row_count, rp_png_strip *strip) {
    bool last = first_row + row_count == packer->image->layout.height;
    bool stored = packer->compression == RP_COMPRESSION_NONE;
    *strip = (rp_png_strip){.filtered_size = row_count * (packer->rows.bytes + 1)};
    filter_rows(packer, first_row, row_count, stored ? RP_PNG_NONE : RP_PNG_SUB);
    if (!attempt(packer, stored ? store_blocks : deflate_quickly, last, strip))
        return false;
    if (packer->compression != RP_COMPRESSION_BEST)
        return true;
    if (!attempt(packer, deflate_runs, last, strip))
        return false;
    filter_rows(packer, first_row, row_count, EACH_ROWS_BEST);
    return attempt(packer, deflate_runs, last, strip) && attempt(packer, deflate_matches, last, strip);
}

#endif
