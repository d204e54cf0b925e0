/* Reads a PNG's chunks from the first IDAT on, checking each CRC, and hands out their image data. */
#ifndef RP_FORMATS_IMAGE_PNG_CHUNKS_H
#define RP_FORMATS_IMAGE_PNG_CHUNKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A chunk's data lies between its length and name, and its CRC. */
enum { RP_PNG_CHUNK_HEAD = 8, RP_PNG_CHUNK_TAIL = 4 };
#define RP_PNG_LAST_CHUNK "\0\0\0\0IEND\xae\x42\x60\x82"

enum { RP_PNG_BLOCK_BYTES = 128 * 1024 };

/* Set the first two, and zero the rest. */
typedef struct rp_png_chunks {
    int descriptor;
    int64_t offset;     /* of the first byte that has not been used */
    uint32_t left, crc; /* of the current chunk */
    bool in_chunk, failed;
    enum { RP_PNG_IN_DATA, RP_PNG_AFTER_DATA, RP_PNG_AT_END } place;
} rp_png_chunks;

/* Reads up to `room` bytes into `block`, and leaves `size` bytes of image data, perhaps none, at its
 * start. False where the file is cut short, a CRC is wrong, or a chunk is out of place. */
bool rp_png_chunks_read(rp_png_chunks *chunks, uint8_t *block, size_t room, size_t *size);

#endif
