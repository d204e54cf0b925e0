/* Turns a TIFF page's strips or tiles into interleaved 16-bit or float samples. */
#ifndef RP_FORMATS_IMAGE_TIFF_DECODE_H
#define RP_FORMATS_IMAGE_TIFF_DECODE_H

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
    uint64_t shift; /* as in rp_tiff_pages */
} rp_tiff_page;

int rp_tiff_decode(const rp_reader *reader, rp_tiff_file *file, const rp_tiff_page *page,
                   const rp_image *into, rp_error *error);

#endif
