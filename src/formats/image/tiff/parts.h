/* What the parts of the TIFF codec share. Only for builds with libtiff. */
#ifndef RP_FORMATS_IMAGE_TIFF_PARTS_H
#define RP_FORMATS_IMAGE_TIFF_PARTS_H

#include "formats/image/codec.h"

#include <tiffio.h>

enum { PHOTOMETRIC_SENSOR_MOSAIC = 32803, PHOTOMETRIC_LINEAR_RAW = 34892 };

/* tiff_file.c: libtiff on a borrowed descriptor, silent and without mapping. Must not move while open. */
typedef struct rp_tiff_file {
    TIFF *tiff;
    int descriptor;
    uint64_t position;
    int system_error;  /* the errno of the first failed read or write */
    bool hit_end;      /* a read came up short */
    char problem[256]; /* libtiff's first complaint; empty if there is none */
} rp_tiff_file;

/* `mode` is TIFFOpen's. Listens. On failure the file says why. Close it either way. */
bool rp_tiff_open(rp_tiff_file *file, int descriptor, const char *mode);
/* Forgets old complaints and collects this thread's new ones, until a call with NULL or a close. */
void rp_tiff_listen(rp_tiff_file *file);
void rp_tiff_close(rp_tiff_file *file);
/* Turns what went wrong while reading into a message and a status. */
int rp_tiff_fail_read(const rp_tiff_file *file, rp_error *error);

/* tiff_pages.c */
typedef struct rp_tiff_pages {
    int64_t count;   /* where the list breaks off, one unreachable page stands for the rest */
    uint64_t offset; /* of the page asked for; 0 if it is unreachable */
    uint64_t shift;  /* an unlisted page is the one at `offset`, with its samples this much further on */
} rp_tiff_pages;

bool rp_tiff_is_preview(TIFF *tiff);
rp_tiff_pages rp_tiff_find_page(const rp_reader *reader, int64_t page);

/* tiff_decode.c: how the current page stores its samples. */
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

/* tiff_screen.c: refuses camera raw files, and sizes beyond the limits. */
int rp_tiff_screen(const rp_reader *reader, rp_error *error);

/* tiff.c: where the current page's directory is; 0 if it has none of its own. */
uint64_t rp_tiff_page_offset(const rp_reader *reader);

/* tiff_tags.c: adds to a finished file of one page. */
int rp_tiff_carry_tags(const rp_origin *origin, const rp_new_file *output, rp_error *error);

/* tiff_write.c */
int rp_tiff_check_compression(rp_compression compression, rp_error *error);
int rp_tiff_write(const rp_new_file *output, const rp_image *image, const rp_write_options *options,
                  rp_error *error);

#endif
