/* Decodes baseline JPEG to the samples that libjpeg-turbo gives. */
#ifndef RP_KERNELS_CODECS_JPEG_DECODE_H
#define RP_KERNELS_CODECS_JPEG_DECODE_H

#include "kernels/codecs/jpeg/decode_marks.h"
#include "kernels/codecs/jpeg/decode_pixels.h"
#include "kernels/codecs/jpeg/decode_walk.h"

#define RP_JPEG_DECODE_KERNELS(KERNEL)                                                                       \
    KERNEL(jpeg_guess, 128)                                                                                  \
    KERNEL(jpeg_join, 128)                                                                                   \
    KERNEL(jpeg_survey, 256)                                                                                 \
    KERNEL(jpeg_walk, 128)                                                                                   \
    KERNEL(jpeg_recount, 128)                                                                                \
    KERNEL(jpeg_sum_squares, 1024)                                                                           \
    KERNEL(jpeg_mark_group, 128)                                                                             \
    KERNEL(jpeg_sum_dc, 1024)                                                                                \
    KERNEL(jpeg_squares, 128)                                                                                \
    KERNEL(jpeg_pixels, 256)

#endif
