/* Turns a TIFF page's strips or tiles into interleaved 16-bit or float samples. */
#ifndef RP_FORMATS_IMAGE_TIFF_DECODE_H
#define RP_FORMATS_IMAGE_TIFF_DECODE_H

#include "formats/image/tiff/page.h"

/* In which the page can be read as it is stored; RP_PIXELS if there is none. */
rp_coding rp_tiff_packet(const rp_tiff_file *file, const rp_tiff_page *page);
int rp_tiff_decode(const rp_reader *reader, rp_tiff_file *file, const rp_tiff_page *page,
                   const rp_image *into, rp_error *error);

#endif
