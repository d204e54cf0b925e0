#include "formats/image/rows.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/uio.h>
#include <unistd.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
    BLOCK_BYTES = 256 * 1024,
    ROWS_PER_CALL = 1024, /* Linux's limit on the parts of one call */
};

int rp_fail_read(int number, rp_error *error) {
    if (number)
        return rp_fail(error, RP_ERROR_IO, "cannot read: %s", strerror(number));
    return rp_fail(error, RP_ERROR_DATA, "the file is truncated; copy or record it again");
}

int rp_rows_per_block(size_t row_bytes, int height) {
    int rows = row_bytes < BLOCK_BYTES ? (int)(BLOCK_BYTES / row_bytes) : 1;
    return rows < height ? rows : height;
}

/* Lists rows from `first` on, as one part each, and returns how many. */
static int list_rows(const rp_image *image, int first, struct iovec parts[ROWS_PER_CALL]) {
    size_t row_bytes = rp_layout_row_bytes(&image->layout);
    int count = 0;
    for (; count < ROWS_PER_CALL && first + count < image->layout.height; count++)
        parts[count] = (struct iovec){rp_image_row(image, first + count), row_bytes};
    return count;
}

int rp_read_exactly(int descriptor, int64_t offset, void *bytes, size_t size, rp_error *error) {
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(descriptor, (char *)bytes + done, size - done, offset + (int64_t)done);
        if (got > 0)
            done += got;
        else if (got == 0 || errno != EINTR)
            return rp_fail_read(got ? errno : 0, error);
    }
    return RP_OK;
}

static int read_straight(int descriptor, int64_t offset, const rp_image *into, rp_error *error) {
    int64_t row_bytes = rp_layout_row_bytes(&into->layout);
    if (into->pitch == (size_t)row_bytes)
        return rp_read_exactly(descriptor, offset, into->data, row_bytes * into->layout.height, error);
    for (int y = 0; y < into->layout.height;) {
        struct iovec parts[ROWS_PER_CALL];
        ssize_t got = preadv(descriptor, parts, list_rows(into, y, parts), offset + y * row_bytes);
        if (got < row_bytes) /* a plain read continues, or reports the error */
            RP_TRY(
                rp_read_exactly(descriptor, offset + y * row_bytes, rp_image_row(into, y), row_bytes, error));
        y += got < row_bytes ? 1 : got / row_bytes;
    }
    return RP_OK;
}

#ifdef __SSE2__
/* A read straight into a frame also fetches the memory that it overwrites. For a frame that no cache holds, a
 * block and stores past the cache take about a quarter less time on a Xeon's 16 threads. */
static bool is_worth_streaming(size_t bytes) {
    return bytes >= 4 << 20;
}

static void stream_bytes(void *target, const uint8_t *from, size_t size) {
    uint8_t *to = target;
    size_t done = MIN(size, -(uintptr_t)to % sizeof(__m128i));
    memcpy(to, from, done);
    for (; done + sizeof(__m128i) <= size; done += sizeof(__m128i))
        _mm_stream_si128((__m128i *)(to + done), _mm_loadu_si128((const __m128i *)(from + done)));
    memcpy(to + done, from + done, size - done);
}
#define finish_streaming _mm_sfence
#else
#define is_worth_streaming(bytes) false
#define stream_bytes memcpy
#define finish_streaming() (void)0
#endif

int rp_read_stored_rows(int descriptor, const rp_stored_rows *rows, const rp_image *into, rp_error *error) {
    int height = into->layout.height;
    bool copies = into->layout.coding || rows->unpack == rp_unpack_u16le || rows->unpack == rp_unpack_f32le;
    bool streams = copies && is_worth_streaming(rows->row_bytes * height);
    if (copies && !streams && rows->stride == rows->row_bytes)
        return read_straight(descriptor, rows->offset, into, error);

    int step = rp_rows_per_block(rows->stride, height);
    uint8_t *block = malloc((step - 1) * rows->stride + rows->row_bytes);
    if (!block)
        return rp_fail_memory(error);
    size_t samples = (size_t)into->layout.width * into->layout.channels;
    int status = RP_OK;
    for (int y = 0; y < height && status == RP_OK; y += step) {
        int count = height - y < step ? height - y : step;
        status = rp_read_exactly(descriptor, rows->offset + (int64_t)(y * rows->stride), block,
                                 (count - 1) * rows->stride + rows->row_bytes, error);
        for (int i = 0; i < count && status == RP_OK; i++) {
            if (streams)
                stream_bytes(rp_image_row(into, y + i), block + i * rows->stride,
                             rp_layout_row_bytes(&into->layout));
            else if (copies)
                memcpy(rp_image_row(into, y + i), block + i * rows->stride,
                       rp_layout_row_bytes(&into->layout));
            else
                rows->unpack(block + i * rows->stride, rp_image_row(into, y + i), samples);
        }
    }
    finish_streaming();
    free(block);
    return status;
}

