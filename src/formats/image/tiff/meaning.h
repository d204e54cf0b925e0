/* What a TIFF page's tags say of its samples: white, pattern, and which of them are invalid. */
#ifndef RP_FORMATS_IMAGE_TIFF_MEANING_H
#define RP_FORMATS_IMAGE_TIFF_MEANING_H

#include "formats/image/tiff/decode.h"

typedef struct rp_tiff_holes {
    bool has_no_data;
    double no_data;
    uint64_t mask; /* the offset of its directory; 0 if there is none */
    int alpha;     /* the sample that serves as a mask; 0 if none does */
} rp_tiff_holes;

static inline bool rp_tiff_has_holes(const rp_tiff_holes *holes) {
    return holes->has_no_data || holes->mask || holes->alpha;
}

/* For the page that `tiff` is at, and that `info` describes so far. */
void rp_tiff_read_meaning(rp_file_info *info, const rp_tiff_header *header, TIFF *tiff,
                          const rp_tiff_page *page, rp_tiff_holes *holes);

#endif
