/* JPEG frames in memory, as cameras send them and TIFF stores them. */
#ifndef RP_FORMATS_IMAGE_JPEG_H
#define RP_FORMATS_IMAGE_JPEG_H

#include "core/image.h"

/* Into an RGB image of RP_U16, which must have the frame's size. The frame may lack the standard Huffman
 * tables and its end marker. */
int rp_decode_mjpeg(const uint8_t *bytes, size_t size, const rp_image *into, rp_error *error);

/* Whether the data ends before the image does. `tables` holds what the data leaves out, as in TIFF, or is
 * NULL. */
bool rp_jpeg_is_short(const uint8_t *tables, size_t tables_size, const uint8_t *bytes, size_t size);

#endif