void rp_unpack_in_place(rp_unpacker *unpack, size_t sample_bytes, uint16_t *row, size_t count) {
    enum { PIECE = 2048 };
    uint8_t piece[PIECE * sizeof *row];
    while (count > 0) { /* from the end, so that widening overwrites only what is done */
        size_t length = count < PIECE ? count : PIECE;
        count -= length;
        memcpy(piece, (uint8_t *)row + count * sample_bytes, length * sample_bytes);
        unpack(piece, row + count, length);
    }
}

static inline void copy_spaced(const char *restrict from, size_t from_step, char *restrict to, size_t to_step,
                               size_t count, size_t bytes) {
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * to_step, from + i * from_step, bytes);
}

void rp_copy_spaced(const void *from, size_t from_step, void *to, size_t to_step, size_t count,
                    rp_type type) {
    size_t bytes = RP_TYPE_SIZE(type);
    if (from_step == bytes && to_step == bytes)
        memcpy(to, from, count * bytes);
    else if (bytes == 1)
        copy_spaced(from, from_step, to, to_step, count, 1);
    else if (bytes == 2)
        copy_spaced(from, from_step, to, to_step, count, 2);
    else
        copy_spaced(from, from_step, to, to_step, count, 4);
}

int rp_write_rows(int descriptor, const char *name, const rp_image *image, rp_error *error) {
    size_t row_bytes = rp_layout_row_bytes(&image->layout);
    if (image->pitch == row_bytes)
        return rp_write_all(descriptor, name, image->data, row_bytes * image->layout.height, error);
    for (int y = 0; y < image->layout.height;) {
        struct iovec parts[ROWS_PER_CALL];
        int count = list_rows(image, y, parts);
        ssize_t result = writev(descriptor, parts, count);
        size_t written = result < 0 ? 0 : result;
        y += written / row_bytes;
        if (written < count * row_bytes) { /* a plain write continues, or reports the error */
            size_t done = written % row_bytes;
            RP_TRY(rp_write_all(descriptor, name, (char *)rp_image_row(image, y++) + done, row_bytes - done,
                                error));
        }
    }
    return RP_OK;
}

int rp_write_rows_big_endian(const rp_new_file *file, const rp_image *image, rp_error *error) {
    if (image->layout.type == RP_U8)
        return rp_write_rows(file->descriptor, file->path, image, error);
    size_t row_bytes = rp_layout_row_bytes(&image->layout);
    int height = image->layout.height, step = rp_rows_per_block(row_bytes, height);
    uint8_t *block = malloc(step * row_bytes);
    if (!block)
        return rp_fail_write_memory(file, error);
    int status = RP_OK;
    for (int y = 0; y < height && status == RP_OK;) {
        size_t used = 0;
        for (; used < step * row_bytes && y < height; used += row_bytes)
            rp_unpack_u16be(rp_image_row(image, y++), block + used, row_bytes / 2);
        status = rp_write_all(file->descriptor, file->path, block, used, error);
    }
    free(block);
    return status;
}

void rp_widen_in_place(const rp_image *image) {
    enum { PIECE = 256 };
    uint16_t piece[PIECE];
    for (int y = 0; y < image->layout.height; y++) {
        float *row = rp_image_row(image, y);
        for (size_t end = (size_t)image->layout.width * image->layout.channels; end;) {
            size_t count = end < PIECE ? end : PIECE;
            end -= count;
            memcpy(piece, (char *)row + end * sizeof *piece, count * sizeof *piece);
            for (size_t i = 0; i < count; i++)
                row[end + i] = piece[i];
        }
    }
}
