/* Looks for the headers of dynamic and stored blocks. A wrong or a missed one costs only time. */
#ifndef RP_KERNELS_INFLATE_FIND_H
#define RP_KERNELS_INFLATE_FIND_H

#include "kernels/codecs/deflate/inflate_codes.h"

enum {
    RP_SEARCH_WORDS = 4 * RP_TILE_WORDS, /* searched at a time; some 30 positions pass the quick tests */
    RP_MOST_CANDIDATES = 256,
    RP_FINAL_SPANS = 32, /* the final block is looked for in so many last spans, and in the first */
    RP_PRECODE_SPACE = 1 << RP_PRECODE_BITS,
};

/* In shared memory. */
typedef struct rp_header_search {
    unsigned char shares[512]; /* of RP_PRECODE_SPACE, that three lengths take together */
    unsigned candidates[RP_MOST_CANDIDATES], count;
    unsigned first, last_dynamic; /* of the headers found; ~0 and 0 for none */
} rp_header_search;

RP_MATHS unsigned rp_code_share(unsigned length, unsigned space) {
    return length ? space >> length : 0;
}

/* A precode that one thread keeps in its registers. */
typedef struct rp_small_code {
    rp_u64 limits, places; /* a byte for each length: the end of its share, and of its sorted symbols */
    rp_u64 sorted[2];      /* five bits each, twelve in the first */
} rp_small_code;

RP_MATHS unsigned rp_byte_of(rp_u64 bytes, unsigned index) {
    return (unsigned)(bytes >> 8 * index) & 255;
}

/* `lengths` has three bits for each, as they are sent, and makes a complete code. */
RP_MATHS rp_small_code rp_small_code_of(rp_u64 lengths) {
    const rp_u64 running_sums = 0x0101010101010101ull;
    rp_small_code code = {0, 0, {0, 0}};
    RP_UNROLL_BY(1)
    for (unsigned place = 0; place < RP_PRECODE_SYMBOLS; place++) {
        unsigned length = lengths >> 3 * place & 7;
        code.limits += (rp_u64)rp_code_share(length, RP_PRECODE_SPACE) << 8 * length;
        code.places += (rp_u64)(length != 0) << 8 * length;
    }
    code.limits *= running_sums;
    code.places *= running_sums;
    rp_u64 next = code.places << 8;
    RP_UNROLL_BY(1)
    for (unsigned symbol = 0; symbol < RP_PRECODE_SYMBOLS; symbol++) {
        unsigned length = lengths >> 3 * rp_precode_place(symbol) & 7, place = rp_byte_of(next, length);
        if (length && place < 12)
            code.sorted[0] |= (rp_u64)symbol << 5 * place;
        else if (length)
            code.sorted[1] |= (rp_u64)symbol << 5 * (place - 12);
        next += (rp_u64)(length != 0) << 8 * length;
    }
    return code;
}

/* Gives an entry, as a table would. */
RP_MATHS unsigned rp_small_code_entry(const rp_small_code *code, unsigned bits) {
    const unsigned point = rp_bits_reversed(bits) >> (32 - RP_PRECODE_BITS), tops = 0x80808080;
    const unsigned points = point * 0x01010101 | tops; /* a byte keeps its top bit if its limit is reached */
    unsigned length = rp_count_bits((points - (unsigned)code->limits) & tops) +
                      rp_count_bits((points - (unsigned)(code->limits >> 32)) & tops);
    unsigned place = rp_byte_of(code->places, length - 1) +
                     ((point - rp_byte_of(code->limits, length - 1)) >> (RP_PRECODE_BITS - length));
    rp_u64 symbols = place < 12 ? code->sorted[0] >> 5 * place : code->sorted[1] >> 5 * (place - 12);
    return ((unsigned)symbols & 31) << 4 | length;
}

/* Whether a candidate's lengths make two good codes. Most soon overfill one. */
RP_MATHS bool rp_is_dynamic_header(const unsigned *words, unsigned at, unsigned end) {
    const rp_code_counts counts = rp_code_counts_of(rp_peek_bits(words, at));
    at += RP_COUNTS_BITS;
    const rp_u64 lengths = (rp_u64)rp_peek_bits(words, at + 32) << 32 | rp_peek_bits(words, at);
    const rp_small_code precode = rp_small_code_of(lengths & ((1ull << 3 * counts.precodes) - 1));
    at += 3 * counts.precodes;
    unsigned done = 0, length = 0, literals = 0, both = 0, total = counts.literals + counts.distances;
    while (done < total && at < end && literals <= RP_CODE_SPACE) {
        unsigned bits = rp_peek_bits(words, at), entry = rp_small_code_entry(&precode, bits);
        unsigned symbol = entry >> 4, repeats = 1;
        at += entry & 15;
        if (symbol >= 16)
            repeats = rp_length_repeats(symbol, bits >> (entry & 15), &at);
        length = symbol < 16 ? symbol : symbol == 16 ? length : 0;
        if (length == 0 && RP_BLOCK_END_SYMBOL - done < repeats)
            return false;
        unsigned share = rp_code_share(length, RP_CODE_SPACE);
        literals += share * (rp_least(done + repeats, counts.literals) - rp_least(done, counts.literals));
        both += share * repeats;
        done += repeats;
    }
    unsigned distances = both - literals;
    return done == total && literals == RP_CODE_SPACE && distances <= RP_CODE_SPACE &&
           distances % (RP_CODE_SPACE / 2) == 0;
}

