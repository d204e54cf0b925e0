/* Finds a TIFF's pages. */
#ifndef RP_FORMATS_IMAGE_TIFF_PAGES_H
#define RP_FORMATS_IMAGE_TIFF_PAGES_H

#include "formats/image/tiff/file.h"

typedef struct rp_tiff_pages {
    int64_t count;   /* a broken list counts one extra page, which fails and so reports the loss */
    uint64_t offset; /* of the page asked for; 0 if it is unreachable */
    uint64_t shift;  /* an unlisted page is the one at `offset`, with its samples this much further on */
} rp_tiff_pages;

bool rp_tiff_is_preview(TIFF *tiff);
rp_tiff_pages rp_tiff_find_page(const rp_reader *reader, int64_t page);

#endif
