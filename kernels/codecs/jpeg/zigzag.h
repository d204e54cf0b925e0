/* The order in which JPEG stores a block's coefficients. */
#ifndef RP_KERNELS_CODECS_JPEG_ZIGZAG_H
#define RP_KERNELS_CODECS_JPEG_ZIGZAG_H

/* An initialiser: 8 * row + column of each in turn. */
#define RP_JPEG_ZIGZAG                                                                                       \
    {                                                                                                        \
        0, 1, 8, 16, 9, 2, 3, 10, 17, 24, 32, 25, 18, 11, 4, 5, 12, 19, 26, 33, 40, 48, 41, 34, 27, 20, 13,  \
            6, 7, 14, 21, 28, 35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23, 30, 37, 44, 51, 58, 59, 52,    \
            45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63                                               \
    }

#endif
