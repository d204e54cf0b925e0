/* A rising curve and the 8-bit store after it, as one look-up. The table gives each sample's level and its
 * distance from the nearest step. So close to a step that rounding could decide, the curve itself is
 * computed; the bytes are therefore always the curve's own.
 *
 * The index is the exponent and 7 mantissa bits of x + 2^-5, for x from 0 to 1. That puts at most one step of
 * the sRGB curve near each entry. */
#ifndef RP_KERNELS_LEVEL_TABLE_H
#define RP_KERNELS_LEVEL_TABLE_H

#define RP_LEVEL_BIAS 0x1p-5f

enum {
    RP_FIRST_LEVEL_ENTRY = 0x3d00, /* the bias's upper 16 bits */
    RP_LEVEL_ENTRIES = 5 * 128 + 8,
    /* In units of the last place, on either side of a step; the curve errs by at most 10. A power of two. */
    RP_LEVEL_DOUBT = 16,
    RP_LEVEL_DISTANCE_BITS = (1 << 24) - 2 * RP_LEVEL_DOUBT,
};

/* The level is the top byte of the entry plus the index's own bits. */
#define RP_LEVEL_IS_IN_DOUBT(sum) (!((sum)&RP_LEVEL_DISTANCE_BITS))

#ifndef __CUDACC__

#include <string.h>

/* `steps` are the values of x at which the level becomes 1, 2, ... 255. */
static inline void rp_fill_level_table(const double steps[255], unsigned table[RP_LEVEL_ENTRIES]) {
    unsigned step_bits[256] = {[255] = 0x7f000000};
    for (int i = 0; i < 255; i++)
        memcpy(&step_bits[i], &(float){(float)(steps[i] + RP_LEVEL_BIAS)}, sizeof(float));
    for (unsigned entry = 0, level = 0; entry < RP_LEVEL_ENTRIES; entry++) {
        unsigned first = (RP_FIRST_LEVEL_ENTRY + entry) << 16;
        while (step_bits[level] + RP_LEVEL_DOUBT <= first)
            level++;
        if (step_bits[level] - RP_LEVEL_DOUBT < first + 0x10000)
            table[entry] = ((level + 1) << 24) - step_bits[level] + RP_LEVEL_DOUBT;
        else
            table[entry] = (level << 24) + 0x800000 - first;
    }
}

#endif
#endif
