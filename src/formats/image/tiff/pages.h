/* Finds a TIFF's pages. */
#ifndef RP_FORMATS_IMAGE_TIFF_PAGES_H
#define RP_FORMATS_IMAGE_TIFF_PAGES_H

#include "formats/image/tiff/file.h"

bool rp_tiff_is_preview(TIFF *tiff);
/* A page that is not listed has the directory of the one before, and its samples a step further on. */
void rp_tiff_list_pages(rp_reader *reader, rp_contents *contents);

#endif
