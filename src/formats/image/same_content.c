#include "formats/image/same_content.h"

#include "formats/image/codec.h"
#include "formats/image/format.h"
#include "formats/image/png/chunks.h"
#include "formats/image/tags/directory.h"

#include <png.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Gathers the file's bytes, but for its IDAT chunks. */
static bool read_other_chunks(const rp_reader *reader, rp_text *chunks) {
    enum { SIGNATURE_BYTES = 8 };
    const int descriptor = fileno(reader->stream);
    int64_t at = SIGNATURE_BYTES;
    for (uint8_t head[RP_PNG_CHUNK_HEAD]; pread(descriptor, head, sizeof head, at) == sizeof head;) {
        const int64_t size = RP_PNG_CHUNK_HEAD + (int64_t)png_get_uint_32(head) + RP_PNG_CHUNK_TAIL;
        if (memcmp(head + 4, "IDAT", 4) != 0) {
            if (size > reader->file.st_size - at)
                return false;
            rp_text_add_zeros(chunks, size);
            if (chunks->failed || pread(descriptor, chunks->data + chunks->length - size, size, at) != size)
                return false;
        }
        at += size;
    }
    return at == reader->file.st_size && chunks->length;
}

static bool have_same_chunks(rp_reader *const readers[2]) {
    rp_text chunks[2] = {{0}};
    bool are_same = read_other_chunks(readers[0], &chunks[0]) && read_other_chunks(readers[1], &chunks[1]) &&
                    chunks[0].length == chunks[1].length &&
                    memcmp(chunks[0].data, chunks[1].data, chunks[0].length) == 0;
    free(chunks[0].data);
    free(chunks[1].data);
    return are_same;
}

enum {
    STRIP_OFFSETS = 273,
    ROWS_PER_STRIP = 278,
    STRIP_BYTE_COUNTS = 279,
    EXIF_DIRECTORY = 34665,
    GPS_DIRECTORY = 34853,
    INTEROPERABILITY_DIRECTORY = 40965,
};

static bool is_about_content(uint16_t tag, const void *user) {
    (void)user;
    return tag != STRIP_OFFSETS && tag != ROWS_PER_STRIP && tag != STRIP_BYTE_COUNTS;
}

/* It ends, as the first file has no loop. */
static bool have_same_directories(const rp_tiff_header headers[2], uint64_t own_at, uint64_t other_at) {
    if (!own_at || !other_at)
        return own_at == other_at;
    rp_tiff_directory own = {0}, other = {0};
    bool are_same = rp_tiff_read_directory(&headers[0], own_at, is_about_content, NULL, &own) &&
                    rp_tiff_read_directory(&headers[1], other_at, is_about_content, NULL, &other) &&
                    !own.failed && own.count == other.count;
    for (size_t i = 0; are_same && i < own.count; i++) {
        const rp_tiff_entry *entry = &own.entries[i], *twin = rp_tiff_find_entry(&other, entry->tag);
        if (entry->tag == EXIF_DIRECTORY || entry->tag == GPS_DIRECTORY ||
            entry->tag == INTEROPERABILITY_DIRECTORY)
            are_same = have_same_directories(headers, rp_tiff_number(&own, entry->tag, 0),
                                             rp_tiff_number(&other, entry->tag, 0));
        else
            are_same = twin && twin->type == entry->type && twin->count == entry->count &&
                       memcmp(twin->values, entry->values, rp_tiff_entry_bytes(entry)) == 0;
    }
    are_same = are_same && have_same_directories(headers, own.next, other.next);
    rp_tiff_directory_free(&own);
    rp_tiff_directory_free(&other);
    return are_same;
}

static bool have_same_tags(rp_reader *const readers[2]) {
    const rp_format *format = readers[0]->info.format;
    if (format != readers[1]->info.format)
        return false;
    if (format == &rp_format_png)
        return have_same_chunks(readers);
    rp_tiff_header headers[2];
    return format == &rp_format_tiff && rp_tiff_read_header(fileno(readers[0]->stream), 0, &headers[0]) &&
           rp_tiff_read_header(fileno(readers[1]->stream), 0, &headers[1]) &&
           have_same_directories(headers, headers[0].first, headers[1].first);
}

static bool have_same_samples(rp_reader *const readers[2]) {
    const rp_layout *layout = &readers[0]->info.layout;
    rp_image images[2] = {0};
    rp_error ignored;
    bool are_same = true;
    for (int i = 0; i < 2; i++)
        are_same = are_same && rp_image_allocate_unset(&images[i], layout, &ignored) == RP_OK &&
                   rp_reader_read(readers[i], &images[i], &ignored) == RP_OK;
    for (int y = 0; are_same && y < layout->height; y++)
        are_same = memcmp(rp_image_row(&images[0], y), rp_image_row(&images[1], y),
                          rp_layout_row_bytes(layout)) == 0;
    rp_image_free(&images[0]);
    rp_image_free(&images[1]);
    return are_same;
}

bool rp_have_same_content(const char *own, const char *other) {
    rp_reader *readers[2] = {0};
    rp_error ignored;
    bool are_same = rp_reader_open(own, NULL, &readers[0], &ignored) == RP_OK &&
                    rp_reader_open(other, NULL, &readers[1], &ignored) == RP_OK && have_same_tags(readers) &&
                    have_same_samples(readers);
    rp_reader_close(readers[0]);
    rp_reader_close(readers[1]);
    return are_same;
}
