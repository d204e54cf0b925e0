/* Inflates a zlib stream that is mostly literals, as a camera's noise is. ISA-L prepares for a match at
 * every symbol, and takes up to 1.8 times as long over such a stream. */
#ifndef RP_FORMATS_IMAGE_PNG_INFLATE_H
#define RP_FORMATS_IMAGE_PNG_INFLATE_H

#include "formats/image/png/chunks.h"
#include "formats/image/png/huffman.h"

enum {
    RP_INFLATE_HISTORY = 32768, /* room that the output needs before it */
    RP_INFLATE_EXCESS = 512,    /* and after it */
    RP_INFLATE_AHEAD = 1024,    /* input that holds any block's header */
};

typedef struct rp_bit_reader {
    const uint8_t *next;
    uint64_t bits, count;
} rp_bit_reader;

typedef struct rp_inflater {
    enum {
        RP_INFLATE_AT_START,
        RP_INFLATE_BETWEEN_BLOCKS,
        RP_INFLATE_IN_CODES,
        RP_INFLATE_IN_STORED,
        RP_INFLATE_ENDED,
    } place;
    bool last_block;
    uint32_t stored_left, adler;
    rp_png_chunks *chunks;
    rp_bit_reader reader;
    uint8_t *input_end;
    uint8_t *oldest, *output, *given, *next; /* the history's start; the output's start; the end of the last
                                                request; the end of the decoded bytes */
    rp_huffman literals, distances;
    uint8_t input[RP_PNG_BLOCK_BYTES + 2 * RP_INFLATE_AHEAD];
} rp_inflater;

void rp_inflater_init(rp_inflater *self, rp_png_chunks *chunks, uint8_t *output);
/* Puts the next `size` bytes at `output`, and returns how many: fewer at the stream's end, -1 on damage. */
ptrdiff_t rp_inflate(rp_inflater *self, size_t size);

#endif
