/* A TIFF reader's state. */
#ifndef RP_FORMATS_IMAGE_TIFF_STATE_H
#define RP_FORMATS_IMAGE_TIFF_STATE_H

#include "formats/image/tiff/meaning.h"

typedef struct rp_tiff_reader {
    rp_tiff_file file;
    rp_tiff_header header;
    rp_tiff_page page;
    rp_tiff_holes holes;
} rp_tiff_reader;

/* Where the current page's directory is; 0 if it has none of its own. */
static inline uint64_t rp_tiff_page_offset(const rp_reader *reader) {
    const rp_tiff_reader *state = reader->state;
    return state->page.shift ? 0 : TIFFCurrentDirOffset(state->file.tiff);
}

#endif
