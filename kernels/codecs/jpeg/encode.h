/* Encodes a JPEG's scan, with libjpeg's bytes. The first kernel codes chunks of MCUs apart from each other.
 * The others find where each begins, count the bytes 0xff that then arise, and write each with a zero after
 * it. */
#ifndef RP_KERNELS_CODECS_JPEG_ENCODE_H
#define RP_KERNELS_CODECS_JPEG_ENCODE_H

#include "kernels/codecs/jpeg/encode_chunk.h"
#include "kernels/codecs/jpeg/sums.h"

#define RP_JPEG_ENCODER_KERNELS(KERNEL)                                                                      \
    KERNEL(jpeg_code_chunks, RP_JPEG_CHUNK_SQUARES)                                                          \
    KERNEL(jpeg_sum_bits, 1024)                                                                              \
    KERNEL(jpeg_count_stuffing, 128) KERNEL(jpeg_sum_bytes, 1024) KERNEL(jpeg_stuff, 128)

RP_MATHS bool rp_jpeg_has_overflowed(const rp_codec_job *job) {
    return *rp_jpeg_chunks_of(job).taken > ((const rp_jpeg_encoding *)job->packet)->capacity / 4;
}

/* Turns lengths into starts, and puts the end after them. */
RP_MATHS void rp_jpeg_sum_lengths(const rp_codec_job *job, unsigned *lengths) {
    rp_jpeg_sum_before(lengths, 1, ((const rp_jpeg_encoding *)job->packet)->chunk_count + 1, lengths);
}

RP_MATHS void rp_jpeg_sum_bits(const rp_codec_job *job, unsigned block) {
    (void)block;
    rp_jpeg_sum_lengths(job, rp_jpeg_chunks_of(job).bit_starts);
}

/* The scan's bytes that begin in one chunk. */
typedef struct rp_jpeg_chunk_bytes {
    const unsigned *words;
    unsigned bits, skipped; /* of the chunk, and of those before its first byte */
    unsigned following;     /* the bits after the chunk */
    unsigned count;
} rp_jpeg_chunk_bytes;

RP_MATHS rp_jpeg_chunk_bytes rp_jpeg_bytes_of_chunk(const rp_codec_job *job, unsigned chunk) {
    rp_jpeg_chunks chunks = rp_jpeg_chunks_of(job);
    unsigned start = chunks.bit_starts[chunk], end = chunks.bit_starts[chunk + 1];
    bool is_last = chunk + 1 == ((const rp_jpeg_encoding *)job->packet)->chunk_count;
    rp_jpeg_chunk_bytes bytes = {chunks.words + chunks.places[chunk], end - start, -start % 8,
                                 is_last ? ~0u : chunks.words[chunks.places[chunk + 1]],
                                 (end + 7) / 8 - (start + 7) / 8};
    return bytes;
}

/* Four of them, the first highest. Those past the last are zeros. */
RP_MATHS unsigned rp_jpeg_four_bytes(const rp_jpeg_chunk_bytes *bytes, unsigned word) {
    if (4 * word >= bytes->count)
        return 0;
    unsigned next = 32 * word + 32 < bytes->bits ? bytes->words[word + 1] : ~0u;
    unsigned four = rp_jpeg_bits_after(bytes->words[word], next, bytes->skipped);
    unsigned bits_left = bytes->bits - bytes->skipped - 32 * word, bytes_left = bytes->count - 4 * word;
    if (bits_left < 32)
        four &= ~(~bytes->following >> bits_left);
    return bytes_left < 4 ? four & ~(~0u >> 8 * bytes_left) : four;
}

RP_MATHS unsigned rp_jpeg_count_full_bytes(unsigned four) {
    return rp_count_bits(((four & 0x7f7f7f7fu) + 0x01010101u) & four & 0x80808080u);
}

RP_MATHS void rp_jpeg_count_stuffing(const rp_codec_job *job, unsigned block) {
    if (rp_jpeg_has_overflowed(job))
        return;
    rp_jpeg_chunk_bytes bytes = rp_jpeg_bytes_of_chunk(job, block);
    unsigned full = 0;
    RP_BLOCK_FOR(i, (bytes.count + 3) / 4) {
        full += rp_jpeg_count_full_bytes(rp_jpeg_four_bytes(&bytes, i));
    }
    full = (unsigned)rp_block_sum(full);
    if (RP_THREAD == 0)
        rp_jpeg_chunks_of(job).byte_starts[block] = bytes.count + full;
}

RP_MATHS void rp_jpeg_sum_bytes(const rp_codec_job *job, unsigned block) {
    (void)block;
    if (!rp_jpeg_has_overflowed(job))
        rp_jpeg_sum_lengths(job, rp_jpeg_chunks_of(job).byte_starts);
}

RP_MATHS void rp_jpeg_stuff(const rp_codec_job *job, unsigned block) {
    const rp_jpeg_encoding *frame = (const rp_jpeg_encoding *)job->packet;
    const unsigned *starts = rp_jpeg_chunks_of(job).byte_starts;
    bool fits = !rp_jpeg_has_overflowed(job) && starts[frame->chunk_count] <= frame->capacity;
    if (block == 0 && RP_THREAD == 0) {
        rp_verdict verdict = {!fits, fits ? starts[frame->chunk_count] : 0};
        *job->verdict = verdict;
    }
    if (!fits)
        return;
    rp_jpeg_chunk_bytes bytes = rp_jpeg_bytes_of_chunk(job, block);
    unsigned each = bytes.count / 4 / RP_THREADS + 1, first = RP_THREAD * each, full = 0;
    for (unsigned i = first; i < first + each; i++)
        full += rp_jpeg_count_full_bytes(rp_jpeg_four_bytes(&bytes, i));
    unsigned char *result = job->work + frame->result;
    unsigned at = starts[block] + 4 * first + (unsigned)rp_block_prefix_sum(full);
    for (unsigned i = first; i < first + each; i++) {
        unsigned four = rp_jpeg_four_bytes(&bytes, i);
        for (unsigned byte = 4 * i; byte < rp_least(4 * i + 4, bytes.count); byte++, four <<= 8) {
            result[at++] = four >> 24;
            if (four >> 24 == 0xff)
                result[at++] = 0;
        }
    }
}

#endif
