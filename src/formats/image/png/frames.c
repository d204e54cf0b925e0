#include "formats/image/png/frames.h"

#include "formats/image/png/chunks.h"
#include "formats/image/window.h"

#include <png.h>
#include <string.h>
#include <unistd.h>

bool rp_png_next_chunk(int descriptor, rp_png_cursor *chunk) {
    uint8_t bytes[RP_PNG_CHUNK_HEAD + sizeof chunk->data] = {0};
    if (pread(descriptor, bytes, sizeof bytes, chunk->end) < RP_PNG_CHUNK_HEAD)
        return false;
    for (int i = 4; i < RP_PNG_CHUNK_HEAD; i++)
        if (rp_lower((char)bytes[i]) < 'a' || rp_lower((char)bytes[i]) > 'z')
            return false;
    *chunk = (rp_png_cursor){.offset = chunk->end, .length = png_get_uint_32(bytes)};
    chunk->end = chunk->offset + RP_PNG_CHUNK_HEAD + chunk->length + RP_PNG_CHUNK_TAIL;
    memcpy(chunk->name, bytes + 4, 4);
    memcpy(chunk->data, bytes + RP_PNG_CHUNK_HEAD, sizeof chunk->data);
    return true;
}

rp_png_patch rp_png_read_patch(const rp_png_cursor *chunk, bool has_alpha) {
    const uint8_t *data = chunk->data;
    return (rp_png_patch){.offset = chunk->offset,
                          .width = png_get_uint_32(data + 4),
                          .height = png_get_uint_32(data + 8),
                          .x = png_get_uint_32(data + 12),
                          .y = png_get_uint_32(data + 16),
                          .afterwards = data[24],
                          .blends = has_alpha && data[25]};
}

bool rp_png_shows_alpha(const rp_png_cursor *chunk) {
    return strcmp(chunk->name, "tRNS") == 0 ||
           (strcmp(chunk->name, "IHDR") == 0 && chunk->data[9] & PNG_COLOR_MASK_ALPHA);
}

/* Lists the image at `offset`. Gives its last chunk, which may be one that breaks off. */
static rp_png_cursor list_image(int descriptor, int64_t offset, rp_contents *contents) {
    rp_png_cursor chunk = {.offset = offset + 1, .end = offset + RP_PNG_SIGNATURE_BYTES};
    rp_page_run run = {.offset = offset};
    int64_t promised = 0, found = 0, in_run = 0;
    uint32_t width = 0, height = 0;
    bool has_alpha = false, has_data = false;
    while (rp_png_next_chunk(descriptor, &chunk) && strcmp(chunk.name, "IEND") != 0) {
        has_alpha |= rp_png_shows_alpha(&chunk);
        has_data |= strcmp(chunk.name, "IDAT") == 0;
        if (strcmp(chunk.name, "IHDR") == 0) {
            width = png_get_uint_32(chunk.data);
            height = png_get_uint_32(chunk.data + 4);
        } else if (!has_data && strcmp(chunk.name, "acTL") == 0) {
            promised = png_get_uint_32(chunk.data);
        } else if (promised && strcmp(chunk.name, "fcTL") == 0) {
            rp_png_patch patch = rp_png_read_patch(&chunk, has_alpha);
            if (patch.width == width && patch.height == height && !patch.blends &&
                patch.afterwards != RP_PNG_IS_UNDONE) {
                rp_add_run(contents, run, in_run);
                run.start = chunk.offset;
                in_run = 0;
            }
            in_run++;
            contents->is_costly |= ++found >= RP_LONG_LIST;
        }
    }
    run.step = promised ? 0 : chunk.offset - offset;
    rp_add_run(contents, run, found ? in_run : 1);
    if (found && found < promised)
        rp_add_lost_page(contents);
    return chunk;
}

void rp_png_list_frames(rp_reader *reader, rp_contents *contents) {
    rp_window window = {.descriptor = fileno(reader->stream)};
    rp_png_cursor last;
    int64_t offset = 0;
    do
        last = list_image(window.descriptor, offset, contents);
    while ((offset = rp_window_find(&window, last.offset, RP_PNG_SIGNATURE, RP_PNG_SIGNATURE_BYTES)) >= 0);
    if (rp_ends_in_part_of(reader, last.end, RP_PNG_SIGNATURE))
        rp_add_lost_page(contents);
}
