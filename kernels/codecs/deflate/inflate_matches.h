/* Turns the cells of matches into their bytes. */
#ifndef RP_KERNELS_INFLATE_MATCHES_H
#define RP_KERNELS_INFLATE_MATCHES_H

#include "kernels/codecs/deflate/inflate_codes.h"

enum {
    RP_WINDOW_CELLS = 32768,
    RP_CHUNK_CELLS = RP_RESOLVE_THREADS * RP_CELL_GROUP,

    /* Once its distance has been followed, a cell that is not yet a byte is one of these plus an index. */
    RP_WINDOW_CELL = 0x8000, /* in the window before its segment */
    RP_CHUNK_CELL = 0x4000,  /* in its chunk */
};

typedef struct rp_segment {
    const rp_zlib_stream *stream;
    unsigned short *cells;
    unsigned offset, count; /* in the stream; the count is of whole groups' cells */
    unsigned *is_marked;    /* its last window refers to the one before it */
} rp_segment;

RP_MATHS rp_segment rp_segment_of(const rp_codec_job *job, const rp_zlib_stream *stream, unsigned index) {
    const unsigned offset = index * RP_SEGMENT_CELLS, left = stream->length - offset;
    rp_segment segment = {stream, rp_stream_cells(job, stream) + offset, offset,
                          rp_least(left + -left % RP_CELL_GROUP, RP_SEGMENT_CELLS),
                          (unsigned *)(job->work + rp_inflate_plan_of(job)->marks) + stream->first_segment +
                              index};
    return segment;
}

RP_MATHS rp_segment rp_segment_of_block(const rp_codec_job *job, unsigned block) {
    const rp_zlib_stream *stream = rp_stream_with(job, block, true);
    return rp_segment_of(job, stream, block - stream->first_segment);
}

RP_MATHS bool rp_has_cell(const unsigned words[4], unsigned kind) {
    return (words[0] | words[1] | words[2] | words[3]) & kind * 0x10001;
}

RP_MATHS void rp_set_half_word(unsigned words[4], unsigned index, unsigned to) {
    words[index / 2] =
        index % 2 ? (words[index / 2] & 0xffff) | to << 16 : (words[index / 2] & ~0xffffu) | to;
}

/* Replaces each cell of a kind by the one of `source` that it names. */
RP_MATHS void rp_look_up_cells(unsigned words[4], unsigned kind, const unsigned short *source) {
    RP_UNROLL
    for (unsigned i = 0; i < RP_CELL_GROUP; i++) {
        unsigned cell = rp_half_word(words, i);
        rp_set_half_word(words, i, cell - kind < kind ? source[cell - kind] : cell);
    }
}

RP_MATHS bool rp_has_chunk_cell(const unsigned words[4]) {
    unsigned any = 0;
    RP_UNROLL
    for (unsigned i = 0; i < 4; i++)
        any |= words[i] & ~(words[i] >> 1);
    return any & RP_CHUNK_CELL * 0x10001;
}

/* For the group at `group`. The segment's cells before `chunk` are done. */
RP_MATHS void rp_follow_distances(unsigned words[4], const unsigned short *cells, int chunk, int group) {
    RP_UNROLL
    for (int i = 0; i < RP_CELL_GROUP; i++) {
        int cell = (int)rp_half_word(words, i), source = group + i - 1 - (cell - RP_MATCH_CELL);
        if (cell >= RP_MATCH_CELL)
            cell = source >= chunk ? RP_CHUNK_CELL + source - chunk
                   : source >= 0   ? cells[source]
                                   : RP_WINDOW_CELL + RP_WINDOW_CELLS + source;
        rp_set_half_word(words, i, cell);
    }
}

