/* Estimates the bits that symbols will take, without making their code. Integers give every processor the
 * same file. */
#ifndef RP_KERNELS_DEFLATE_ENCODE_COSTS_H
#define RP_KERNELS_DEFLATE_ENCODE_COSTS_H

#include "kernels/codecs/deflate/encode_huffman.h"

/* In 256ths. */
RP_MATHS unsigned rp_fixed_log2(unsigned value) {
    unsigned whole = rp_highest_bit(value), part = (value << 8 >> whole) - 256;
    return 256 * whole + part + (part * (256 - part) * 89 >> 16);
}

/* These take a whole block of threads. A symbol gets at most half of its code, however common it is. */
RP_MATHS unsigned rp_estimate_alphabet(const unsigned *counts, unsigned size) {
    unsigned own_total = 0, own_most = 0, own_cost = 0;
    RP_BLOCK_FOR(i, size) {
        own_total += counts[i];
        own_most = rp_most(own_most, counts[i]);
    }
    unsigned total = rp_block_sum(own_total), most = rp_block_max(own_most);
    total = rp_least(total, 2 * (total - most));
    RP_BLOCK_FOR(i, size) {
        if (counts[i])
            own_cost += counts[i] * (rp_fixed_log2(rp_most(total, 2 * counts[i])) - rp_fixed_log2(counts[i]));
    }
    return rp_block_sum(own_cost) / 256;
}

/* Exact, but slower. A symbol takes a bit for each join above it. */
RP_MATHS unsigned rp_weigh_alphabet(rp_code_tree *tree, const unsigned *counts, unsigned size) {
    unsigned leaves = rp_sort_leaves(tree, counts, size), own = 0;
    if (leaves < 2)
        return leaves ? tree->weights[0] : 0;
    if (RP_THREAD == 0)
        rp_join_leaves(tree, leaves);
    rp_block_sync();
    RP_BLOCK_FOR(i, leaves - 1) {
        own += tree->weights[leaves + i];
    }
    return rp_block_sum(own);
}

/* With a tree, the bits of the literals and lengths are exact. */
RP_CALLED unsigned rp_estimate_bits(const unsigned counts[RP_SYMBOL_COUNT], rp_code_tree *tree) {
    unsigned own = 0;
    RP_BLOCK_FOR(i, RP_SYMBOL_COUNT) {
        own += counts[i] * rp_extra_bits_of(i);
    }
    unsigned bits = rp_block_sum(own);
    bits += rp_estimate_alphabet(counts + RP_FIRST_DISTANCE, RP_DISTANCE_SYMBOLS);
    return bits + (tree ? rp_weigh_alphabet(tree, counts, RP_LITERAL_SYMBOLS)
                        : rp_estimate_alphabet(counts, RP_LITERAL_SYMBOLS));
}

/* Notes whether a segment is so unlike the one before that a code of its own would pay for its header. */
RP_MATHS void rp_deflate_compare(const rp_codec_job *job, unsigned block) {
    enum { HEADER_BITS = 640 };
    RP_SHARED unsigned both[RP_SYMBOL_COUNT];
    const rp_segment_view at = rp_view_segment(job, block);
    if (at.number == 0)
        return;
    const rp_segment_record *before = at.record - 1;
    RP_BLOCK_FOR(i, RP_SYMBOL_COUNT) {
        both[i] = before->counts[i] + at.record->counts[i];
    }
    rp_block_sync();
    unsigned bits = rp_estimate_bits(both, 0);
    if (RP_THREAD == 0)
        at.record->is_unlike = bits > before->estimated_bits + at.record->estimated_bits + HEADER_BITS;
}

#endif
