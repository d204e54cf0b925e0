/* Deflates a frame as TIFF's strips. The result is a word for each strip, with the offset of its end, and
 * then the strips, from whose start the offsets count. */
#ifndef RP_KERNELS_DEFLATE_ENCODE_H
#define RP_KERNELS_DEFLATE_ENCODE_H

#include "kernels/codecs/deflate/encode_blocks.h"
#include "kernels/codecs/deflate/encode_emit.h"
#include "kernels/codecs/deflate/encode_parse.h"

#define RP_DEFLATE_KERNELS(KERNEL, PARSER)                                                                   \
    KERNEL(deflate_filter, 256)                                                                              \
    KERNEL(PARSER, RP_PARSED_STRETCHES)                                                                      \
    KERNEL(deflate_compare, 64)                                                                              \
    KERNEL(deflate_blocks, 96)                                                                               \
    KERNEL(deflate_place, 256)                                                                               \
    KERNEL(deflate_emit, RP_EMITTED_STRETCHES)
enum { RP_DEFLATE_PLACE_KERNEL = 4, RP_DEFLATE_KERNEL_COUNT = 6 };

#define RP_TIFF_OUT_KERNELS(KERNEL) RP_DEFLATE_KERNELS(KERNEL, deflate_matches)

#endif
