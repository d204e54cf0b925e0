/* Deflates a frame as PNG's image data. The result is whole IDAT chunks. */
#ifndef RP_KERNELS_PNG_ENCODE_H
#define RP_KERNELS_PNG_ENCODE_H

#include "kernels/codecs/deflate/encode.h"

#define RP_PNG_OUT_KERNELS(KERNEL) RP_DEFLATE_KERNELS(KERNEL, deflate_runs) KERNEL(png_chunks, RP_CRC_LANES)

enum {
    RP_IDAT_SHIFT = 14, /* from chunks to their data's words */
    RP_IDAT_BYTES = 4 << RP_IDAT_SHIFT,
    RP_IDAT_NAME = 0x54414449,
    RP_CRC_LANES = 256,
};

/* Polynomials modulo CRC-32's, with x^0 in the top bit. */
RP_MATHS unsigned rp_crc_times_x(unsigned a) {
    return a >> 1 ^ (a & 1 ? 0xedb88320u : 0);
}

RP_MATHS unsigned rp_crc_product(unsigned a, unsigned b) {
    unsigned product = 0;
    for (; b; b <<= 1, a = rp_crc_times_x(a))
        product ^= b >> 31 ? a : 0;
    return product;
}

/* The factor that takes a remainder past so many words. */
RP_MATHS unsigned rp_crc_past(unsigned words) {
    unsigned factor = 1u << 31;
    for (unsigned square = rp_crc_times_x(1); words; words /= 2, square = rp_crc_product(square, square))
        if (words % 2)
            factor = rp_crc_product(factor, square);
    return factor;
}

/* Of the chunk's name and its data's whole words, for thread 0. Each lane takes every 256th word. */
RP_MATHS unsigned rp_remainder_of_chunk(const unsigned *data, int words) {
    RP_SHARED unsigned steps[4][256], remainders[RP_CRC_LANES];
    const unsigned past_lanes = rp_crc_past(RP_CRC_LANES);
    RP_BLOCK_FOR(i, 4 * 256) {
        steps[i / 256][i % 256] = rp_crc_product(past_lanes, i % 256 << i / 256 * 8);
    }
    rp_block_sync();
    RP_BLOCK_FOR(lane, RP_CRC_LANES) {
        unsigned own = lane == 0 ? ~(unsigned)RP_IDAT_NAME : 0;
        int i = lane == 0 ? RP_CRC_LANES - 1 : (int)lane - 1;
        for (; i < words; i += RP_CRC_LANES)
            own = steps[0][own & 255] ^ steps[1][own >> 8 & 255] ^ steps[2][own >> 16 & 255] ^
                  steps[3][own >> 24] ^ data[i];
        remainders[lane] = rp_crc_product(own, rp_crc_past(words + RP_CRC_LANES - i));
    }
    rp_block_sync();
    unsigned all = 0;
    for (unsigned lane = 0; RP_THREAD == 0 && lane < RP_CRC_LANES; lane++)
        all ^= remainders[lane];
    return all;
}

/* Puts a chunk's length, name and CRC around its data. */
RP_MATHS void rp_png_chunks(const rp_codec_job *job, unsigned block) {
    unsigned start = block * (RP_IDAT_BYTES + 12);
    if (start >= job->verdict->length)
        return;
    unsigned size = rp_least(RP_IDAT_BYTES, job->verdict->length - start - 12);
    unsigned *chunk = rp_result_of(job) + start / 4;
    unsigned char *data = (unsigned char *)(chunk + 2);
    unsigned crc = rp_remainder_of_chunk(chunk + 2, (int)size / 4);
    if (RP_THREAD != 0)
        return;
    for (unsigned i = size & ~3u; i < size; i++)
        crc = rp_crc_product(crc ^ data[i], 1u << (31 - 8));
    chunk[0] = rp_big_endian(size);
    chunk[1] = RP_IDAT_NAME;
    for (unsigned i = 0; i < 4; i++)
        data[size + i] = ~crc >> (24 - 8 * i);
}

#endif
