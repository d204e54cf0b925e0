/* Gathers segments into deflate blocks, and gives each block its codes and its header. */
#ifndef RP_KERNELS_DEFLATE_ENCODE_BLOCKS_H
#define RP_KERNELS_DEFLATE_ENCODE_BLOCKS_H

#include "kernels/codecs/deflate/encode_huffman.h"

enum {
    RP_WANTED_BLOCK_BITS = 8 * 16384, /* a header is then under 1 % of its block */
    RP_MOST_BLOCK_SEGMENTS = 16,

    /* The precode's symbols that are not lengths. */
    RP_REPEAT_LENGTH = 16,
    RP_FEW_ZEROS,
    RP_MANY_ZEROS,
};

typedef struct rp_block_coder {
    rp_code_tree tree;
    unsigned counts[RP_SYMBOL_COUNT], codes[RP_SYMBOL_COUNT];
    unsigned precode_counts[RP_PRECODE_SYMBOLS], precode[RP_PRECODE_SYMBOLS];
    unsigned char lengths[RP_SYMBOL_COUNT];
    unsigned short steps[RP_SYMBOL_COUNT]; /* a precode's symbol, and its extra bits in the high byte */
    unsigned header[RP_HEADER_WORDS];
    unsigned literal_codes, distance_codes, step_count, header_bits;
} rp_block_coder;

/* How many segments the block has that begins with this one; 0 if none does. */
RP_MATHS unsigned rp_segments_of_block(const rp_segment_view *at) {
    unsigned own = at->number % RP_MOST_BLOCK_SEGMENTS, first = 0, bits = 0, left = 0;
    unsigned count =
        rp_least(RP_MOST_BLOCK_SEGMENTS, own + (at->strip_bytes - at->start - 1) / RP_SEGMENT_BYTES + 1);
    const rp_segment_record *records = at->record - own;
    for (unsigned i = 0; i < count; i++)
        left += records[i].estimated_bits;
    for (unsigned i = 0; i < count && first <= own; i++) {
        bits += records[i].estimated_bits;
        left -= records[i].estimated_bits;
        if (i + 1 < count && !records[i + 1].is_unlike &&
            (bits < RP_WANTED_BLOCK_BITS || left < RP_WANTED_BLOCK_BITS / 2))
            continue;
        if (first == own)
            return i + 1 - first;
        first = i + 1;
        bits = 0;
    }
    return 0;
}

RP_MATHS unsigned rp_list_lengths(const unsigned *codes, unsigned count, unsigned char *lengths) {
    while (!codes[count - 1])
        count--;
    for (unsigned i = 0; i < count; i++)
        lengths[i] = codes[i] >> 16;
    return count;
}

RP_MATHS void rp_plan_header(rp_block_coder *coder) {
    unsigned char *lengths = coder->lengths;
    coder->literal_codes = rp_list_lengths(coder->codes, RP_LITERAL_SYMBOLS, lengths);
    coder->distance_codes = rp_list_lengths(coder->codes + RP_FIRST_DISTANCE, RP_DISTANCE_SYMBOLS,
                                            lengths + coder->literal_codes);
    unsigned count = coder->literal_codes + coder->distance_codes, steps = 0;
    for (unsigned i = 0, run, previous = 0; i < count; i += run) {
        unsigned length = lengths[i], most = !length ? 138 : length == previous ? 6 : 1, step = length;
        for (run = 1; run < most && i + run < count && lengths[i + run] == length;)
            run++;
        if (run < 3)
            run = 1;
        else if (run < 11)
            step = (length ? RP_REPEAT_LENGTH : RP_FEW_ZEROS) | (run - 3) << 8;
        else
            step = RP_MANY_ZEROS | (run - 11) << 8;
        coder->steps[steps++] = step;
        coder->precode_counts[step & 255]++;
        previous = length;
    }
    coder->step_count = steps;
}

