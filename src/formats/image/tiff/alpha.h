/* Writers call a fourth band alpha, as TIFF has no better word for it. Only its samples show which it is. */
#ifndef RP_FORMATS_IMAGE_TIFF_ALPHA_H
#define RP_FORMATS_IMAGE_TIFF_ALPHA_H

#include "formats/image/tiff/page.h"

/* In a page of more than 8 bits, keeps each alpha sample that is neither opaque nor a mask. */
int rp_tiff_keep_false_alpha(const rp_reader *reader, rp_tiff_file *file, rp_tiff_page *page,
                             rp_error *error);

#endif
