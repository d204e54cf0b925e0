/* What the host tells the JPEG encoder, and how its work memory is laid out. */
#ifndef RP_KERNELS_CODECS_JPEG_ENCODE_FRAME_H
#define RP_KERNELS_CODECS_JPEG_ENCODE_FRAME_H

#include "kernels/engine/codec_kernel.h"

/* JPEG's 8x8 blocks are *squares* here. A block of threads codes a *chunk* of MCUs, with a thread for each
 * square. It also transforms the MCU before them, from which the first DC values are predicted. */
enum { RP_JPEG_CHUNK_SQUARES = 96, RP_JPEG_LENGTH_BITS = 5 };

typedef struct rp_jpeg_divisor {
    unsigned half, reciprocal; /* of 8 steps, as the transform's results are 8 times too large; by 2^32 */
} rp_jpeg_divisor;

/* A symbol's entry holds its code, then zeros for the value's bits, and then the length of both. */
typedef struct rp_jpeg_coding {
    rp_jpeg_divisor divisors[64]; /* in zigzag order */
    unsigned dc[16], ac[256];
} rp_jpeg_coding;

typedef struct rp_jpeg_encoding {
    rp_jpeg_coding codings[2]; /* of luma and chroma */
    unsigned width, height;
    unsigned mcu_squares; /* 1 for grey, 3 for 4:4:4 and 6 for 4:2:0 */
    unsigned mcus_across, mcu_count, chunk_count;
    unsigned capacity; /* in bytes, of the chunks' bits and also of the result */
    /* Offsets in the work memory, which starts with the number of words that chunks have taken. */
    unsigned places, bit_starts, byte_starts, words, result;
} rp_jpeg_encoding;

typedef struct rp_jpeg_chunks {
    unsigned *taken;
    unsigned *places; /* of each chunk's bits, among the words */
    /* Of each chunk in the scan, before and after stuffing, and of the end. At first these are lengths. */
    unsigned *bit_starts, *byte_starts;
    unsigned *words; /* the highest bit first; ones fill a chunk's last word */
} rp_jpeg_chunks;

RP_MATHS rp_jpeg_chunks rp_jpeg_chunks_of(const rp_codec_job *job) {
    const rp_jpeg_encoding *frame = (const rp_jpeg_encoding *)job->packet;
    rp_jpeg_chunks chunks = {(unsigned *)job->work, (unsigned *)(job->work + frame->places),
                             (unsigned *)(job->work + frame->bit_starts),
                             (unsigned *)(job->work + frame->byte_starts),
                             (unsigned *)(job->work + frame->words)};
    return chunks;
}

/* The 32 bits that follow the first `skipped` of `high`, which is below 32. */
RP_MATHS unsigned rp_jpeg_bits_after(unsigned high, unsigned low, unsigned skipped) {
    return (unsigned)(((rp_u64)high << 32 | low) << skipped >> 32);
}

#endif
