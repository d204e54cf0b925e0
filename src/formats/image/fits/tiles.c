#include "formats/image/fits/tiles.h"

#include "formats/image/fits/rice.h"

#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>
#include <zlib.h>

enum {
    NOISE_LENGTH = 10000,
    QUANTISED_ZERO = -2147483646,
    MOST_SAMPLES_A_BYTE = 4096, /* beyond what Rice's code or deflate can reach */
};

typedef struct scratch {
    void *data;
    size_t size;
} scratch;

typedef struct decoder {
    int descriptor;
    const rp_tile_table *table;
    int bits;
    const rp_fits_plane *plane;
    scratch packed, unpacked, spare;
    rp_error *error;

    /* The current tile. */
    int64_t number;
    uint8_t row[RP_LONGEST_TILE_ROW];
    int x, y;
    size_t width, height;
    size_t count, skipped; /* its samples in all planes, and in those before ours */
} decoder;

/* NULL if memory ran out. What it held is lost. */
static void *reserve(scratch *memory, size_t size) {
    if (size > memory->size || !memory->data) {
        free(memory->data);
        *memory = (scratch){malloc(size + 1), size};
    }
    return memory->data;
}

static int fail_tile(const decoder *self) {
    return rp_fail(self->error, RP_ERROR_DATA,
                   "damaged FITS: tile %" PRId64 " does not decode; copy the file again", self->number + 1);
}

static float noise[NOISE_LENGTH];

/* The standard's sequence, by which floats are dithered as they are rounded. */
static void make_noise(void) {
    int64_t state = 1;
    for (int i = 0; i < NOISE_LENGTH; i++) {
        state = state * 16807 % INT32_MAX;
        noise[i] = (float)((double)state / INT32_MAX);
    }
}

/* Goes through the sequence again and again, each time from a place that the sequence itself picks. */
typedef struct dither {
    size_t round, next;
} dither;

static dither start_dither(size_t round, size_t skipped) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_noise);
    for (;; round++) {
        size_t first = (size_t)(noise[round % NOISE_LENGTH] * 500);
        if (skipped < NOISE_LENGTH - first)
            return (dither){round, first + skipped};
        skipped -= NOISE_LENGTH - first;
    }
}

static double tile_number(const decoder *self, rp_tile_column column) {
    const struct rp_tile_field *field = &self->table->fields[column];
    return field->offset < 0 ? field->otherwise : rp_number_value(field->type, self->row + field->offset);
}

static int put_quantised(decoder *self, const int32_t *from) {
    const rp_tile_table *table = self->table;
    double scale = tile_number(self, RP_TILE_SCALE), zero = tile_number(self, RP_TILE_ZERO);
    double blank = tile_number(self, RP_TILE_BLANK),
           *line = reserve(&self->packed, self->width * sizeof *line);
    if (!line)
        return rp_fail_memory(self->error);
    dither at = start_dither(self->number + table->dither_start - 1 + NOISE_LENGTH, self->skipped);
    for (size_t y = 0; y < self->height; y++) {
        for (size_t x = 0; x < self->width; x++, from++) {
            double level = table->dither ? (double)*from - noise[at.next] + 0.5 : *from;
            bool is_zero = table->dither == RP_DITHER_BUT_ZERO && *from == QUANTISED_ZERO;
            line[x] = *from == blank ? NAN : is_zero ? 0 : level * scale + zero;
            if (++at.next == NOISE_LENGTH)
                at = start_dither(at.round + 1, 0);
        }
        rp_fits_put_reals(self->plane, self->x, self->y + (int)y, line, self->width);
    }
    return RP_OK;
}

static int put_integers(decoder *self, const int32_t *from) {
    if (self->bits < 0)
        return put_quantised(self, from);
    for (size_t y = 0; y < self->height; y++)
        rp_fits_put_integers(self->plane, self->x, self->y + (int)y, from + y * self->width, self->width);
    return RP_OK;
}

/* The tile's size shows how wide its numbers are: writers may store integers wider than the image's. */
static int put_stored(decoder *self, const uint8_t *from, size_t size, bool is_quantised) {
    size_t bytes = size / self->count, count = self->width * self->height;
    bool is_float = self->bits < 0 && !is_quantised;
    bool fits = is_float ? bytes == 4 || bytes == 8
                         : bytes == 1 || bytes == 2 || bytes == 4 || (bytes == 8 && self->bits == 64);
    if (size % self->count || !fits)
        return fail_tile(self);
    rp_number_type type = rp_fits_number_type((is_float ? -8 : 8) * (int)bytes);
    from += self->skipped * bytes;
    if (!is_quantised) {
        for (size_t y = 0; y < self->height; y++)
            rp_fits_put_stored(self->plane, self->x, self->y + (int)y, from + y * self->width * bytes, type,
                               self->width);
        return RP_OK;
    }
    int32_t *levels = reserve(&self->spare, count * sizeof *levels);
    if (!levels)
        return rp_fail_memory(self->error);
    for (size_t i = 0; i < count; i++)
        levels[i] = (int32_t)rp_number_value(type, from + i * bytes);
    return put_quantised(self, levels); /* NOLINT(clang-analyzer-unix.Malloc): the decoder owns it */
}

