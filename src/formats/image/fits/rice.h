/* Rice's code, as the FITS standard has it for the tiles of a compressed image. */
#ifndef RP_FORMATS_IMAGE_FITS_RICE_H
#define RP_FORMATS_IMAGE_FITS_RICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Decodes `count` integers of 1 (unsigned), 2 or 4 (signed) bytes, coded in blocks of `block_size`. False if
 * the bytes are not just such a code. */
bool rp_rice_decode(const uint8_t *bytes, size_t size, int width, size_t block_size, int32_t *values,
                    size_t count);

#endif
