/* For the CPU: extremes found without branches, so that the compiler vectorises the search. */
#ifndef RP_KERNELS_PARTS_EXTREMES_H
#define RP_KERNELS_PARTS_EXTREMES_H

#include "kernels/engine/frame_kernel.h"

#ifndef __CUDACC__
RP_MATHS void rp_include_if(rp_extremes *extremes, unsigned key, bool holds) {
    extremes->inverted_least = rp_most(extremes->inverted_least, ~key & -(unsigned)holds);
    extremes->greatest = rp_most(extremes->greatest, key & -(unsigned)holds);
}

/* Its finite samples. */
RP_MATHS void rp_include_row(rp_extremes *extremes, const char *row, int type, size_t samples) {
    if (type == RP_F32) {
        for (const float *v = (const float *)row; v < (const float *)row + samples; v++)
            rp_include_if(extremes, rp_key_of(*v), rp_is_finite(*v));
        return;
    }
    unsigned short least = 0xffff, greatest = 0;
    for (const unsigned short *v = (const unsigned short *)row; v < (const unsigned short *)row + samples;
         v++) {
        least = *v < least ? *v : least;
        greatest = *v > greatest ? *v : greatest;
    }
    rp_include(extremes, rp_key_of(least));
    rp_include(extremes, rp_key_of(greatest));
}
#endif

#endif
