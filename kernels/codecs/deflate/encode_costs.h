/* Estimates the bits that symbols will take, without making their code. Integers give every processor the
 * same file. */
#ifndef RP_KERNELS_DEFLATE_ENCODE_COSTS_H
#define RP_KERNELS_DEFLATE_ENCODE_COSTS_H

#include "kernels/codecs/deflate/encode_job.h"

/* In 256ths. */
RP_MATHS unsigned rp_fixed_log2(unsigned value) {
    unsigned whole = rp_highest_bit(value), part = (value << 8 >> whole) - 256;
    return 256 * whole + part + (part * (256 - part) * 89 >> 16);
}

/* For a whole block of threads. A symbol gets at most half of its code, however common it is. */
RP_MATHS unsigned rp_estimate_bits(const unsigned counts[RP_SYMBOL_COUNT]) {
    rp_u64 own_totals = 0;
    unsigned own_most = 0, own_cost = 0;
    RP_BLOCK_FOR(i, RP_SYMBOL_COUNT) {
        own_totals += (rp_u64)counts[i] << (i < RP_FIRST_DISTANCE ? 0 : 32);
        own_most = rp_most(own_most, i < RP_FIRST_DISTANCE ? counts[i] : 0);
    }
    rp_u64 totals = rp_block_sum(own_totals);
    unsigned most = rp_block_max(own_most), tokens = (unsigned)totals;
    tokens = rp_least(tokens, 2 * (tokens - most));
    RP_BLOCK_FOR(i, RP_SYMBOL_COUNT) {
        unsigned count = counts[i], total = rp_most(i < RP_FIRST_DISTANCE ? tokens : totals >> 32, 2 * count);
        if (count)
            own_cost += count * (rp_fixed_log2(total) - rp_fixed_log2(count) + 256 * rp_extra_bits_of(i));
    }
    return rp_block_sum(own_cost) / 256;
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
    unsigned bits = rp_estimate_bits(both);
    if (RP_THREAD == 0)
        at.record->is_unlike = bits > before->estimated_bits + at.record->estimated_bits + HEADER_BITS;
}

#endif
