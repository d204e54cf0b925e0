/* What a TIFF page holds, and whether we can read it. */
#ifndef RP_FORMATS_IMAGE_TIFF_PAGE_H
#define RP_FORMATS_IMAGE_TIFF_PAGE_H

#include "formats/image/tiff/file.h"

/* How the current page stores its samples. */
typedef struct rp_tiff_page {
    uint32_t width, height;
    uint32_t block_width, block_height; /* of a tile or a strip */
    uint16_t bits, sample_format, samples, photometric, compression;
    bool planar;
    int kept_count;
    uint16_t kept[RP_MAX_CHANNELS]; /* the samples that are not alpha */
    uint16_t *palette[3];           /* libtiff's own; NULL if there is none */
    int palette_shift;
    uint64_t shift; /* of an unlisted page: from the samples that its directory names to its own */
    /* If set, it gets each row of a block as libtiff decodes it, and room for as many samples of the page's
     * type. */
    void (*mend_row)(const struct rp_tiff_page *page, uint8_t *row, void *room);
    const void *mender;
} rp_tiff_page;

/* In which its samples are decoded. */
static inline rp_type rp_tiff_page_type(const rp_tiff_page *page) {
    return page->sample_format == SAMPLEFORMAT_UINT && page->bits <= 16 ? RP_U16 : RP_F32;
}

/* Describes the page that `tiff` is at. A mask's colours are not looked at. */
int rp_tiff_read_page(TIFF *tiff, bool is_mask, rp_tiff_page *page, rp_error *error);

#endif
