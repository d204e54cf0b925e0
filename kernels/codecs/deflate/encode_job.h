/* What the deflating kernels share. A frame's filtered rows form strips, and each strip becomes a zlib
 * stream. A block of threads takes a segment of a strip, and a thread a stretch of that. */
#ifndef RP_KERNELS_DEFLATE_ENCODE_JOB_H
#define RP_KERNELS_DEFLATE_ENCODE_JOB_H

#include "kernels/codecs/deflate/format.h"
#include "kernels/codecs/deflate/inflate_threads.h"

enum {
    RP_SEGMENT_BYTES = 32768,
    RP_STRETCH_BYTES = 32,
    RP_SHORTEST_MATCH = 4, /* so at most one begins in a word */
    RP_LONGEST_MATCH = 258,

    /* Both alphabets lie in one table. */
    RP_FIRST_LENGTH = RP_BLOCK_END_SYMBOL + 1,
    RP_FIRST_DISTANCE = RP_LITERAL_SYMBOLS,
    RP_SYMBOL_COUNT = RP_LITERAL_SYMBOLS + RP_DISTANCE_SYMBOLS,
};

/* The packet. The work memory begins with an rp_strip_sums for each strip. */
typedef struct rp_deflate_task {
    unsigned pixel_bytes, sample_bytes;
    unsigned is_png;    /* else the rows are differenced as in TIFF */
    unsigned row_bytes; /* once filtered */
    unsigned strip_rows, strip_bytes, strip_pitch, strip_segments;
    unsigned strip_count, last_strip_bytes, segment_count;
    /* The streams follow one another, from `first_word` of the result on. After every 2^chunk_shift words,
     * three are left free, and `tail_bytes` after the last. */
    unsigned first_word, chunk_shift, tail_bytes;
    unsigned most_bytes; /* of all streams */
    /* Places in the work memory. The result replaces the filtered bytes. */
    rp_u64 segments, marks, tokens, filtered;
} rp_deflate_task;

typedef struct rp_strip_sums {
    rp_u64 bytes, weighted_bytes; /* for Adler-32 */
    rp_u64 bits;
} rp_strip_sums;

typedef struct rp_segment_record {
    unsigned short counts[RP_SYMBOL_COUNT];
    unsigned estimated_bits;
    unsigned is_unlike; /* the one before */
    unsigned leader;    /* the segment that begins its deflate block */
    unsigned ends_block;
    unsigned bits; /* with the block's header and end, if it has them */
    rp_u64 first_bit;
    /* Only of a leader. */
    unsigned codes[RP_SYMBOL_COUNT]; /* the length in the high half */
    unsigned header[RP_HEADER_WORDS], header_bits;
} rp_segment_record;

/* A bit for each byte of a stretch. Among the tokens, a literal keeps its place, and a match's first three
 * bytes hold its length less 3 and its distance less 1. */
typedef struct rp_token_marks {
    unsigned literals, matches;
} rp_token_marks;

typedef struct rp_segment_view {
    const rp_deflate_task *task;
    rp_segment_record *record;
    rp_strip_sums *sums;
    unsigned strip, number; /* the latter within the strip */
    unsigned start, end, strip_bytes;
    /* From the strip's start. */
    unsigned char *filtered, *tokens;
    rp_token_marks *marks;
} rp_segment_view;

RP_MATHS rp_segment_view rp_view_segment(const rp_codec_job *job, unsigned index) {
    const rp_deflate_task *task = (const rp_deflate_task *)job->packet;
    rp_segment_view at;
    at.task = task;
    at.record = (rp_segment_record *)(job->work + task->segments) + index;
    at.strip = index / task->strip_segments;
    at.number = index - at.strip * task->strip_segments;
    at.sums = (rp_strip_sums *)job->work + at.strip;
    at.strip_bytes = at.strip + 1 < task->strip_count ? task->strip_bytes : task->last_strip_bytes;
    at.start = at.number * RP_SEGMENT_BYTES;
    at.end = rp_least(at.start + RP_SEGMENT_BYTES, at.strip_bytes);
    unsigned offset = at.strip * task->strip_pitch;
    at.filtered = job->work + task->filtered + offset;
    at.tokens = job->work + task->tokens + offset;
    at.marks = (rp_token_marks *)(job->work + task->marks) + offset / RP_STRETCH_BYTES;
    return at;
}

RP_MATHS unsigned *rp_result_of(const rp_codec_job *job) {
    return (unsigned *)(job->work + ((const rp_deflate_task *)job->packet)->filtered);
}

/* Where a word of the streams lies in the result. */
RP_MATHS unsigned rp_place_of_word(const rp_deflate_task *task, unsigned word) {
    return task->first_word + word + 3 * (word >> task->chunk_shift);
}

RP_MATHS unsigned rp_big_endian(unsigned word) {
    return word << 24 | (word & 0xff00) << 8 | (word >> 8 & 0xff00) | word >> 24;
}

/* A length or a distance, as it is coded. */
typedef struct rp_coded_number {
    unsigned symbol, extra, extra_bits;
} rp_coded_number;

/* Each power of two is divided among 2^precision symbols. */
RP_MATHS rp_coded_number rp_code_number(unsigned value, unsigned precision, unsigned first_symbol) {
    unsigned bits = rp_highest_bit(value >> precision | 1);
    rp_coded_number coded = {first_symbol + (bits << precision) + (value >> bits), value & ((1u << bits) - 1),
                             bits};
    return coded;
}

RP_MATHS rp_coded_number rp_code_length(unsigned length) {
    rp_coded_number longest = {RP_FIRST_DISTANCE - 1, 0, 0};
    return length == RP_LONGEST_MATCH ? longest : rp_code_number(length - 3, 2, RP_FIRST_LENGTH);
}

RP_MATHS rp_coded_number rp_code_distance(unsigned distance) {
    return rp_code_number(distance - 1, 1, RP_FIRST_DISTANCE);
}

RP_MATHS unsigned rp_extra_bits_of(unsigned symbol) {
    if (symbol >= RP_FIRST_DISTANCE)
        return rp_most((symbol - RP_FIRST_DISTANCE) / 2, 1) - 1;
    if (symbol < RP_FIRST_LENGTH || symbol == RP_FIRST_DISTANCE - 1)
        return 0;
    return rp_most((symbol - RP_FIRST_LENGTH) / 4, 1) - 1;
}

/* Adds bits to zeroed words, of which other threads may fill the rest. */
typedef struct rp_bit_sink {
    unsigned *word;
    rp_u64 bits;
    unsigned count;
} rp_bit_sink;

RP_MATHS rp_bit_sink rp_sink_at(unsigned *words, unsigned bit) {
    rp_bit_sink sink = {words + bit / 32, 0, bit % 32};
    return sink;
}

/* Up to 32. */
RP_MATHS void rp_sink_bits(rp_bit_sink *sink, unsigned bits, unsigned count) {
    sink->bits |= (rp_u64)bits << sink->count;
    sink->count += count;
    if (sink->count >= 32) {
        rp_atomic_add(sink->word++, (unsigned)sink->bits);
        sink->bits >>= 32;
        sink->count -= 32;
    }
}

RP_MATHS void rp_sink_code(rp_bit_sink *sink, unsigned code, unsigned extra, unsigned extra_bits) {
    rp_sink_bits(sink, (code & 0xffff) | extra << (code >> 16), (code >> 16) + extra_bits);
}

RP_MATHS void rp_close_sink(const rp_bit_sink *sink) {
    if (sink->count)
        rp_atomic_add(sink->word, (unsigned)sink->bits);
}

#endif
