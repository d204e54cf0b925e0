/* One thread turns a square's samples into its Huffman codes, in place. */
#ifndef RP_KERNELS_CODECS_JPEG_ENCODE_SQUARE_H
#define RP_KERNELS_CODECS_JPEG_ENCODE_SQUARE_H

#include "kernels/codecs/jpeg/encode_samples.h"
#include "kernels/codecs/jpeg/zigzag.h"

/* Loeffler, Ligtenberg and Moschytz's DCT of eight values, with libjpeg's 13-bit factors and its rounding.
 * The pass along the rows keeps two more bits, which the pass down the columns drops. */
RP_MATHS void rp_jpeg_forward_dct(int *square, int first, bool is_row) {
    int step = is_row ? 1 : 8, shift = is_row ? 11 : 15, half = 1 << (shift - 1), sum[4], gap[4], out[8];
    RP_UNROLL
    for (int i = 0; i < 4; i++) {
        sum[i] = square[first + i * step] + square[first + (7 - i) * step];
        gap[i] = square[first + i * step] - square[first + (7 - i) * step];
    }
    int outer = sum[0] + sum[3], inner = sum[1] + sum[2], wide = sum[0] - sum[3], narrow = sum[1] - sum[2];
    out[0] = is_row ? (outer + inner) * 4 : (outer + inner + 2) >> 2;
    out[4] = is_row ? (outer - inner) * 4 : (outer - inner + 2) >> 2;
    out[2] = (wide * 10703 + narrow * 4433 + half) >> shift;
    out[6] = (wide * 4433 - narrow * 10704 + half) >> shift;
    out[1] = (gap[0] * 11363 + gap[1] * 9633 + gap[2] * 6437 + gap[3] * 2260 + half) >> shift;
    out[3] = (gap[0] * 9633 - gap[1] * 2259 - gap[2] * 11362 - gap[3] * 6436 + half) >> shift;
    out[5] = (gap[0] * 6437 - gap[1] * 11362 + gap[2] * 2261 + gap[3] * 9633 + half) >> shift;
    out[7] = (gap[0] * 2260 - gap[1] * 6436 + gap[2] * 9633 - gap[3] * 11363 + half) >> shift;
    RP_UNROLL
    for (int i = 0; i < 8; i++)
        square[first + i * step] = out[i];
}

RP_MATHS unsigned rp_jpeg_magnitude(int value) {
    return value < 0 ? -value : value;
}

RP_MATHS unsigned rp_jpeg_quantise(int coefficient, rp_jpeg_divisor divisor) {
    return (unsigned)((rp_u64)(rp_jpeg_magnitude(coefficient) + divisor.half) * divisor.reciprocal >> 32);
}

/* Lists the AC coefficients that will not be 0 from word 1 on, as 64 * coefficient + zigzag index. Returns
 * how many there are. */
RP_MATHS unsigned rp_jpeg_list_coefficients(rp_jpeg_square *square, const rp_jpeg_coding *coding, int *dc) {
    static const unsigned char zigzag[64] = RP_JPEG_ZIGZAG;
    int values[64];
    RP_UNROLL
    for (int i = 0; i < 64; i++)
        values[i] = (int)square->words[i];
    RP_UNROLL
    for (int y = 0; y < 8; y++)
        rp_jpeg_forward_dct(values, 8 * y, true);
    RP_UNROLL
    for (int x = 0; x < 8; x++)
        rp_jpeg_forward_dct(values, x, false);

    int mean = values[0] - 128 * 64; /* centring the samples changes no other coefficient */
    int magnitude = (int)rp_jpeg_quantise(mean, coding->divisors[0]);
    *dc = mean < 0 ? -magnitude : magnitude;
    unsigned *list = square->words + 1, *end = list;
    RP_UNROLL
    for (int i = 1; i < 64; i++)
        if (rp_jpeg_magnitude(values[zigzag[i]]) >= coding->divisors[i].half)
            *end++ = values[zigzag[i]] * 64 + i;
    return (unsigned)(end - list);
}

RP_MATHS unsigned rp_jpeg_entry_length(unsigned entry) {
    return entry % (1 << RP_JPEG_LENGTH_BITS);
}

/* A negative value is stored as its magnitude's complement. */
RP_MATHS unsigned rp_jpeg_entry_bits(unsigned entry, unsigned magnitude, unsigned size, bool is_negative) {
    return entry >> RP_JPEG_LENGTH_BITS | (is_negative ? magnitude ^ ((1u << size) - 1) : magnitude);
}

typedef struct rp_jpeg_bit_writer {
    unsigned *next;
    unsigned held, count; /* the lowest `count` bits are not yet stored */
} rp_jpeg_bit_writer;

RP_MATHS void rp_jpeg_put_bits(rp_jpeg_bit_writer *writer, unsigned bits, unsigned length) {
    rp_u64 all = (rp_u64)writer->held << length | bits;
    writer->held = (unsigned)all;
    writer->count += length;
    if (writer->count >= 32) {
        writer->count -= 32;
        *writer->next++ = (unsigned)(all >> writer->count % 32);
    }
}

RP_MATHS void rp_jpeg_put_symbol(rp_jpeg_bit_writer *writer, unsigned entry) {
    rp_jpeg_put_bits(writer, entry >> RP_JPEG_LENGTH_BITS, rp_jpeg_entry_length(entry));
}

/* Replaces the list by its codes, which never overtake it, and zeros after them. Returns their length. */
RP_MATHS unsigned rp_jpeg_code_list(rp_jpeg_square *square, unsigned count, const rp_jpeg_coding *coding) {
    enum { END_OF_BLOCK = 0, SIXTEEN_ZEROS = 0xf0 };
    unsigned *list = square->words + 1, previous = 0;
    rp_jpeg_bit_writer writer = {list, 0, 0};
    for (unsigned i = 0; i < count; i++) {
        int item = (int)list[i];
        unsigned index = item & 63, zeros = index - previous - 1;
        unsigned magnitude = rp_jpeg_quantise(item >> 6, coding->divisors[index]);
        unsigned size = rp_highest_bit(magnitude) + 1;
        for (; zeros >= 16; zeros -= 16)
            rp_jpeg_put_symbol(&writer, coding->ac[SIXTEEN_ZEROS]);
        unsigned entry = coding->ac[16 * zeros + size];
        rp_jpeg_put_bits(&writer, rp_jpeg_entry_bits(entry, magnitude, size, item < 0),
                         rp_jpeg_entry_length(entry));
        previous = index;
    }
    if (previous < 63)
        rp_jpeg_put_symbol(&writer, coding->ac[END_OF_BLOCK]);
    writer.next[0] = writer.held << 1 << (31 - writer.count);
    writer.next[1] = 0;
    return 32 * (unsigned)(writer.next - list) + writer.count;
}

/* Puts the code at the end of word 0, just before the others. Returns its length. */
RP_MATHS unsigned rp_jpeg_code_difference(rp_jpeg_square *square, int difference,
                                          const rp_jpeg_coding *coding) {
    unsigned magnitude = rp_jpeg_magnitude(difference), size = rp_highest_bit(2 * magnitude + 1);
    square->words[0] = rp_jpeg_entry_bits(coding->dc[size], magnitude, size, difference < 0);
    return rp_jpeg_entry_length(coding->dc[size]);
}

#endif
