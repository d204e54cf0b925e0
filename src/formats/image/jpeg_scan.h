/* What libjpeg has read of a JPEG's header, or will write there, for codecs of our own. */
#ifndef RP_FORMATS_IMAGE_JPEG_SCAN_H
#define RP_FORMATS_IMAGE_JPEG_SCAN_H

#include "core/image.h"

/* As in the file, so not yet checked. */
typedef struct rp_jpeg_codes {
    uint8_t counts[16]; /* of each length */
    uint8_t values[256];
} rp_jpeg_codes;

typedef struct rp_jpeg_component {
    int across, down;       /* its sampling factors, from 1 to 4 */
    uint16_t steps[64];     /* of quantisation, row by row */
    rp_jpeg_codes codes[2]; /* DC and AC */
} rp_jpeg_component;

/* One sequential scan of Huffman codes, with all of a grey, YCbCr or RGB frame's components. */
typedef struct rp_jpeg_scan {
    int width, height;
    int component_count;
    bool is_ycbcr;
    int restart_interval; /* in MCUs; 0 without restart markers */
    int64_t offset;       /* of its data */
    rp_jpeg_component components[3];
} rp_jpeg_scan;

struct jpeg_compress_struct;
struct jpeg_decompress_struct;

/* After jpeg_read_header; false for any other kind of frame. It leaves out `offset`. */
bool rp_jpeg_describe_scan(const struct jpeg_decompress_struct *decoder, rp_jpeg_scan *scan);

/* Gives a new encoder our settings for a grey or RGB image. */
void rp_jpeg_set_up(struct jpeg_compress_struct *encoder, const rp_layout *layout, int quality);
/* The scan that those settings lead to. False if the library is one whose bytes we cannot foretell. */
bool rp_jpeg_scan_to_write(const rp_layout *layout, int quality, rp_jpeg_scan *scan);

#endif