/* A block for each segment, which takes its chunks in order. Within a chunk, each round halves the chains. */
RP_MATHS void rp_inflate_resolve(const rp_codec_job *job, unsigned block) {
    RP_SHARED RP_ALIGNED_16 unsigned short rounds[2][RP_CHUNK_CELLS];
    if (rp_is_job_doubted(job))
        return;
    const rp_segment segment = rp_segment_of_block(job, block);
    unsigned own[RP_OWNED(RP_RESOLVE_THREADS)][4];
    bool has_match[RP_OWNED(RP_RESOLVE_THREADS)];
    for (unsigned chunk = 0; chunk < segment.count; chunk += RP_CHUNK_CELLS) {
        const unsigned groups = rp_least(segment.count - chunk, RP_CHUNK_CELLS) / RP_CELL_GROUP;
        bool is_open = false;
        RP_EACH_THREAD(i, groups) {
            unsigned *words = own[RP_OWN(i)], place = i * RP_CELL_GROUP;
            rp_load_words(segment.cells + chunk + place, words);
            has_match[RP_OWN(i)] = rp_has_cell(words, RP_MATCH_CELL);
            if (has_match[RP_OWN(i)])
                rp_follow_distances(words, segment.cells, (int)chunk, (int)(chunk + place));
            is_open |= rp_has_chunk_cell(words);
            rp_store_pairs((char *)(rounds[0] + place), words);
        }
        for (unsigned round = 0; rp_block_any(is_open); round ^= 1) {
            is_open = false;
            RP_EACH_THREAD(i, groups) {
                unsigned *words = own[RP_OWN(i)], place = i * RP_CELL_GROUP;
                if (rp_has_chunk_cell(words))
                    rp_look_up_cells(words, RP_CHUNK_CELL, rounds[round]);
                is_open |= rp_has_chunk_cell(words);
                rp_store_pairs((char *)(rounds[round ^ 1] + place), words);
            }
        }
        RP_EACH_THREAD(i, groups) {
            const unsigned *words = own[RP_OWN(i)], place = i * RP_CELL_GROUP;
            if (has_match[RP_OWN(i)])
                rp_store_pairs((char *)(segment.cells + chunk + place), words);
            if (chunk >= RP_SEGMENT_CELLS - RP_WINDOW_CELLS && rp_has_cell(words, RP_WINDOW_CELL))
                *segment.is_marked = 1;
        }
        rp_block_sync();
    }
}

/* Gives the group at `group` its bytes, once the window before the segment has all of its own. */
RP_MATHS void rp_settle_group(const rp_segment *segment, unsigned group, unsigned words[4]) {
    rp_load_words(segment->cells + group, words);
    if (rp_has_cell(words, RP_WINDOW_CELL)) {
        rp_look_up_cells(words, RP_WINDOW_CELL, segment->cells - RP_WINDOW_CELLS);
        rp_store_pairs((char *)(segment->cells + group), words);
    }
}

/* A block for each stream. */
RP_MATHS void rp_inflate_tails(const rp_codec_job *job, unsigned block) {
    const rp_zlib_stream *stream = rp_zlib_streams(job) + block;
    if (rp_is_job_doubted(job))
        return;
    for (unsigned index = 1, count = rp_segment_count(stream); index + 1 < count; index++) {
        const rp_segment segment = rp_segment_of(job, stream, index);
        if (!*segment.is_marked)
            continue;
        RP_BLOCK_FOR(i, RP_WINDOW_CELLS / RP_CELL_GROUP) {
            unsigned words[4];
            rp_settle_group(&segment, RP_SEGMENT_CELLS - RP_WINDOW_CELLS + i * RP_CELL_GROUP, words);
        }
        rp_block_sync();
    }
}

/* The last of a stream's segments to add its part compares the sum with the stream's own. */
RP_MATHS void rp_add_to_adler(const rp_codec_job *job, const rp_zlib_stream *stream, unsigned half,
                              rp_u64 part, unsigned initial) {
    rp_adler_sums *sums = (rp_adler_sums *)(job->work + rp_inflate_plan_of(job)->sums);
    const rp_u64 added = 1ull << 32 | part % RP_ADLER_MODULUS;
    const rp_u64 sum = added + rp_atomic_add(&sums[stream - rp_zlib_streams(job)].halves[half], added);
    const unsigned char *stated = job->packet + rp_blocks_end(stream) / 8 + (half ? 0 : 2);
    if (sum >> 32 == rp_segment_count(stream) &&
        ((unsigned)sum + initial) % RP_ADLER_MODULUS != ((unsigned)stated[0] << 8 | stated[1]))
        rp_doubt_job(job);
}

/* A block for each segment. In Adler's second sum, a byte counts once for itself and for each later one. */
RP_MATHS void rp_inflate_settle(const rp_codec_job *job, unsigned block) {
    if (rp_is_job_doubted(job))
        return;
    const rp_segment segment = rp_segment_of_block(job, block);
    const unsigned length = segment.stream->length;
    rp_u64 plain = 0, weighted = 0;
    RP_BLOCK_FOR(i, segment.count / RP_CELL_GROUP) {
        unsigned words[4], sum = 0, by_place = 0;
        rp_settle_group(&segment, i * RP_CELL_GROUP, words);
        RP_UNROLL
        for (unsigned k = 0; k < RP_CELL_GROUP; k++) {
            sum += rp_half_word(words, k);
            by_place += k * rp_half_word(words, k);
        }
        plain += sum;
        weighted += (rp_u64)(length - segment.offset - i * RP_CELL_GROUP) * sum - by_place;
    }
    plain = rp_block_sum(plain);
    weighted = rp_block_sum(weighted);
    if (RP_THREAD == 0) {
        rp_add_to_adler(job, segment.stream, 0, plain, 1);
        rp_add_to_adler(job, segment.stream, 1, weighted, length);
    }
}

#endif
