#include "formats/image/png/frames.h"

#include "formats/image/number_types.h"
#include "formats/image/png/chunks.h"
#include "formats/image/window.h"

#include <string.h>
#include <unistd.h>

#define SIGNATURE "\x89PNG\r\n\x1a\n"
enum { SIGNATURE_BYTES = sizeof SIGNATURE - 1 };

static bool is_chunk_name(const uint8_t *name) {
    for (int i = 0; i < 4; i++)
        if (rp_lower((char)name[i]) < 'a' || rp_lower((char)name[i]) > 'z')
            return false;
    return true;
}

/* Where the search for the next image goes on: after this one, or if it breaks off, in its last chunk. */
static int64_t find_end(int descriptor, int64_t start) {
    int64_t last = start + 1;
    uint8_t head[RP_PNG_CHUNK_HEAD];
    for (int64_t at = start + SIGNATURE_BYTES;
         pread(descriptor, head, sizeof head, at) == sizeof head && is_chunk_name(head + 4);) {
        last = at;
        if (memcmp(head + 4, "IEND", 4) == 0)
            break;
        at += RP_PNG_CHUNK_HEAD + (int64_t)rp_unsigned_at(head, 4, true) + RP_PNG_CHUNK_TAIL;
    }
    return last;
}

void rp_png_list_frames(rp_reader *reader, rp_contents *contents) {
    rp_window window = {.descriptor = fileno(reader->stream)};
    int64_t start = 0, end;
    do {
        end = find_end(window.descriptor, start);
        rp_add_pages(contents, start, 1, end - start);
    } while ((start = rp_window_find(&window, end, SIGNATURE, SIGNATURE_BYTES)) >= 0);
    end += RP_PNG_CHUNK_HEAD + RP_PNG_CHUNK_TAIL;
    if (rp_ends_in_part_of(reader, end, SIGNATURE))
        rp_add_lost_page(contents);
}
