/* JPEG frames in memory, as cameras send them and TIFF stores them. */
#ifndef RP_FORMATS_IMAGE_JPEG_H
#define RP_FORMATS_IMAGE_JPEG_H

#include "formats/image/jpeg_scan.h"
#include "formats/image/types.h"

/* Into an RGB image of RP_U16, which must have the frame's size. The frame may lack the standard Huffman
 * tables and its end marker. */
int rp_decode_mjpeg(const uint8_t *bytes, size_t size, const rp_image *into, rp_error *error);

/* The scan of a JPEG reader's unread page, or of a frame in memory. False if there is none of that kind. */
bool rp_jpeg_scan_of_page(const rp_reader *reader, rp_jpeg_scan *scan);
bool rp_jpeg_scan_of_frame(const uint8_t *bytes, size_t size, rp_jpeg_scan *scan);

/* Whether the data ends before the image does. `tables` holds what the data leaves out, as in TIFF, or is
 * NULL. */
bool rp_jpeg_is_short(const uint8_t *tables, size_t tables_size, const uint8_t *bytes, size_t size);

#endif
