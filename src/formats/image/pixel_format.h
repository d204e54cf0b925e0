/* How cameras and headerless files lay out their samples, and the loops that unpack a row of each. */
#ifndef RP_FORMATS_IMAGE_PIXEL_FORMAT_H
#define RP_FORMATS_IMAGE_PIXEL_FORMAT_H

#include "core/image.h"

/* Turns `count` samples into uint16_t, or into float for f32le. `from` needs no alignment. */
typedef void rp_unpacker(const uint8_t *restrict from, void *restrict to, size_t count);

/* u16le and f32le only copy. u16be swaps bytes, so it also packs. */
rp_unpacker rp_unpack_u8, rp_unpack_u16le, rp_unpack_u16be, rp_unpack_f32le;

typedef struct rp_packing {
    int samples, bytes; /* of the smallest whole group */
    rp_type type;       /* once unpacked */
    rp_unpacker *unpack;
    rp_coding coding; /* by which a pass can unpack it instead; RP_PIXELS if none needs to */
    bool runs_on;     /* as in GenICam: unless rows are padded, a group may span two of them */
} rp_packing;

typedef struct rp_pixel_format {
    const char *name;   /* V4L2's, without V4L2_PIX_FMT_, or GenICam's, or our own */
    const char *fourcc; /* without trailing spaces; empty unless it is V4L2's */
    const rp_packing *packing;
    int bits, channels;
    rp_bayer bayer;
} rp_pixel_format;

/* Sets the white that a file or camera implies. 65535 is only the container's top: most 16-bit files and
 * formats hold a sensor's fewer bits without saying so. */
static inline void rp_set_source_white(rp_layout *layout, double white) {
    layout->white = white;
    layout->white_source = white == UINT16_MAX ? RP_WHITE_OF_CONTAINER : RP_WHITE_OF_SOURCE;
}

/* By name or FourCC. Letter case matters only where it tells two formats apart (pGAA, pgAA). */
int rp_pixel_format_find(const char *name, const rp_pixel_format **format, rp_error *error);
const rp_pixel_format *rp_pixel_format_at(int index); /* NULL past the last */
/* V4L2's number for the format; 0 for the others. */
uint32_t rp_pixel_format_code(const rp_pixel_format *format);
/* V4L2's number for a YUV or JPEG format; 0 for any other name. */
uint32_t rp_coded_format_code(const char *name);
/* Whether they are two names for one thing, as Mono8 and GREY are. */
bool rp_pixel_formats_alike(const rp_pixel_format *a, const rp_pixel_format *b);

/* Without padding. A packed row ends with a whole group, or if its packing runs on with a whole byte. */
size_t rp_pixel_format_row_bytes(const rp_pixel_format *format, int64_t width);
/* Whether rows of this width, unless they are padded, begin within a group. */
bool rp_rows_run_on(const rp_pixel_format *format, int width);
/* Fills the image, which may be a packet of the packing's coding. A stride of 0 is for rows that run on: then
 * the frame has the bytes of one long row, and cannot be a packet. */
void rp_unpack_frame(const rp_pixel_format *format, const uint8_t *from, size_t stride, const rp_image *into);

/* Of frames that a camera sends as integers of so many bits. */
static inline rp_layout rp_layout_of_counts(int width, int height, int channels, int bits, rp_bayer bayer) {
    rp_layout layout = {width, height, channels, RP_U16, bayer, .eight_bit = bits <= 8};
    rp_set_source_white(&layout, (1 << bits) - 1);
    return layout;
}

#endif
