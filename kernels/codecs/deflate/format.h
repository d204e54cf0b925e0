/* The numbers of deflate (RFC 1951) and of its zlib wrapper (RFC 1950). */
#ifndef RP_KERNELS_DEFLATE_FORMAT_H
#define RP_KERNELS_DEFLATE_FORMAT_H

#include "kernels/engine/codec_kernel.h"

enum { RP_STORED_BLOCK, RP_FIXED_BLOCK, RP_DYNAMIC_BLOCK };

enum {
    RP_LONGEST_CODE = 15,
    RP_BLOCK_END_SYMBOL = 256,
    RP_LITERAL_SYMBOLS = 286, /* with the block's end and the lengths. The fixed codes each have two more */
    RP_DISTANCE_SYMBOLS = 30,
    RP_PRECODE_SYMBOLS = 19, /* of the code that the other codes' lengths are sent in */
    RP_PRECODE_BITS = 7,
    RP_HEADER_WORDS = 76, /* more than a header touches */
    RP_ADLER_MODULUS = 65521,
};

/* The precode's lengths are sent for 16, 17, 18, 0, and then outwards from 8: 7, 9, 6, 10 ... */
RP_MATHS unsigned rp_precode_place(unsigned symbol) {
    return symbol >= 16 ? symbol - 16 : symbol == 0 ? 3 : symbol >= 8 ? 2 * symbol - 12 : 19 - 2 * symbol;
}

#endif
