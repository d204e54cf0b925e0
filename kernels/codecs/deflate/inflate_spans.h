/* A warp's walk through the blocks from a span's start, and the kernels that make it. */
#ifndef RP_KERNELS_INFLATE_SPANS_H
#define RP_KERNELS_INFLATE_SPANS_H

#include "kernels/codecs/deflate/inflate_tile.h"

enum {
    /* Of headers and tiles' rounds. A usual span takes about 15. Where so few starts are found that one
     * takes more than this, the library is faster. */
    RP_MOST_ROUNDS = 2048,
    RP_GUESS_BITS = 1024, /* decoded before a span, to fall into step */
    RP_LINKED_AT_ONCE = 1024,
};

typedef struct rp_span_walk {
    const rp_codec_job *job;
    const rp_zlib_stream *stream;
    rp_inflate_span *spans; /* the stream's */
    rp_block_decoder *decoder;
    unsigned index, span_bits, span_count;
    unsigned at, end;
    unsigned block; /* as a span's */
    bool is_final;  /* that block, or the one just left */
    unsigned offset, rounds;
    rp_tile_note *notes; /* the span's */
    unsigned tiles, note_count;
} rp_span_walk;

RP_MATHS rp_span_walk rp_begin_walk(const rp_codec_job *job, unsigned block, rp_block_decoder *decoder) {
    rp_span_walk walk = RP_ZEROED;
    walk.job = job;
    walk.stream = rp_stream_with(job, block, false);
    walk.spans = rp_stream_spans(job, walk.stream);
    walk.decoder = decoder;
    walk.index = block - walk.stream->first_span;
    walk.span_bits = rp_inflate_plan_of(job)->span_bits;
    walk.span_count = rp_span_count(walk.stream, walk.span_bits);
    walk.end = rp_blocks_end(walk.stream);
    walk.note_count = rp_inflate_plan_of(job)->span_notes;
    walk.notes =
        (rp_tile_note *)(job->work + rp_inflate_plan_of(job)->notes) + (rp_u64)block * walk.note_count;
    return walk;
}

RP_MATHS unsigned rp_span_position(const rp_span_walk *walk, unsigned index) {
    return 8 * walk->stream->start + index * walk->span_bits;
}

/* Gives the decoder the words from the one with `position` on. */
RP_MATHS void rp_load_stream(const rp_span_walk *walk, unsigned position, unsigned count) {
    const unsigned *words = (const unsigned *)walk->job->packet;
    rp_block_sync();
    RP_UNROLL
    for (unsigned i = 0; i < count; i += RP_THREADS)
        if (i + RP_THREAD < count)
            walk->decoder->words[i + RP_THREAD] =
                words[rp_least(position / 32 + i + RP_THREAD, walk->end / 32)];
    rp_block_sync();
}

/* Builds the tables of a block that is not stored. Returns the position after its header, or 0. */
RP_MATHS unsigned rp_enter_block(rp_span_walk *walk, unsigned position) {
    unsigned at = position % 32;
    rp_load_stream(walk, position, RP_HEADER_WORDS);
    unsigned head = position < 8 ? position : rp_peek_bits(walk->decoder->words, at);
    walk->block = rp_block_name(position, head);
    walk->is_final = head & 1;
    return rp_read_codes(walk->decoder, head, &at) ? position - position % 32 + at : 0;
}

RP_MATHS bool rp_pass_stored_block(rp_span_walk *walk, bool emits) {
    const unsigned *words = (const unsigned *)walk->job->packet;
    const unsigned start = (walk->at + 3 + 7) / 8 + 4, sizes = rp_peek_bits(words, 8 * (start - 4));
    const unsigned count = sizes & 0xffff, first = walk->offset;
    if ((sizes >> 16 ^ count) != 0xffff || start + count > walk->end / 8 ||
        count > walk->stream->length - first)
        return false;
    walk->is_final = rp_peek_bits(words, walk->at) & 1;
    walk->at = 8 * (start + count);
    walk->offset += count;
    RP_UNROLL_BY(1)
    RP_BLOCK_FOR(i, emits ? (first % RP_CELL_GROUP + count + RP_CELL_GROUP - 1) / RP_CELL_GROUP : 0) {
        const unsigned group = (first / RP_CELL_GROUP + i) * RP_CELL_GROUP;
        const unsigned char *bytes = walk->job->packet + (start + group - first);
        unsigned pairs[4];
        RP_UNROLL
        for (unsigned k = 0; k < 4; k++, bytes += 2)
            pairs[k] = bytes[0] | (unsigned)bytes[1] << 16;
        rp_store_cells(rp_stream_cells(walk->job, walk->stream), group, pairs, first, count);
    }
    return true;
}