/* A stored block that follows another starts at a byte. Short ones mostly follow other kinds. */
RP_MATHS void rp_test_for_stored(rp_header_search *search, const unsigned *word, unsigned position) {
    RP_UNROLL
    for (unsigned bit = 0; bit < 32; bit += 8) {
        unsigned sizes = bit == 24 ? word[1] : rp_bits_at(word[0], word[1], bit + 8);
        if (((sizes ^ sizes >> 16) & 0xffff) == 0xffff && (sizes & 0xff00) && !(word[0] >> bit & 255))
            rp_atomic_min(&search->first, position + bit);
    }
}

/* The quick tests, for each bit of a word: the type, counts in range, and a complete precode. That must have
 * at least 12 lengths, as it has wherever some code is shorter than 5 bits or longer than 11. */
RP_MATHS void rp_test_for_dynamic(rp_header_search *search, const unsigned *word, unsigned position,
                                  bool may_be_final) {
    unsigned too_many_literals = ~0u, too_many_distances = ~0u;
    RP_UNROLL
    for (unsigned bit = 1; bit < 5; bit++) {
        too_many_literals &= rp_bits_at(word[0], word[1], 3 + bit);
        too_many_distances &= rp_bits_at(word[0], word[1], 8 + bit);
    }
    unsigned passed = (may_be_final ? ~0u : ~word[0]) & ~rp_bits_at(word[0], word[1], 1) &
                      rp_bits_at(word[0], word[1], 2) & ~too_many_literals & ~too_many_distances &
                      rp_bits_at(word[0], word[1], 16);
    const unsigned later[3] = {rp_bits_at(word[0], word[1], 13), rp_bits_at(word[1], word[2], 13),
                               rp_bits_at(word[2], word[3], 13)}; /* from the precode's count on */
    for (; passed; passed &= passed - 1) {
        unsigned bit = rp_lowest_bit(passed), low = rp_bits_at(later[0], later[1], bit), used = 0;
        rp_u64 lengths = ((rp_u64)rp_bits_at(later[1], later[2], bit) << 32 | low) >> 4;
        lengths <<= 63 - 3 * (4 + (low & 15)); /* drops what follows them */
        RP_UNROLL
        for (unsigned shift = 0; shift < 63; shift += 9)
            used += search->shares[lengths >> shift & 511];
        if (used == RP_PRECODE_SPACE) {
            unsigned place = rp_atomic_add(&search->count, 1u);
            if (place < RP_MOST_CANDIDATES)
                search->candidates[place] = position + bit;
        }
    }
}

/* Among the positions from `from` to before `to`. */
RP_MATHS void rp_search_headers(rp_header_search *search, const unsigned *words, unsigned from, unsigned to,
                                unsigned end, bool may_be_final) {
    if (RP_THREAD == 0)
        search->count = 0;
    rp_block_sync();
    RP_BLOCK_FOR(i, (to - from + 31) / 32) {
        const unsigned *first = words + from / 32 + i;
        unsigned word[4];
        RP_UNROLL
        for (unsigned k = 0; k < 4; k++)
            word[k] = rp_bits_at(first[k], first[k + 1], from);
        rp_test_for_stored(search, word, from + 32 * i);
        rp_test_for_dynamic(search, word, from + 32 * i, may_be_final);
    }
    rp_block_sync();
    RP_BLOCK_FOR(i, rp_least(search->count, RP_MOST_CANDIDATES)) {
        if (rp_is_dynamic_header(words, search->candidates[i], end)) {
            rp_atomic_min(&search->first, search->candidates[i]);
            rp_atomic_max(&search->last_dynamic, search->candidates[i]);
        }
    }
    rp_block_sync();
}

RP_MATHS void rp_inflate_find(const rp_codec_job *job, unsigned block) {
    RP_SHARED rp_header_search search;
    const rp_zlib_stream *stream = rp_stream_with(job, block, false);
    const unsigned *words = (const unsigned *)job->packet;
    const unsigned span_bits = rp_inflate_plan_of(job)->span_bits, index = block - stream->first_span;
    const unsigned spans = rp_span_count(stream, span_bits), end = rp_blocks_end(stream);
    const unsigned first_header = 8 * (stream->start + 2);
    unsigned from = 8 * stream->start + index * span_bits, to = rp_least(from + span_bits, end);
    if (RP_THREAD == 0) {
        search.first = ~0u;
        search.last_dynamic = 0;
    }
    if (spans > 1) {
        RP_BLOCK_FOR(i, sizeof search.shares) {
            search.shares[i] = (unsigned char)(rp_code_share(i & 7, RP_PRECODE_SPACE) +
                                               rp_code_share(i >> 3 & 7, RP_PRECODE_SPACE) +
                                               rp_code_share(i >> 6, RP_PRECODE_SPACE));
        }
        for (bool has_start = false; from < to && !has_start; from += 32 * RP_SEARCH_WORDS) {
            rp_search_headers(&search, words, from, rp_least(from + 32 * RP_SEARCH_WORDS, to), end,
                              index == 0 || index + RP_FINAL_SPANS >= spans);
            has_start = index == 0 || search.first != ~0u;
        }
    }
    if (RP_THREAD != 0)
        return;
    rp_inflate_span span = {
        search.first == ~0u ? 0 : search.first, 0, search.last_dynamic, 0, 0, RP_UNLINKED, 0};
    if (index == 0) {
        const unsigned head = rp_peek_bits(words, first_header);
        span.start = first_header;
        span.offset = 0;
        if (search.last_dynamic <= first_header) /* after stored blocks, only fixed ones would go unseen */
            span.last_block = rp_block_name(first_header, head & 6 ? head : RP_FIXED_BLOCK << 1);
    }
    rp_stream_spans(job, stream)[index] = span;
}

#endif
