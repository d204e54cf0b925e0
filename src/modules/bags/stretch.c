#include "modules/bags/stretch.h"

#include "formats/image/rows.h"

#include <stdlib.h>

#ifdef RP_HAVE_ISAL
#include <isa-l/crc.h>
#define add_to_crc crc32_gzip_refl
#else
#include <zlib.h>
#define add_to_crc crc32_z
#endif

enum { READ_AHEAD = 8 << 10, SUMMED_AT_ONCE = 64 << 10 };

static void sum(rp_stretch *self, int64_t at, const uint8_t *bytes, int64_t size) {
    if (at + size <= self->summed)
        return;
    self->crc = add_to_crc(self->crc, bytes + (self->summed - at), at + size - self->summed);
    self->summed = at + size;
}

static int sum_up_to(rp_stretch *self, int64_t end, rp_error *error) {
    while (self->summed < end) {
        uint8_t bytes[SUMMED_AT_ONCE];
        int64_t size = rp_least(sizeof bytes, end - self->summed);
        RP_TRY(rp_read_exactly(self->descriptor, self->start + self->summed, bytes, size, error));
        sum(self, self->summed, bytes, size);
    }
    return RP_OK;
}

static int read_file(rp_stretch *self, int64_t at, int64_t size, void *to, rp_error *error) {
    if (self->keeps_crc)
        RP_TRY(sum_up_to(self, at, error));
    RP_TRY(rp_read_exactly(self->descriptor, self->start + at, to, size, error));
    if (self->keeps_crc)
        sum(self, at, to, size);
    return RP_OK;
}

static int check_range(const rp_stretch *self, int64_t at, int64_t size, rp_error *error) {
    if (at < 0 || size < 0 || size > self->size - at)
        return rp_fail(error, RP_ERROR_DATA, "a record is longer than what holds it");
    return RP_OK;
}

static int fill_buffer(rp_stretch *self, int64_t at, size_t size, rp_error *error) {
    self->held = 0;
    if (!self->buffer || size > self->capacity) {
        free(self->buffer);
        self->capacity = size;
        if (!(self->buffer = malloc(size + 1)))
            return rp_fail_memory(error);
    }
    RP_TRY(read_file(self, at, size, self->buffer, error));
    self->held_at = at;
    self->held = size;
    return RP_OK;
}

int rp_stretch_view(rp_stretch *self, int64_t at, int64_t size, rp_fields *view, rp_error *error) {
    RP_TRY(check_range(self, at, size, error));
    if (!self->memory &&
        (!self->held || at < self->held_at || at + size > self->held_at + (int64_t)self->held))
        RP_TRY(
            fill_buffer(self, at, size > READ_AHEAD ? size : rp_least(READ_AHEAD, self->size - at), error));
    *view = (rp_fields){self->memory ? self->memory + at : self->buffer + (at - self->held_at), .size = size};
    return RP_OK;
}

int rp_stretch_copy(rp_stretch *self, int64_t at, int64_t size, void *to, rp_error *error) {
    RP_TRY(check_range(self, at, size, error));
    if (!self->memory)
        return read_file(self, at, size, to, error);
    memcpy(to, self->memory + at, size);
    return RP_OK;
}

int rp_stretch_check(rp_stretch *self, uint32_t expected, rp_error *error) {
    if (!expected)
        return RP_OK;
    if (self->memory)
        sum(self, 0, self->memory, self->size);
    RP_TRY(sum_up_to(self, self->size, error));
    return self->crc == expected ? RP_OK : rp_fail(error, RP_ERROR_DATA, "a chunk does not match its CRC");
}

void rp_stretch_free(rp_stretch *self) {
    free(self->buffer);
    self->buffer = NULL;
    self->held = 0;
}