/* Decodes a tile, but no further than `limit`. */
RP_MATHS bool rp_pass_tile(rp_span_walk *walk, unsigned limit, bool emits) {
    RP_SHARED rp_stretches all;
    const unsigned from = walk->at % 32, to = from + rp_least(limit - walk->at, RP_TILE_BITS);
    rp_load_stream(walk, walk->at, RP_TILE_WORDS + 4);
    const bool has_note = walk->tiles < walk->note_count;
    const unsigned lanes = emits && has_note
                               ? rp_recall_stretches(&all, from, walk->notes + walk->tiles)
                               : rp_find_stretches(walk->decoder, &all, from, to, &walk->rounds);
    if (!emits && has_note)
        rp_note_stretches(&all, lanes, from, walk->notes + walk->tiles);
    walk->tiles++;
    unsigned own = 0;
    RP_EACH_THREAD(lane, lanes) own += all.cells[lane];
    const unsigned count = (unsigned)rp_block_sum(own), stop = all.stops[lanes - 1];
    if (stop == RP_INVALID_CODE || count > walk->stream->length - walk->offset)
        return false;
    if (emits) {
        const unsigned window = 256u << rp_least(walk->job->packet[walk->stream->start] >> 4, 7);
        unsigned first = walk->offset + (unsigned)rp_block_prefix_sum(own);
        RP_EACH_THREAD(lane, lanes) {
            if (!rp_emit_stretch(walk->decoder, all.starts[lane], rp_stream_cells(walk->job, walk->stream),
                                 first, all.cells[lane], window))
                rp_doubt_job(walk->job);
            first += all.cells[lane];
        }
    }
    walk->at += all.ends[lanes - 1] - from;
    walk->offset += count;
    walk->block = stop ? 0 : walk->block;
    return true;
}

/* Returns a span's `next`. */
RP_MATHS int rp_walk_span(rp_span_walk *walk, bool emits) {
    walk->at = walk->spans[walk->index].start;
    for (unsigned to_resume = walk->spans[walk->index].block;; to_resume = 0) {
        if (walk->is_final && !walk->block)
            return RP_WALK_AT_END;
        if (walk->at >= walk->end || walk->rounds > RP_MOST_ROUNDS)
            return RP_WALK_FAILED;
        const unsigned here = (walk->at - 8 * walk->stream->start) / walk->span_bits;
        if (here > walk->index && walk->spans[here].start == walk->at &&
            walk->spans[here].block == walk->block)
            return (int)here;
        bool passed;
        if (walk->block) {
            bool may_arrive = here + 1 < walk->span_count && walk->spans[here + 1].block == walk->block;
            passed = rp_pass_tile(walk, may_arrive ? rp_span_position(walk, here + 1) : walk->end, emits);
        } else if (to_resume || rp_peek_bits((const unsigned *)walk->job->packet, walk->at) & 6) {
            unsigned after = rp_enter_block(walk, to_resume ? to_resume : walk->at);
            walk->at = to_resume ? walk->at : after;
            walk->rounds++;
            passed = after != 0;
        } else {
            walk->rounds++;
            passed = rp_pass_stored_block(walk, emits);
        }
        if (!passed)
            return RP_WALK_FAILED;
    }
}