static int put_deflated(decoder *self, size_t size, bool is_shuffled, bool is_quantised) {
    size_t room = MIN(self->count * (abs(self->bits) == 64 ? 8 : 4), UINT32_MAX);
    z_stream stream = {.next_in = self->packed.data,
                       .avail_in = MIN(size, UINT32_MAX),
                       .next_out = reserve(is_shuffled ? &self->spare : &self->unpacked, room),
                       .avail_out = room};
    if (!stream.next_out || !reserve(&self->unpacked, room) || inflateInit2(&stream, MAX_WBITS + 32) != Z_OK)
        return rp_fail_memory(self->error);
    int status = inflate(&stream, Z_FINISH);
    size = stream.total_out;
    inflateEnd(&stream);
    if (status != Z_STREAM_END)
        return fail_tile(self);
    /* All the numbers' first bytes come first, then their second. */
    uint8_t *plain = self->unpacked.data;
    const uint8_t *shuffled = self->spare.data;
    for (size_t bytes = size / self->count, byte = 0; is_shuffled && byte < bytes; byte++)
        for (size_t i = 0; i < self->count; i++)
            plain[i * bytes + byte] = shuffled[byte * self->count + i];
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the decoder owns it */
    return put_stored(self, plain, size, is_quantised);
}

static int put_rice(decoder *self, size_t size) {
    int32_t *values = reserve(&self->unpacked, self->count * sizeof *values);
    if (!values)
        return rp_fail_memory(self->error);
    if (!rp_rice_decode(self->packed.data, size, self->table->rice_width, self->table->rice_block, values,
                        self->count))
        return fail_tile(self);
    return put_integers(self, values + self->skipped);
}

/* `size` is 0 if the tile's bytes are in another column. */
static int read_bytes(decoder *self, rp_tile_column column, size_t *size) {
    const struct rp_tile_field *field = &self->table->fields[column];
    *size = 0;
    if (field->offset < 0)
        return RP_OK;
    uint64_t length = rp_unsigned_at(self->row + field->offset, field->type.bytes, true);
    uint64_t place = rp_unsigned_at(self->row + field->offset + field->type.bytes, field->type.bytes, true);
    uint64_t room = self->table->heap_end - self->table->heap;
    if (!length)
        return RP_OK;
    if (place > room || length > (room - place) / field->item_bytes ||
        length * field->item_bytes < self->count / MOST_SAMPLES_A_BYTE)
        return fail_tile(self);
    *size = length * field->item_bytes;
    if (!reserve(&self->packed, *size))
        return rp_fail_memory(self->error);
    return rp_read_exactly(self->descriptor, self->table->heap + (int64_t)place, self->packed.data, *size,
                           self->error);
}

/* Floats that cannot be quantised are kept as they are, in a column of their own. */
static int read_tile(decoder *self) {
    const rp_tile_table *table = self->table;
    RP_TRY(rp_read_exactly(self->descriptor, table->rows + self->number * table->row_bytes, self->row,
                           table->row_bytes, self->error));
    for (rp_tile_column column = RP_TILE_DATA; column <= RP_TILE_PLAIN_DATA; column++) {
        size_t size;
        RP_TRY(read_bytes(self, column, &size));
        if (!size)
            continue;
        rp_tile_coding coding = column == RP_TILE_DATA        ? table->coding
                                : column == RP_TILE_GZIP_DATA ? RP_TILE_GZIP
                                                              : RP_TILE_PLAIN;
        bool is_quantised = column == RP_TILE_DATA && table->is_quantised;
        return coding == RP_TILE_RICE ? put_rice(self, size)
               : coding == RP_TILE_PLAIN
                   ? put_stored(self, self->packed.data, size, is_quantised)
                   : put_deflated(self, size, coding == RP_TILE_SHUFFLED_GZIP, is_quantised);
    }
    return fail_tile(self);
}

static int read_tiles(decoder *self, int64_t plane) {
    const rp_tile_table *table = self->table;
    int64_t tiles =
        rp_divide_up(table->sides[0], table->tile[0]) * rp_divide_up(table->sides[1], table->tile[1]);
    size_t depth = 1, planes_before = 0; /* of each tile that the plane passes through */
    for (int axis = 2; axis < table->rank; plane /= table->sides[axis++]) {
        int64_t at = plane % table->sides[axis], side = table->tile[axis];
        self->number += at / side * tiles;
        tiles *= rp_divide_up(table->sides[axis], side);
        planes_before += at % side * depth;
        depth *= MIN(side, table->sides[axis] - at / side * side);
    }
    for (self->y = 0; self->y < table->sides[1]; self->y += (int)table->tile[1]) {
        for (self->x = 0; self->x < table->sides[0]; self->x += (int)table->tile[0], self->number++) {
            self->width = MIN(table->tile[0], table->sides[0] - self->x);
            self->height = MIN(table->tile[1], table->sides[1] - self->y);
            self->count = self->width * self->height * depth;
            self->skipped = self->width * self->height * planes_before;
            RP_TRY(read_tile(self));
        }
    }
    return RP_OK;
}

int rp_fits_read_tiles(int descriptor, const rp_tile_table *table, int bits, int64_t number,
                       const rp_fits_plane *plane, rp_error *error) {
    decoder self = {descriptor, table, bits, plane, .error = error};
    int status = read_tiles(&self, number);
    free(self.packed.data);
    free(self.unpacked.data);
    free(self.spare.data);
    return status;
}
