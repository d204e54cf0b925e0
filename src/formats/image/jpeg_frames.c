#include "formats/image/jpeg_frames.h"

#include "formats/image/number_types.h"
#include "formats/image/window.h"

#include <string.h>

#define SIGNATURE "\xff\xd8\xff"

enum {
    FIRST_FRAME = 0xc0, /* the markers up to LAST_FRAME state the size, but for three */
    HUFFMAN_TABLES = 0xc4,
    RESERVED = 0xc8,
    ARITHMETIC_TABLES = 0xcc,
    LAST_FRAME = 0xcf,
    FIRST_RESTART = 0xd0,
    START_OF_IMAGE = 0xd8,
    END_OF_IMAGE = 0xd9,
    START_OF_SCAN = 0xda,
    APP1 = 0xe1,
    APP2 = 0xe2,
    MOST_ATTACHMENTS = 32,
};

/* One JPEG in the file. */
typedef struct picture {
    int64_t end;    /* where the search for the next goes on */
    int64_t pixels; /* 0 if its header breaks off before the size */
    bool has_exif;
    int attachment_count;
    int64_t attachments[MOST_ATTACHMENTS]; /* where its previews, gain maps and depth maps start */
} picture;

bool rp_is_multipart(const uint8_t *start, size_t size) {
    static const char *const openings[] = {"--", "\r\n--", "\n--", "HTTP/", "Content-"};
    for (int i = 0; i < RP_COUNT(openings); i++)
        if (size >= strlen(openings[i]) && memcmp(start, openings[i], strlen(openings[i])) == 0)
            return true;
    return false;
}

int64_t rp_jpeg_find_first(const rp_reader *reader) {
    return rp_window_find(&(rp_window){.descriptor = fileno(reader->stream)}, 0, SIGNATURE, 3);
}

/* The Multi-Picture Format lists the images that follow. Those of a stereo or multi-angle set are frames. */
static void read_attachments(const rp_window *window, int64_t start, picture *found) {
    enum { ENTRIES = 0xb002, ENTRY_BYTES = 16, MULTI_FRAME = 2 };
    rp_tiff_header header;
    rp_tiff_directory tags = {0};
    if (rp_tiff_read_header(window->descriptor, start, &header))
        rp_tiff_read_directory(&header, header.first, NULL, NULL, &tags);
    const rp_tiff_entry *list = rp_tiff_find_entry(&tags, ENTRIES);
    for (uint64_t i = 0; list && i < list->count / ENTRY_BYTES; i++) {
        const uint8_t *entry = list->values + i * ENTRY_BYTES;
        bool is_frame = (rp_unsigned_at(entry, 4, header.big_endian) >> 16 & 0xff) == MULTI_FRAME;
        if (!is_frame && found->attachment_count < MOST_ATTACHMENTS)
            found->attachments[found->attachment_count++] =
                start + (int64_t)rp_unsigned_at(entry + 8, 4, header.big_endian);
    }
    rp_tiff_directory_free(&tags);
}

static void read_segment(rp_window *window, int marker, int64_t start, picture *found) {
    const uint8_t *data = rp_window_at(window, start, 5);
    if (!data)
        return;
    if (marker <= LAST_FRAME && marker != HUFFMAN_TABLES && marker != RESERVED && marker != ARITHMETIC_TABLES)
        found->pixels = (int64_t)(rp_unsigned_at(data + 1, 2, true) * rp_unsigned_at(data + 3, 2, true));
    else if (marker == APP1 && memcmp(data, "Exif", 5) == 0)
        found->has_exif = true;
    else if (marker == APP2 && memcmp(data, "MPF", 4) == 0 && !found->attachment_count)
        read_attachments(window, start + 4, found);
}

/* Segments are skipped by their lengths, so a thumbnail within one is never seen. */
static picture walk(rp_window *window, int64_t start) {
    enum { MOST_STRAY_BYTES = 64 }; /* between a header's segments, where libjpeg passes over them too */
    picture found = {.end = start + 2};
    for (int64_t at = found.end;;) {
        int64_t next = rp_window_find(window, at, "\xff", 1);
        const uint8_t *bytes = next < 0 ? NULL : rp_window_at(window, next, 2);
        if (!bytes || (!found.pixels && next - at > MOST_STRAY_BYTES))
            return found;
        int marker = bytes[1];
        if (marker == START_OF_IMAGE || marker == END_OF_IMAGE) {
            found.end = marker == END_OF_IMAGE ? next + 2 : next;
            return found;
        }
        at = next + 1;
        if (marker == 0xff) /* padding */
            continue;
        if (marker < FIRST_FRAME || (marker >= FIRST_RESTART && marker < START_OF_IMAGE)) {
            if (!found.pixels)
                return found;
            found.end = at;
        } else if ((bytes = rp_window_at(window, next + 2, 2))) {
            at = next + 2 + (int64_t)rp_unsigned_at(bytes, 2, true);
            read_segment(window, marker, next + 4, &found);
            if (marker == START_OF_SCAN)
                found.end = at;
        }
    }
}

/* What lies between two pictures. */
typedef enum gap { FILLER, VENDOR_DATA, HEADLESS_FRAME } gap;

/* Filler is padding, or the text between the parts of a stream. */
static gap judge_gap(rp_window *window, int64_t start, int64_t end) {
    int previous = 0, last = 0;
    bool has_scan = false;
    for (const uint8_t *at; start < end && (at = rp_window_at(window, start, 1)); previous = *at, start++) {
        if (*at == 0 || *at == 0xff || (*at >= '\t' && *at <= '\r') || (*at >= ' ' && *at <= '~'))
            continue;
        last = previous << 8 | *at;
        has_scan |= last == (0xff00 | START_OF_SCAN);
    }
    return !last ? FILLER : has_scan && last == (0xff00 | END_OF_IMAGE) ? HEADLESS_FRAME : VENDOR_DATA;
}

/* Still cameras also append previews without listing them. Those are smaller, and have no tags. */
static bool is_attached(const picture *frame, const picture *next, int64_t start, gap between) {
    for (int i = 0; i < frame->attachment_count; i++)
        if (frame->attachments[i] == start)
            return true;
    return next->pixels < frame->pixels && (!next->has_exif || between != FILLER) &&
           (frame->has_exif || frame->attachment_count || between != FILLER);
}

void rp_jpeg_list_frames(rp_reader *reader, rp_contents *contents) {
    rp_window window = {.descriptor = fileno(reader->stream)};
    int64_t start = rp_window_find(&window, 0, SIGNATURE, 3);
    picture frame = walk(&window, start);
    rp_add_pages(contents, start, 1, 0);
    int64_t end = frame.end;
    for (int64_t from = end; (start = rp_window_find(&window, from, SIGNATURE, 3)) >= 0;) {
        picture next = walk(&window, start);
        gap between = from == end ? judge_gap(&window, end, start) : VENDOR_DATA;
        from = next.end;
        /* Vendor data, such as the video of a motion photo, holds the signature by chance. */
        if (!next.pixels && between != FILLER)
            continue;
        end = next.end;
        if (next.pixels && is_attached(&frame, &next, start, between))
            continue;
        if (between == HEADLESS_FRAME)
            rp_add_lost_page(contents);
        rp_add_pages(contents, start, 1, 0);
        if (next.pixels)
            frame = next;
    }
    int64_t size = reader->file.st_size;
    const uint8_t *last = size - end >= 2 ? rp_window_at(&window, size - 2, 2) : NULL;
    if (last && memcmp(last, SIGNATURE, 2) == 0 && judge_gap(&window, end, size - 2) == FILLER)
        rp_add_lost_page(contents);
}
