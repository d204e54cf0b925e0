/* Unfilters a run of 8 pixels, two bytes at a time. A *pair* has a byte in each half of a word. */
#ifndef RP_KERNELS_PNG_UNFILTER_RUN_H
#define RP_KERNELS_PNG_UNFILTER_RUN_H

#include "kernels/engine/codec_kernel.h"

enum { RP_PNG_NONE, RP_PNG_SUB, RP_PNG_UP, RP_PNG_AVERAGE, RP_PNG_PAETH };

enum { RP_PNG_PAIR = 0x00ff00ff };

typedef struct rp_png_filtering {
    unsigned filter;
    unsigned left[3], corner[3]; /* the pairs of the pixel before the run, and of the one above that */
} rp_png_filtering;

/* All ones in each half whose top bit is set. */
RP_MATHS unsigned rp_png_spread_tops(unsigned halves) {
#ifdef __CUDACC__
    asm("prmt.b32 %0, %0, 0, 0xbb99;" : "+r"(halves));
    return halves;
#else
    return (halves >> 15 & 0x10001) * 0xffff;
#endif
}

/* Of two bytes of an array of words, with anything in the pair's other bits. */
RP_MATHS unsigned rp_png_take_pair(const unsigned *words, unsigned first, unsigned second) {
#ifdef __CUDACC__
    return __byte_perm(words[first / 4], words[second / 4], first % 4 | (4 + second % 4) << 8);
#else
    return (words[first / 4] >> first % 4 * 8 & 255) | words[second / 4] >> second % 4 * 8 << 16;
#endif
}

RP_MATHS void rp_png_put_byte(unsigned *words, unsigned index, unsigned pair, unsigned half) {
    unsigned *word = words + index / 4, place = index % 4;
#ifdef __CUDACC__
    *word = __byte_perm(*word, pair, 0x3210 + ((4 + 2 * half - place) << 4 * place));
#else
    *word = (*word & ~(255u << 8 * place)) | (pair >> 16 * half & 255) << 8 * place;
#endif
}

RP_MATHS unsigned rp_png_select(unsigned mask, unsigned where_set, unsigned elsewhere) {
    return (where_set & mask) | (elsewhere & ~mask);
}

/* Paeth's choice is the corner if that lies in the middle third between the other two. Otherwise it is the
 * one that is further from the corner. */
RP_MATHS unsigned rp_png_paeth(unsigned left, unsigned above, unsigned corner) {
    const unsigned tops = 0x80008000; /* a half keeps its top bit unless a sum is negative */
    const unsigned high = rp_png_select(rp_png_spread_tops(tops + left - above), left, above);
    const unsigned low = left ^ above ^ high, base = tops + left + above - 3 * corner;
    const unsigned unless_high = rp_png_select(rp_png_spread_tops(base + high - 0x10001), corner, low);
    return rp_png_select(rp_png_spread_tops(base + low), high, unless_high);
}

/* Samples take 16 bits each, whatever their bytes. With zeros for the neighbours that they do not use, None,
 * Sub and Up are Paeth too. */
RP_MATHS void rp_png_unfilter_run(rp_png_filtering *row, unsigned *words, const unsigned *above,
                                  unsigned channels, unsigned sample_bytes) {
    const unsigned of_left = row->filter == RP_PNG_NONE || row->filter == RP_PNG_UP ? 0 : RP_PNG_PAIR;
    const unsigned of_above = row->filter >= RP_PNG_UP ? RP_PNG_PAIR : 0;
    const unsigned of_average = row->filter == RP_PNG_AVERAGE ? ~0u : 0, bytes = channels * sample_bytes;
    RP_UNROLL
    for (unsigned x = 0; x < RP_RUN; x++) {
        RP_UNROLL
        for (unsigned pair = 0; 2 * pair < bytes; pair++) {
            const unsigned first = 2 * channels * x + 4 * pair / sample_bytes;
            const unsigned second = first + (2 * pair + 1 < bytes ? 2 / sample_bytes : 0);
            const unsigned left = row->left[pair], over = rp_png_take_pair(above, first, second) & of_above;
            const unsigned predicted =
                rp_png_select(of_average, (left + over) >> 1, rp_png_paeth(left, over, row->corner[pair]));
            const unsigned made = (rp_png_take_pair(words, first, second) & RP_PNG_PAIR) + predicted;
            rp_png_put_byte(words, first, made, 0);
            if (second != first)
                rp_png_put_byte(words, second, made, 1);
            row->left[pair] = made & of_left;
            row->corner[pair] = over & of_left;
        }
    }
}

#endif
