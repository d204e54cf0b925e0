/* Places the segments one after another, and writes their bits. */
#ifndef RP_KERNELS_DEFLATE_ENCODE_EMIT_H
#define RP_KERNELS_DEFLATE_ENCODE_EMIT_H

#include "kernels/codecs/deflate/encode_filter.h"

enum {
    RP_ZLIB_HEADER = 0x0178, /* deflate, with a window of 32 KiB */
    /* In a shorter result the header of a dynamic block counts, and the library has other kinds of block. */
    RP_FEWEST_DEFLATED_BYTES = 1024,
    RP_EMITTED_STRETCHES = 256, /* at a time */
    /* No byte takes over 15 bits. The rest is for what comes before and after the tokens. */
    RP_EMITTED_WORDS = RP_EMITTED_STRETCHES * 15 + RP_HEADER_WORDS + 8,
};

RP_MATHS unsigned rp_padding_of_strip(const rp_segment_view *at) {
    return (unsigned)-at->sums->bits % 8;
}

RP_MATHS unsigned rp_all_bits_of(const rp_segment_view *at) {
    return (at->start == 0 ? 16 : 0) + at->record->bits +
           (at->end == at->strip_bytes ? rp_padding_of_strip(at) + 32 : 0);
}

/* Where TIFF's bytes shrink to a twelfth, the size depends on luck in finding matches, and the library's
 * can be a third smaller. For PNG it looks only for runs, as we do. */
RP_MATHS unsigned rp_uncertain_bits_of(const rp_segment_view *at) {
    return !at->task->is_png && at->record->bits < (at->end - at->start) * 8 / 12 ? at->record->bits : 0;
}

/* One block. It zeroes the words that segments share, and notes each strip's end at the result's start. */
RP_MATHS void rp_deflate_place(const rp_codec_job *job, unsigned block) {
    (void)block;
    const rp_deflate_task *task = (const rp_deflate_task *)job->packet;
    unsigned share = (task->segment_count + RP_THREADS - 1) / RP_THREADS, *result = rp_result_of(job);
    unsigned first = RP_THREAD * share, end = rp_least(first + share, task->segment_count);
    rp_u64 own = 0, own_uncertain = 0;
    for (unsigned i = first; i < end; i++) {
        rp_segment_view at = rp_view_segment(job, i);
        own += rp_all_bits_of(&at);
        own_uncertain += rp_uncertain_bits_of(&at);
    }
    rp_u64 bit = rp_block_prefix_sum(own), bytes = rp_block_sum(own) / 8;
    rp_u64 uncertain_bytes = rp_block_sum(own_uncertain) / 8;
    bool is_doubted =
        bytes > task->most_bytes || bytes < RP_FEWEST_DEFLATED_BYTES || uncertain_bytes > bytes / 16;
    if (RP_THREAD == 0) {
        job->verdict->doubts = is_doubted;
        unsigned place = bytes - 1, last = 4 * rp_place_of_word(task, place / 4) + place % 4;
        job->verdict->length = is_doubted ? 0 : last + 1 + task->tail_bytes;
        result[task->first_word] = 0;
    }
    for (unsigned i = first; i < end && !is_doubted; i++) {
        rp_segment_view at = rp_view_segment(job, i);
        at.record->first_bit = bit;
        bit += rp_all_bits_of(&at);
        result[rp_place_of_word(task, bit / 32)] = 0;
        if (at.end == at.strip_bytes)
            result[at.strip] = bit / 8;
    }
}

typedef struct rp_emitter {
    unsigned codes[RP_SYMBOL_COUNT];
    unsigned words[RP_EMITTED_WORDS];
} rp_emitter;

/* Returns the bits of a stretch's tokens. With a sink, it writes them too. */
RP_MATHS unsigned rp_emit_stretch(const rp_segment_view *at, const unsigned *codes, unsigned start,
                                  rp_bit_sink *sink) {
    rp_token_marks marks = at->marks[start / RP_STRETCH_BYTES];
    unsigned bits = 0;
    for (const unsigned char *tokens = at->tokens + start; marks.literals | marks.matches; tokens += 4) {
        unsigned word = *(const unsigned *)tokens;
        RP_UNROLL
        for (unsigned i = 0; i < 4; i += 2) {
            unsigned one = marks.literals >> i & 1 ? codes[word >> 8 * i & 255] : 0;
            unsigned other = marks.literals >> i & 2 ? codes[word >> (8 * i + 8) & 255] : 0;
            bits += (one >> 16) + (other >> 16);
            if (sink)
                rp_sink_code(sink, one, other & 0xffff, other >> 16);
        }
        if (marks.matches & 15) {
            const unsigned char *match = tokens + rp_lowest_bit(marks.matches);
            rp_coded_number length = rp_code_length(match[0] + 3);
            rp_coded_number distance = rp_code_distance(match[1] + 256 * match[2] + 1);
            bits += (codes[length.symbol] >> 16) + length.extra_bits + (codes[distance.symbol] >> 16) +
                    distance.extra_bits;
            if (sink) {
                rp_sink_code(sink, codes[length.symbol], length.extra, length.extra_bits);
                rp_sink_code(sink, codes[distance.symbol], distance.extra, distance.extra_bits);
            }
        }
        marks.literals >>= 4;
        marks.matches >>= 4;
    }
    return bits;
}

