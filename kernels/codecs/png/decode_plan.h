/* What the host tells the kernels that decode a PNG. */
#ifndef RP_KERNELS_PNG_DECODE_PLAN_H
#define RP_KERNELS_PNG_DECODE_PLAN_H

#include "kernels/codecs/deflate/inflate_plan.h"

enum { RP_PNG_BAND_ROWS = 128 };

#define RP_PNG_DECODE_KERNELS(KERNEL)                                                                        \
    RP_INFLATE_KERNELS(KERNEL) KERNEL(png_place_rows, 256) KERNEL(png_unfilter, RP_PNG_BAND_ROWS)

/* It starts the packet. The work memory starts with a ticket, and each band's progress. */
typedef struct rp_png_plan {
    unsigned inflate_offset;
    rp_inflate_plan inflate;
    rp_zlib_stream stream;
    unsigned width, height, sample_bytes;
    unsigned channels, has_alpha; /* which is dropped, and not among the channels */
    unsigned row_bytes;           /* with the filter's */
    unsigned placed_rows;         /* by each block */
} rp_png_plan;

#endif
