/* A block codes a chunk's squares, and joins their bits in the work memory. */
#ifndef RP_KERNELS_CODECS_JPEG_ENCODE_CHUNK_H
#define RP_KERNELS_CODECS_JPEG_ENCODE_CHUNK_H

#include "kernels/codecs/jpeg/encode_square.h"

/* For a square that only completes its MCU. It repeats the DC value before it, and has no others. */
enum { RP_JPEG_OUTSIDE = 0x7fff };

/* Of each square, in the scan's order. */
typedef struct rp_jpeg_coded {
    short dc;
    unsigned char square;  /* its place in the chunk */
    unsigned char skipped; /* the bits of its first word before its own */
    unsigned end;          /* of its bits, in the chunk; at first their length */
} rp_jpeg_coded;

/* In shared memory. */
typedef struct rp_jpeg_chunk {
    rp_jpeg_coding codings[2];
    rp_jpeg_square squares[RP_JPEG_CHUNK_SQUARES];
    rp_jpeg_coded coded[RP_JPEG_CHUNK_SQUARES];
    unsigned place;
} rp_jpeg_chunk;

RP_MATHS bool rp_jpeg_is_chroma(unsigned mcu_squares, unsigned slot) {
    return slot >= (mcu_squares == 6 ? 4 : 1);
}

RP_MATHS bool rp_jpeg_is_outside(const rp_jpeg_encoding *frame, unsigned mcu, unsigned slot) {
    return frame->mcu_squares == 6 && slot < 4 &&
           (mcu % frame->mcus_across * 16 + slot % 2 * 8 >= frame->width ||
            mcu / frame->mcus_across * 16 + slot / 2 * 8 >= frame->height);
}

RP_MATHS void rp_jpeg_code_squares(const rp_jpeg_encoding *frame, unsigned first, unsigned count,
                                   rp_jpeg_chunk *chunk) {
    unsigned mcus = RP_JPEG_CHUNK_SQUARES / frame->mcu_squares;
    RP_BLOCK_FOR(i, RP_JPEG_CHUNK_SQUARES) {
        unsigned own = i % mcus, slot = i / mcus, listed = 0;
        if (own >= count)
            continue;
        const rp_jpeg_coding *coding = &chunk->codings[rp_jpeg_is_chroma(frame->mcu_squares, slot)];
        int dc = first + own ? RP_JPEG_OUTSIDE : 0;
        if (first + own && !rp_jpeg_is_outside(frame, first + own - 1, slot))
            listed = rp_jpeg_list_coefficients(&chunk->squares[i], coding, &dc);
        rp_jpeg_coded coded = {(short)dc, (unsigned char)i, 0,
                               own ? rp_jpeg_code_list(&chunk->squares[i], listed, coding) : 0};
        chunk->coded[own * frame->mcu_squares + slot] = coded;
    }
}

/* Codes the DC value of the scan's square `i`, and returns the length of all its codes. */
RP_MATHS unsigned rp_jpeg_predict(rp_jpeg_chunk *chunk, unsigned mcu_squares, unsigned i) {
    rp_jpeg_coded *own = &chunk->coded[i];
    unsigned slot = i % mcu_squares, before = i - (mcu_squares < 6 || slot >= 4 ? mcu_squares : slot ? 1 : 3);
    while (chunk->coded[before].dc == RP_JPEG_OUTSIDE)
        before--;
    unsigned length = rp_jpeg_code_difference(
        &chunk->squares[own->square], own->dc == RP_JPEG_OUTSIDE ? 0 : own->dc - chunk->coded[before].dc,
        &chunk->codings[rp_jpeg_is_chroma(mcu_squares, slot)]);
    own->skipped = 32 - length;
    return own->end += length;
}

/* 32 of a square's bits from `bit` on, with zeros after its last. */
RP_MATHS unsigned rp_jpeg_coded_bits(const rp_jpeg_chunk *chunk, unsigned i, unsigned bit) {
    unsigned at = chunk->coded[i].skipped + bit;
    const unsigned *words = chunk->squares[chunk->coded[i].square].words + at / 32;
    return rp_jpeg_bits_after(words[0], words[1], at % 32);
}

/* Stores the words that begin among the bits of square `i`. */
RP_MATHS void rp_jpeg_store_words(const rp_jpeg_chunk *chunk, unsigned i, unsigned count, unsigned *words) {
    unsigned start = chunk->coded[i - 1].end, end = chunk->coded[i].end, bit = (start + 31) / 32 * 32;
    for (; bit + 32 <= end; bit += 32)
        words[bit / 32] = rp_jpeg_coded_bits(chunk, i, bit - start);
    if (bit >= end)
        return;
    unsigned word = rp_jpeg_coded_bits(chunk, i, bit - start);
    for (; ++i < count && end - bit < 32; end = chunk->coded[i].end)
        word |= rp_jpeg_coded_bits(chunk, i, 0) >> (end - bit);
    words[bit / 32] = end - bit < 32 ? word | ~0u >> (end - bit) : word;
}

RP_MATHS void rp_jpeg_code_chunks(const rp_codec_job *job, unsigned block) {
    RP_SHARED rp_jpeg_chunk chunk;
    const rp_jpeg_encoding *frame = (const rp_jpeg_encoding *)job->packet;
    unsigned mcu_squares = frame->mcu_squares, new_mcus = RP_JPEG_CHUNK_SQUARES / mcu_squares - 1;
    unsigned first = block * new_mcus, mcus = rp_least(new_mcus, frame->mcu_count - first) + 1;
    RP_BLOCK_FOR(i, sizeof chunk.codings / 4) {
        ((unsigned *)chunk.codings)[i] = ((const unsigned *)frame->codings)[i];
    }
    if (mcu_squares == 1) /* each with a constant */
        rp_jpeg_fill_squares(job, 1, first, mcus, chunk.squares);
    else if (mcu_squares == 3)
        rp_jpeg_fill_squares(job, 3, first, mcus, chunk.squares);
    else
        rp_jpeg_fill_squares(job, 6, first, mcus, chunk.squares);
    rp_block_sync();
    rp_jpeg_code_squares(frame, first, mcus, &chunk);
    rp_block_sync();

    unsigned count = mcus * mcu_squares, each = RP_JPEG_CHUNK_SQUARES / RP_THREADS, bits = 0;
    unsigned from = rp_most(RP_THREAD * each, mcu_squares), to = rp_least(RP_THREAD * each + each, count);
    for (unsigned i = from; i < to; i++)
        bits += rp_jpeg_predict(&chunk, mcu_squares, i);
    bits = (unsigned)rp_block_prefix_sum(bits);
    for (unsigned i = from; i < to; i++)
        chunk.coded[i].end = bits += chunk.coded[i].end;
    rp_jpeg_chunks chunks = rp_jpeg_chunks_of(job);
    if (RP_THREAD == RP_THREADS - 1) {
        chunks.places[block] = chunk.place = rp_atomic_add(chunks.taken, (bits + 31) / 32);
        chunks.bit_starts[block] = bits;
    }
    rp_block_sync();
    if (chunk.place + (chunk.coded[count - 1].end + 31) / 32 <= frame->capacity / 4)
        for (unsigned i = from; i < to; i++)
            rp_jpeg_store_words(&chunk, i, count, chunks.words + chunk.place);
}

#endif
