/* A block decodes one *segment* of TIFF's LZW: the codes between two clear codes. A code's width depends only
 * on its index in the segment, so all are read at once. No table is built, as entry 258 + i is the string of
 * the segment's code i, followed by the first byte of code i + 1. */
#ifndef RP_KERNELS_TIFF_LZW_SEGMENT_H
#define RP_KERNELS_TIFF_LZW_SEGMENT_H

#include "kernels/engine/codec_kernel.h"

enum {
    RP_LZW_CLEAR = 256,
    RP_LZW_FIRST_ENTRY = 258,
    RP_LZW_FIRST_WIDTH = 9,
    RP_LZW_MOST_CODES = 4096, /* a few more than fill the table */
    /* The indices of the first codes with so many bits. */
    RP_LZW_10_BITS = 512 - RP_LZW_FIRST_ENTRY,
    RP_LZW_11_BITS = 1024 - RP_LZW_FIRST_ENTRY,
    RP_LZW_12_BITS = 2048 - RP_LZW_FIRST_ENTRY,
    /* The bits that narrower codes have saved by then. */
    RP_LZW_SAVED_10 = RP_LZW_10_BITS,
    RP_LZW_SAVED_11 = RP_LZW_SAVED_10 + RP_LZW_11_BITS,
    RP_LZW_SAVED_12 = RP_LZW_SAVED_11 + RP_LZW_12_BITS,
};

typedef struct rp_lzw_input {
    const unsigned char *bytes;
    unsigned bits;
} rp_lzw_input;

typedef struct rp_lzw_segment {
    unsigned count; /* of its codes that stand for strings */
    unsigned next;  /* the bit after its clear code; 0 if it ends in any other way */
} rp_lzw_segment;

/* In shared memory, for each code. */
typedef struct rp_lzw_strings {
    unsigned ends[RP_LZW_MOST_CODES]; /* in the segment's output */
    unsigned short codes[RP_LZW_MOST_CODES];
    unsigned char first_bytes[RP_LZW_MOST_CODES];
} rp_lzw_strings;

RP_MATHS unsigned rp_lzw_width(unsigned index) {
    return rp_least(rp_highest_bit(index + RP_LZW_FIRST_ENTRY) + 1, 12);
}

RP_MATHS unsigned rp_lzw_bits_before(unsigned index) {
    unsigned width = rp_lzw_width(index);
    /* The sum of 2^w - 258 over the widths w from 9 to the one before this. */
    return index * width - ((1u << width) - 512 - (width - RP_LZW_FIRST_WIDTH) * RP_LZW_FIRST_ENTRY);
}

RP_MATHS unsigned rp_lzw_codes_within(unsigned bits) {
    return rp_least(rp_least(bits / 9, (bits + RP_LZW_SAVED_10) / 10),
                    rp_least((bits + RP_LZW_SAVED_11) / 11, (bits + RP_LZW_SAVED_12) / 12));
}

/* Of the segment that begins at bit `start`. */
RP_MATHS unsigned rp_lzw_code(rp_lzw_input input, unsigned start, unsigned index) {
    unsigned bit = start + rp_lzw_bits_before(index);
    const unsigned char *at = input.bytes + bit / 8;
    return ((unsigned)at[0] << 24 | at[1] << 16 | at[2] << 8) << bit % 8 >> (32 - rp_lzw_width(index));
}

/* Reads up to the first code that is no string, or names an entry that is yet to come. */
RP_MATHS rp_lzw_segment rp_lzw_read(rp_lzw_input input, unsigned start, unsigned short *codes) {
    unsigned most = rp_least(rp_lzw_codes_within(input.bits - start), RP_LZW_MOST_CODES), unused = 0;
    RP_BLOCK_FOR(i, most) {
        unsigned code = codes[i] = rp_lzw_code(input, start, i);
        if (code >= RP_LZW_CLEAR && code - RP_LZW_FIRST_ENTRY >= i)
            unused = rp_most(unused, most - i);
    }
    rp_lzw_segment segment = {most - rp_block_max(unused), 0};
    if (segment.count < most && codes[segment.count] == RP_LZW_CLEAR)
        segment.next = start + rp_lzw_bits_before(segment.count + 1);
    rp_block_sync();
    return segment;
}

/* Finds each string's first byte and end. Returns the size of them all. */
RP_MATHS unsigned rp_lzw_measure_strings(rp_lzw_strings *strings, unsigned count) {
    RP_BLOCK_FOR(i, count) {
        unsigned code = strings->codes[i], length = 1;
        for (; code >= RP_LZW_FIRST_ENTRY; length++)
            code = strings->codes[code - RP_LZW_FIRST_ENTRY];
        strings->first_bytes[i] = code;
        strings->ends[i] = length;
    }
    rp_block_sync();
    unsigned each = (count / RP_THREADS + 1) | 1; /* odd, to spread over the banks of shared memory */
    unsigned first = RP_THREAD * each, end = rp_least(first + each, count), sum = 0;
    for (unsigned i = first; i < end; i++)
        sum += strings->ends[i];
    sum = (unsigned)rp_block_prefix_sum(sum);
    for (unsigned i = first; i < end; i++)
        strings->ends[i] = sum += strings->ends[i];
    rp_block_sync();
    return count ? strings->ends[count - 1] : 0;
}

/* Returns the last byte of an entry's string, and leaves the code of the rest. */
RP_MATHS unsigned rp_lzw_take_last(const rp_lzw_strings *strings, unsigned *code) {
    unsigned index = *code - RP_LZW_FIRST_ENTRY;
    *code = strings->codes[index];
    return strings->first_bytes[index + 1];
}

/* Each string is written from its end. What lies beyond `room` is left out. The bytes of long strings would
 * reach memory one by one, so they go in words. */
RP_MATHS void rp_lzw_write_strings(const rp_lzw_strings *strings, unsigned count, unsigned char *to,
                                   unsigned room) {
    RP_BLOCK_FOR(i, count) {
        unsigned code = strings->codes[i], start = i ? strings->ends[i - 1] : 0, end = strings->ends[i];
        if (start >= room)
            continue;
        for (; end > room; end--)
            rp_lzw_take_last(strings, &code);
        if (end - start > 2 * sizeof(rp_u64)) {
            while ((rp_u64)(to + end) % sizeof(rp_u64))
                to[--end] = rp_lzw_take_last(strings, &code);
            while (end - start > sizeof(rp_u64)) {
                rp_u64 word = 0;
                RP_UNROLL
                for (unsigned byte = 0; byte < sizeof word; byte++)
                    word = word << 8 | rp_lzw_take_last(strings, &code);
                end -= sizeof word;
                *(rp_u64 *)(to + end) = word;
            }
        }
        while (code >= RP_LZW_FIRST_ENTRY)
            to[--end] = rp_lzw_take_last(strings, &code);
        to[start] = code;
    }
}

#endif