/* The following take the bit of `words` at which they begin, and return the one after their last. */

RP_MATHS unsigned rp_emit_headers(const rp_segment_view *at, rp_emitter *emitter, unsigned bit) {
    if (at->start == 0 && RP_THREAD == 0) {
        rp_bit_sink sink = rp_sink_at(emitter->words, bit);
        rp_sink_bits(&sink, RP_ZLIB_HEADER, 16);
        rp_close_sink(&sink);
    }
    bit += at->start == 0 ? 16 : 0;
    RP_BLOCK_FOR(i, (at->record->header_bits + 31) / 32) {
        rp_bit_sink sink = rp_sink_at(emitter->words + i, bit);
        rp_sink_bits(&sink, at->record->header[i], 32);
        rp_close_sink(&sink);
    }
    return bit + at->record->header_bits;
}

RP_MATHS unsigned rp_emit_tokens(const rp_segment_view *at, rp_emitter *emitter, unsigned start,
                                 unsigned bit) {
    unsigned share = RP_EMITTED_STRETCHES / RP_THREADS * RP_STRETCH_BYTES, own = 0;
    unsigned first = start + RP_THREAD * share, end = rp_least(first + share, at->end);
    for (unsigned place = first; place < end; place += RP_STRETCH_BYTES)
        own += rp_emit_stretch(at, emitter->codes, place, 0);
    unsigned own_bit = bit + (unsigned)rp_block_prefix_sum(own);
    rp_bit_sink sink = rp_sink_at(emitter->words, own_bit);
    for (unsigned place = first; place < end; place += RP_STRETCH_BYTES)
        rp_emit_stretch(at, emitter->codes, place, &sink);
    rp_close_sink(&sink);
    return rp_block_max(own_bit + own);
}

RP_MATHS unsigned rp_emit_ends(const rp_segment_view *at, rp_emitter *emitter, unsigned bit) {
    unsigned code = at->record->ends_block ? emitter->codes[RP_BLOCK_END_SYMBOL] : 0;
    bool ends_strip = at->end == at->strip_bytes;
    unsigned padding = ends_strip ? rp_padding_of_strip(at) : 0;
    if (RP_THREAD == 0) {
        rp_bit_sink sink = rp_sink_at(emitter->words, bit);
        rp_sink_code(&sink, code, 0, padding);
        if (ends_strip)
            rp_sink_bits(&sink, rp_big_endian(rp_adler_of_strip(at)), 32);
        rp_close_sink(&sink);
    }
    rp_block_sync();
    return bit + (code >> 16) + padding + (ends_strip ? 32 : 0);
}

RP_MATHS void rp_deflate_emit(const rp_codec_job *job, unsigned block) {
    RP_SHARED rp_emitter emitter;
    if (job->verdict->doubts)
        return;
    const rp_segment_view at = rp_view_segment(job, block);
    const rp_deflate_task task = *at.task;
    const unsigned *codes = (at.record - block + at.record->leader)->codes;
    RP_BLOCK_FOR(i, RP_SYMBOL_COUNT) {
        emitter.codes[i] = codes[i];
    }
    RP_BLOCK_FOR(i, RP_EMITTED_WORDS) {
        emitter.words[i] = 0;
    }
    rp_block_sync();
    const unsigned first_word = at.record->first_bit / 32;
    unsigned bit = rp_emit_headers(&at, &emitter, at.record->first_bit % 32);
    unsigned *result = rp_result_of(job), word = first_word;
    for (unsigned start = at.start; start < at.end;) {
        bit = rp_emit_tokens(&at, &emitter, start, bit);
        start += RP_EMITTED_STRETCHES * RP_STRETCH_BYTES;
        if (start >= at.end)
            bit = rp_emit_ends(&at, &emitter, bit);
        RP_BLOCK_FOR(i, bit / 32) {
            unsigned *to = result + rp_place_of_word(&task, word + i);
            if (word + i == first_word)
                rp_atomic_add(to, emitter.words[i]);
            else
                *to = emitter.words[i];
            emitter.words[i] = 0;
        }
        if (RP_THREAD == 0) { /* the unfinished word goes to the front */
            unsigned rest = emitter.words[bit / 32];
            emitter.words[bit / 32] = 0;
            emitter.words[0] = rest;
        }
        word += bit / 32;
        bit %= 32;
        rp_block_sync();
    }
    if (RP_THREAD == 0 && bit)
        rp_atomic_add(result + rp_place_of_word(&task, word), emitter.words[0]);
}

#endif
