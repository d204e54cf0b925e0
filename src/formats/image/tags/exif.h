/* The tags of TIFF, JPEG and PNG files in one form: TIFF's directories, which also hold EXIF data, with the
 * XMP packet and the colour profile among the main one's tags. */
#ifndef RP_FORMATS_IMAGE_TAGS_EXIF_H
#define RP_FORMATS_IMAGE_TAGS_EXIF_H

#include "formats/image/tags/directory.h"

/* Starts zeroed. */
typedef struct rp_exif {
    rp_tiff_directory main, photo, gps;
} rp_exif;

/* Adds the tags that may pass to another file, from the directory at `offset` and those that it links to,
 * unless `changes` (RP_CHANGED_ bits) make them false. Missing and damaged ones are left out. */
void rp_exif_read(const rp_tiff_header *header, uint64_t offset, unsigned changes, rp_exif *exif);
/* As rp_exif_read, for a block of EXIF data at `start` in a file. */
void rp_exif_read_block(int descriptor, uint64_t start, unsigned changes, rp_exif *exif);
/* Looks in the directory at `offset`, then in its EXIF directory. A missing or damaged tag gives 0. */
rp_tags rp_exif_read_tags(const rp_tiff_header *header, uint64_t offset);
rp_tags rp_exif_tags(const rp_exif *exif);

/* Appends the three directories to `bytes`, which will lie at `start` in the header's file. Gives the main
 * one's offset. */
uint64_t rp_exif_lay_out(rp_exif *exif, const rp_tiff_header *header, uint64_t start, rp_text *bytes);
/* Fills the empty `bytes` with a block of EXIF data, as JPEG and PNG hold it, unless there are no such tags.
 * It fits a JPEG's segment. */
void rp_exif_make_block(const rp_exif *exif, rp_text *bytes);

static inline bool rp_exif_failed(const rp_exif *exif) {
    return exif->main.failed || exif->photo.failed || exif->gps.failed;
}

void rp_exif_free(rp_exif *exif);

#endif