RP_MATHS void rp_write_block_header(rp_block_coder *coder, bool is_final) {
    unsigned listed = 4;
    rp_u64 lengths = 0;
    for (unsigned symbol = 0; symbol < RP_PRECODE_SYMBOLS; symbol++) {
        lengths |= (rp_u64)(coder->precode[symbol] >> 16) << 3 * rp_precode_place(symbol);
        if (coder->precode[symbol])
            listed = rp_most(listed, rp_precode_place(symbol) + 1);
    }
    rp_bit_sink sink = rp_sink_at(coder->header, 0);
    rp_sink_bits(&sink, is_final | RP_DYNAMIC_BLOCK << 1, 3);
    rp_sink_bits(&sink, coder->literal_codes - RP_FIRST_LENGTH, 5);
    rp_sink_bits(&sink, coder->distance_codes - 1, 5);
    rp_sink_bits(&sink, listed - 4, 4);
    for (unsigned i = 0; i < listed; i++)
        rp_sink_bits(&sink, lengths >> 3 * i & 7, 3);
    for (unsigned i = 0; i < coder->step_count; i++) {
        unsigned symbol = coder->steps[i] & 255;
        unsigned extra_bits = symbol < RP_REPEAT_LENGTH ? 0 : symbol == RP_MANY_ZEROS ? 7 : symbol - 14;
        rp_sink_code(&sink, coder->precode[symbol], coder->steps[i] >> 8, extra_bits);
    }
    rp_close_sink(&sink);
    coder->header_bits = 32 * (unsigned)(sink.word - coder->header) + sink.count;
}

RP_MATHS void rp_code_block(rp_block_coder *coder, const rp_segment_record *records, unsigned count,
                            bool is_final) {
    RP_BLOCK_FOR(symbol, RP_SYMBOL_COUNT) {
        unsigned sum = symbol == RP_BLOCK_END_SYMBOL;
        for (unsigned i = 0; i < count; i++)
            sum += records[i].counts[symbol];
        coder->counts[symbol] = sum;
    }
    RP_BLOCK_FOR(i, RP_PRECODE_SYMBOLS) {
        coder->precode_counts[i] = 0;
    }
    RP_BLOCK_FOR(i, RP_HEADER_WORDS) {
        coder->header[i] = 0;
    }
    rp_block_sync();
    rp_make_code(&coder->tree, coder->counts, RP_LITERAL_SYMBOLS, RP_LONGEST_CODE, coder->codes);
    rp_make_code(&coder->tree, coder->counts + RP_FIRST_DISTANCE, RP_DISTANCE_SYMBOLS, RP_LONGEST_CODE,
                 coder->codes + RP_FIRST_DISTANCE);
    if (RP_THREAD == 0)
        rp_plan_header(coder);
    rp_block_sync();
    rp_make_code(&coder->tree, coder->precode_counts, RP_PRECODE_SYMBOLS, RP_PRECODE_BITS, coder->precode);
    if (RP_THREAD == 0)
        rp_write_block_header(coder, is_final);
    rp_block_sync();
}

RP_MATHS void rp_deflate_blocks(const rp_codec_job *job, unsigned block) {
    RP_SHARED rp_block_coder coder;
    const rp_segment_view at = rp_view_segment(job, block);
    const unsigned count = rp_segments_of_block(&at);
    if (!count)
        return;
    rp_code_block(&coder, at.record, count, at.start + count * RP_SEGMENT_BYTES >= at.strip_bytes);
    RP_BLOCK_FOR(i, RP_SYMBOL_COUNT) {
        at.record->codes[i] = coder.codes[i];
    }
    RP_BLOCK_FOR(i, RP_HEADER_WORDS) {
        at.record->header[i] = coder.header[i];
    }
    for (unsigned i = 0; i < count; i++) {
        rp_segment_record *record = at.record + i;
        unsigned own = 0;
        RP_BLOCK_FOR(symbol, RP_SYMBOL_COUNT) {
            own += record->counts[symbol] * ((coder.codes[symbol] >> 16) + rp_extra_bits_of(symbol));
        }
        unsigned bits = rp_block_sum(own);
        if (RP_THREAD != 0)
            continue;
        record->leader = block;
        record->ends_block = i + 1 == count;
        record->header_bits = i == 0 ? coder.header_bits : 0;
        record->bits =
            record->header_bits + bits + (record->ends_block ? coder.codes[RP_BLOCK_END_SYMBOL] >> 16 : 0);
        rp_atomic_add(&at.sums->bits, (rp_u64)record->bits);
    }
}

#endif
