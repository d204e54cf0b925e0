#include "formats/image/png/chunks.h"

#ifdef RP_HAVE_ISAL

#include <isa-l/crc.h>
#include <png.h>
#include <string.h>
#include <unistd.h>

static bool is_ancillary(const uint8_t *name) {
    for (int i = 0; i < 4; i++)
        if ((name[i] | 0x20) < 'a' || (name[i] | 0x20) > 'z')
            return false;
    return name[0] >= 'a';
}

static bool begin_chunk(rp_png_chunks *chunks, const uint8_t *head) {
    const uint8_t *name = head + 4;
    chunks->left = png_get_uint_32(head);
    chunks->crc = crc32_gzip_refl(0, name, 4);
    chunks->in_chunk = true;
    if (chunks->left > PNG_UINT_31_MAX)
        return false;
    if (memcmp(name, "IDAT", 4) == 0)
        return chunks->place == RP_PNG_IN_DATA;
    chunks->place = RP_PNG_AFTER_DATA;
    return is_ancillary(name);
}

static bool read_block(rp_png_chunks *chunks, uint8_t *block, size_t room, size_t *size) {
    ssize_t got = pread(chunks->descriptor, block, room, chunks->offset);
    const uint8_t *next = block, *end = next + (got < 0 ? 0 : got);
    /* Writers cut their data as finely as every 8 KiB. Inflating it whole is faster, so the gaps are closed.
     */
    for (*size = 0; next < end;) {
        size_t available = end - next;
        if (chunks->left) {
            size_t length = chunks->left < available ? chunks->left : available;
            chunks->crc = crc32_gzip_refl(chunks->crc, next, length);
            if (chunks->place == RP_PNG_IN_DATA) {
                memmove(block + *size, next, length);
                *size += length;
            }
            chunks->left -= length;
            next += length;
        } else if (available < RP_PNG_CHUNK_HEAD + RP_PNG_CHUNK_TAIL) {
            break; /* at least the last chunk is still to come, so the next read starts here */
        } else if (chunks->in_chunk) {
            if (png_get_uint_32(next) != chunks->crc)
                return false;
            chunks->in_chunk = false;
            next += RP_PNG_CHUNK_TAIL;
        } else if (memcmp(next, RP_PNG_LAST_CHUNK, sizeof RP_PNG_LAST_CHUNK - 1) == 0) {
            chunks->place = RP_PNG_AT_END;
            chunks->offset += next - block + (int64_t)sizeof RP_PNG_LAST_CHUNK - 1;
            return true;
        } else {
            if (!begin_chunk(chunks, next))
                return false;
            next += RP_PNG_CHUNK_HEAD;
        }
    }
    chunks->offset += next - block;
    return next > block;
}

bool rp_png_chunks_read(rp_png_chunks *chunks, uint8_t *block, size_t room, size_t *size) {
    chunks->failed = !read_block(chunks, block, room, size);
    return !chunks->failed;
}

#endif
