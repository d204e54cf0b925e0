/* Reads JPEG's Huffman codes. */
#ifndef RP_KERNELS_CODECS_JPEG_DECODE_HUFFMAN_H
#define RP_KERNELS_CODECS_JPEG_DECODE_HUFFMAN_H

#include "kernels/engine/codec_kernel.h"

enum {
    /* A table is looked up by the first 10 of the next 16 bits. Long codes are the highest, so the top 512
     * values have an entry each. */
    RP_JPEG_COARSE_SHIFT = 6,
    RP_JPEG_FINE_START = 0x10000 - 512,
    RP_JPEG_COARSE_ENTRIES = RP_JPEG_FINE_START >> RP_JPEG_COARSE_SHIFT,
    RP_JPEG_ENTRIES = RP_JPEG_COARSE_ENTRIES + 512,
    /* How far a symbol moves on among the coefficients. */
    RP_JPEG_END_STEP = 64,
    RP_JPEG_BAD_STEP = 127,
};

/* A symbol holds its bits in all, those of its value, and its step. */
#define RP_JPEG_SYMBOL(bits, value_bits, step) ((bits) | (value_bits) << 5 | (step) << 9)
#define RP_JPEG_BITS(symbol) ((symbol)&31)
#define RP_JPEG_VALUE_BITS(symbol) ((symbol) >> 5 & 15)
#define RP_JPEG_STEP(symbol) ((symbol) >> 9)

typedef struct __attribute__((aligned(16))) rp_jpeg_table {
    unsigned short entries[RP_JPEG_ENTRIES]; /* symbols; 0 where it takes a search */
    unsigned short symbols[256];             /* in the order of their codes */
    /* For each length less 1: the 16 bits at which its codes end, and a code less its symbol's index. */
    unsigned short limits[16], bases[16];
} rp_jpeg_table;

typedef struct rp_jpeg_bits {
    const unsigned *words;
    unsigned position;
    unsigned high, low; /* the word that holds the position, and the next */
    unsigned ahead;     /* the one after those, as it is stored */
} rp_jpeg_bits;

#ifdef __CUDACC__
#define rp_jpeg_load_word __ldg
#define rp_jpeg_swap(word) __byte_perm(word, 0, 0x0123)
#define rp_jpeg_peek(bits) __funnelshift_l((bits)->low, (bits)->high, (bits)->position)
#else
#define rp_jpeg_load_word(word) (*(word))
#define rp_jpeg_swap __builtin_bswap32
#define rp_jpeg_peek(bits)                                                                                   \
    ((unsigned)(((rp_u64)(bits)->high << 32 | (bits)->low) << (bits)->position % 32 >> 32))
#endif

RP_MATHS rp_jpeg_bits rp_jpeg_bits_at(const rp_codec_job *job, unsigned position) {
    const unsigned *words = (const unsigned *)job->packet, *first = words + position / 32;
    rp_jpeg_bits bits = {words, position, rp_jpeg_swap(rp_jpeg_load_word(first)),
                         rp_jpeg_swap(rp_jpeg_load_word(first + 1)), rp_jpeg_load_word(first + 2)};
    return bits;
}

RP_MATHS void rp_jpeg_skip(rp_jpeg_bits *bits, unsigned count) {
    unsigned before = bits->position;
    bits->position += count;
    if ((before ^ bits->position) & 32) {
        bits->high = bits->low;
        bits->low = rp_jpeg_swap(bits->ahead);
        bits->ahead = rp_jpeg_load_word(bits->words + bits->position / 32 + 2);
    }
}

RP_MATHS unsigned rp_jpeg_search(const rp_jpeg_table *table, unsigned code) {
    if (code >= table->limits[15])
        return RP_JPEG_SYMBOL(1, 0, RP_JPEG_BAD_STEP);
    unsigned length = 16 - RP_JPEG_COARSE_SHIFT;
    while (code >= table->limits[length])
        length++;
    return table->symbols[(code >> (15 - length)) - table->bases[length]];
}

/* The symbol with which the 32 bits of `window` start. */
RP_MATHS unsigned rp_jpeg_look_up(const rp_jpeg_table *table, unsigned window) {
    int coarse = (int)(window >> (16 + RP_JPEG_COARSE_SHIFT));
    int fine = (int)(window >> 16) - (RP_JPEG_FINE_START - RP_JPEG_COARSE_ENTRIES);
    unsigned symbol = table->entries[fine > coarse ? fine : coarse];
    return symbol ? symbol : rp_jpeg_search(table, window >> 16);
}

/* The number that follows the symbol's code. */
RP_MATHS int rp_jpeg_value(unsigned symbol, unsigned window) {
    unsigned mask = (1u << RP_JPEG_VALUE_BITS(symbol)) - 1,
             value = window >> (32 - RP_JPEG_BITS(symbol)) & mask;
    return (int)(value > mask / 2 ? value : value - mask);
}

#endif