RP_MATHS void rp_inflate_guess(const rp_codec_job *job, unsigned block) {
    RP_SHARED rp_block_decoder decoder;
    rp_span_walk walk = rp_begin_walk(job, block, &decoder);
    const unsigned position = rp_span_position(&walk, walk.index);
    if (walk.spans[walk.index].start || position >= walk.end)
        return;
    unsigned earlier = walk.index; /* the first span always has a block */
    for (unsigned found = 0; !found; earlier -= found ? rp_lowest_bit(found) + 1 : RP_INFLATE_LANES) {
        RP_EACH_THREAD(lane, rp_least(earlier, RP_INFLATE_LANES))
        found |= (unsigned)(walk.spans[earlier - 1 - lane].last_block != 0) << lane;
        found = rp_lane_bits(found);
    }
    const unsigned codes = rp_enter_block(&walk, walk.spans[earlier].last_block);
    if (!codes || codes > position)
        return;
    const unsigned from = rp_most(codes, position - RP_GUESS_BITS), base = from - from % 32;
    rp_load_stream(&walk, from, RP_GUESS_BITS / 32 + 4);
    if (RP_THREAD == 0) {
        walk.spans[walk.index].start = base + rp_fall_into_step(&decoder, from - base, position - base);
        walk.spans[walk.index].block = walk.block;
    }
}

RP_MATHS void rp_inflate_count(const rp_codec_job *job, unsigned block) {
    RP_SHARED rp_block_decoder decoder;
    rp_span_walk walk = rp_begin_walk(job, block, &decoder);
    rp_inflate_span *span = &walk.spans[walk.index];
    if (!span->start || walk.index + 1 == walk.span_count) /* no offset depends on the last */
        return;
    int next = rp_walk_span(&walk, false);
    if (RP_THREAD == 0) {
        span->next = next;
        span->noted = rp_least(walk.tiles, walk.note_count);
        span->length = walk.offset;
    }
}

/* A block for each stream. */
RP_MATHS void rp_inflate_link(const rp_codec_job *job, unsigned block) {
    RP_SHARED int nexts[RP_LINKED_AT_ONCE];
    RP_SHARED unsigned lengths[RP_LINKED_AT_ONCE];
    const rp_zlib_stream *stream = rp_zlib_streams(job) + block;
    rp_inflate_span *spans = rp_stream_spans(job, stream);
    const unsigned count = rp_span_count(stream, rp_inflate_plan_of(job)->span_bits), most = stream->length;
    unsigned index = 0, offset = 0;
    bool is_sound = true;
    for (unsigned first = 0; first < count; first += RP_LINKED_AT_ONCE) {
        const unsigned loaded = rp_least(count - first, RP_LINKED_AT_ONCE);
        RP_BLOCK_FOR(i, loaded) {
            nexts[i] = spans[first + i].next;
            lengths[i] = spans[first + i].length;
        }
        rp_block_sync();
        while (RP_THREAD == 0 && index - first < loaded) {
            const int next = nexts[index - first];
            spans[index].offset = offset;
            offset += lengths[index - first];
            is_sound = next != RP_WALK_FAILED && offset <= most;
            index = is_sound && next != RP_WALK_AT_END ? (unsigned)next : count;
        }
        rp_block_sync();
    }
    if (!is_sound)
        rp_doubt_job(job);
}

/* Deflate, a window of at most 32 KiB, and no dictionary. */
RP_MATHS bool rp_is_zlib_header(const unsigned char *bytes) {
    unsigned header = (unsigned)bytes[0] << 8 | bytes[1];
    return header % 31 == 0 && (header & 0x8f20) == 0x0800;
}

RP_MATHS void rp_inflate_emit(const rp_codec_job *job, unsigned block) {
    RP_SHARED rp_block_decoder decoder;
    rp_span_walk walk = rp_begin_walk(job, block, &decoder);
    walk.offset = walk.spans[walk.index].offset;
    walk.note_count = walk.spans[walk.index].noted;
    if (walk.offset == RP_UNLINKED || rp_is_job_doubted(job))
        return;
    const int outcome = rp_walk_span(&walk, true);
    if (outcome > 0)
        return;
    const unsigned length = walk.stream->length;
    if (outcome != RP_WALK_AT_END || walk.end - walk.at >= 8 || walk.offset != length ||
        !rp_is_zlib_header(job->packet + walk.stream->start))
        rp_doubt_job(job);
    RP_BLOCK_FOR(i, -length % RP_CELL_GROUP) rp_stream_cells(job, walk.stream)[length + i] = 0;
}

#endif
