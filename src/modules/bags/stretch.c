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

static void sum(rp_stretch *stretch, int64_t at, const uint8_t *bytes, int64_t size) {
    if (at + size <= stretch->summed)
        return;
    stretch->crc = add_to_crc(stretch->crc, bytes + (stretch->summed - at), at + size - stretch->summed);
    stretch->summed = at + size;
}

static int sum_up_to(rp_stretch *stretch, int64_t end, rp_error *error) {
    while (stretch->summed < end) {
        uint8_t bytes[SUMMED_AT_ONCE];
        int64_t size = rp_least(sizeof bytes, end - stretch->summed);
        RP_TRY(rp_read_exactly(stretch->descriptor, stretch->start + stretch->summed, bytes, size, error));
        sum(stretch, stretch->summed, bytes, size);
    }
    return RP_OK;
}

static int read_file(rp_stretch *stretch, int64_t at, int64_t size, void *to, rp_error *error) {
    if (stretch->keeps_crc)
        RP_TRY(sum_up_to(stretch, at, error));
    RP_TRY(rp_read_exactly(stretch->descriptor, stretch->start + at, to, size, error));
    if (stretch->keeps_crc)
        sum(stretch, at, to, size);
    return RP_OK;
}

static int check_range(const rp_stretch *stretch, int64_t at, int64_t size, rp_error *error) {
    if (at < 0 || size < 0 || size > stretch->size - at)
        return rp_fail(error, RP_ERROR_DATA, "a record is longer than what holds it");
    return RP_OK;
}

static int fill_buffer(rp_stretch *stretch, int64_t at, size_t size, rp_error *error) {
    stretch->held = 0;
    if (!stretch->buffer || size > stretch->capacity) {
        free(stretch->buffer);
        stretch->capacity = size;
        if (!(stretch->buffer = malloc(size + 1)))
            return rp_fail_memory(error);
    }
    RP_TRY(read_file(stretch, at, size, stretch->buffer, error));
    stretch->held_at = at;
    stretch->held = size;
    return RP_OK;
}

int rp_stretch_view(rp_stretch *stretch, int64_t at, int64_t size, rp_fields *view, rp_error *error) {
    RP_TRY(check_range(stretch, at, size, error));
    if (!stretch->memory &&
        (!stretch->held || at < stretch->held_at || at + size > stretch->held_at + (int64_t)stretch->held))
        RP_TRY(fill_buffer(stretch, at, size > READ_AHEAD ? size : rp_least(READ_AHEAD, stretch->size - at),
                           error));
    *view = (rp_fields){stretch->memory ? stretch->memory + at : stretch->buffer + (at - stretch->held_at),
                        .size = size};
    return RP_OK;
}

int rp_stretch_copy(rp_stretch *stretch, int64_t at, int64_t size, void *to, rp_error *error) {
    RP_TRY(check_range(stretch, at, size, error));
    if (!stretch->memory)
        return read_file(stretch, at, size, to, error);
    memcpy(to, stretch->memory + at, size);
    return RP_OK;
}

int rp_stretch_check(rp_stretch *stretch, uint32_t expected, rp_error *error) {
    if (!expected)
        return RP_OK;
    if (stretch->memory)
        sum(stretch, 0, stretch->memory, stretch->size);
    RP_TRY(sum_up_to(stretch, stretch->size, error));
    return stretch->crc == expected ? RP_OK : rp_fail(error, RP_ERROR_DATA, "a chunk does not match its CRC");
}

void rp_stretch_free(rp_stretch *stretch) {
    free(stretch->buffer);
    stretch->buffer = NULL;
    stretch->held = 0;
}
