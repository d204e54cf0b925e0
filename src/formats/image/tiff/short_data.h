/* Finds strips and tiles whose data ends early. For JPEG and fax data libtiff only warns of that, and fills
 * in the rest. */
#ifndef RP_FORMATS_IMAGE_TIFF_SHORT_DATA_H
#define RP_FORMATS_IMAGE_TIFF_SHORT_DATA_H

#include "formats/image/tiff/file.h"

/* Call it once libtiff has decoded strip or tile number `block`. */
bool rp_tiff_block_is_short(rp_tiff_file *file, int compression, uint32_t block);

#endif
