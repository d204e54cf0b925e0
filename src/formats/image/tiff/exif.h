/* A frame's exposure and ISO from TIFF directories, which also hold a JPEG's EXIF data. */
#ifndef RP_FORMATS_IMAGE_TIFF_EXIF_H
#define RP_FORMATS_IMAGE_TIFF_EXIF_H

#include "formats/image/tiff/directory.h"

/* Looks in the directory at `offset`, then in its EXIF directory. A missing or damaged tag gives 0. */
rp_tags rp_exif_read_tags(const rp_tiff_header *header, uint64_t offset);

#endif
