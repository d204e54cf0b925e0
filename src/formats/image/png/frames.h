/* Finds the frames of joined and animated PNGs. */
#ifndef RP_FORMATS_IMAGE_PNG_FRAMES_H
#define RP_FORMATS_IMAGE_PNG_FRAMES_H

#include "formats/image/codec.h"

#define RP_PNG_SIGNATURE "\x89PNG\r\n\x1a\n"
enum { RP_PNG_SIGNATURE_BYTES = sizeof RP_PNG_SIGNATURE - 1 };

/* A chunk's head, with the start of its data. Set `end` to where the first is to be read. */
typedef struct rp_png_cursor {
    int64_t offset, end;
    uint32_t length;
    char name[5];
    uint8_t data[26];
} rp_png_cursor;

/* False if no chunk follows. */
bool rp_png_next_chunk(int descriptor, rp_png_cursor *chunk);

/* An animation's fcTL chunk: the part of the canvas that a frame paints. */
typedef struct rp_png_patch {
    int64_t offset; /* of the chunk */
    uint32_t x, y, width, height;
    enum { RP_PNG_STAYS, RP_PNG_IS_CLEARED, RP_PNG_IS_UNDONE } afterwards;
    bool blends; /* by its alpha; else it replaces what is there */
} rp_png_patch;

rp_png_patch rp_png_read_patch(const rp_png_cursor *chunk, bool has_alpha);
/* Whether an image has alpha, as far as this chunk of its header shows. */
bool rp_png_shows_alpha(const rp_png_cursor *chunk);

/* An animation has a run from each frame that needs no earlier one. Its `start` is that frame's chunk. */
void rp_png_list_frames(rp_reader *reader, rp_contents *contents);

#endif
