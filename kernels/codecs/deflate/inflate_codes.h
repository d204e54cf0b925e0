/* Deflate's block headers and Huffman codes (RFC 1951), for a block of one warp. */
#ifndef RP_KERNELS_INFLATE_CODES_H
#define RP_KERNELS_INFLATE_CODES_H

#include "kernels/codecs/deflate/format.h"
#include "kernels/codecs/deflate/inflate_plan.h"
#include "kernels/codecs/deflate/inflate_threads.h"

enum {
    RP_CODE_SPACE = 1 << RP_LONGEST_CODE,
    RP_LITERAL_TABLE_BITS = 10,
    RP_DISTANCE_TABLE_BITS = 8,

    /* A table's entry is a symbol times 16, plus its code's length. */
    RP_LONG_ENTRY = 0xfff0,
    RP_INVALID_ENTRY = 0xffe1,

    /* A cell is a byte, or this plus the distance less 1 to the cell that it repeats. */
    RP_MATCH_CELL = 0x8000,
};

/* Canonical codes, read from their highest bit, are in the order of their lengths. */
typedef struct rp_canonical_code {
    unsigned counts[RP_LONGEST_CODE + 1];
    unsigned limits[RP_LONGEST_CODE + 1]; /* the end of each length's share of RP_CODE_SPACE */
    int offsets[RP_LONGEST_CODE + 1];     /* from a code to its place among the sorted entries */
} rp_canonical_code;

/* In shared memory. */
typedef struct rp_block_decoder {
    unsigned words[RP_TILE_WORDS + 4]; /* of the stream */
    rp_canonical_code literals, distances;
    unsigned short literal_table[1 << RP_LITERAL_TABLE_BITS], sorted_literals[RP_LITERAL_SYMBOLS + 2];
    unsigned short distance_table[1 << RP_DISTANCE_TABLE_BITS], sorted_distances[RP_DISTANCE_SYMBOLS + 2];
    unsigned char lengths[RP_LITERAL_SYMBOLS + RP_DISTANCE_SYMBOLS + 4];
} rp_block_decoder;

RP_MATHS unsigned rp_peek_bits(const unsigned *words, unsigned at) {
    return rp_bits_at(words[at / 32], words[at / 32 + 1], at);
}

RP_MATHS unsigned rp_low_bits(unsigned bits, unsigned count) {
    return bits & ((1u << count) - 1);
}

/* A deflate block is known by its header's position. Fixed ones are all alike, and known by their headers. */
RP_MATHS unsigned rp_block_name(unsigned position, unsigned head) {
    return (head >> 1 & 3) == RP_FIXED_BLOCK ? head & 7 : position;
}

typedef struct rp_code_counts {
    unsigned literals, distances, precodes;
} rp_code_counts;

enum { RP_COUNTS_BITS = 17 }; /* of a dynamic block's header, before the precode's lengths */

RP_MATHS rp_code_counts rp_code_counts_of(unsigned head) {
    rp_code_counts counts = {257 + (head >> 3 & 31), 1 + (head >> 8 & 31), 4 + (head >> 13 & 15)};
    return counts;
}

/* How often a precode's symbol of 16 or more repeats a length. `bits` follow its code. */
RP_MATHS unsigned rp_length_repeats(unsigned symbol, unsigned bits, unsigned *at) {
    unsigned extra = symbol == 18 ? 7 : symbol - 14;
    *at += extra;
    return (symbol == 18 ? 11 : 3) + rp_low_bits(bits, extra);
}

RP_MATHS void rp_sort_code(rp_canonical_code *code, unsigned short *sorted, const unsigned char *lengths,
                           unsigned count) {
    RP_EACH_THREAD(length, RP_LONGEST_CODE + 1) code->counts[length] = 0;
    rp_block_sync();
    RP_UNROLL_BY(1)
    RP_BLOCK_FOR(symbol, count) {
        if (lengths[symbol])
            rp_block_count(&code->counts[lengths[symbol]]);
    }
    rp_block_sync();
    RP_EACH_THREAD(length, RP_LONGEST_CODE + 1) {
        unsigned first_code = 0, place = 0, own = code->counts[length];
        RP_UNROLL_BY(1)
        for (unsigned shorter = 1; shorter < length; shorter++) {
            first_code = 2 * (first_code + code->counts[shorter]);
            place += code->counts[shorter];
        }
        code->offsets[length] = (int)place - (int)first_code;
        code->limits[length] = (first_code + own) << (RP_LONGEST_CODE - length);
        RP_UNROLL_BY(4)
        for (unsigned symbol = 0, last = own ? count : 0; symbol < last; symbol++)
            if (lengths[symbol] == length)
                sorted[place++] = (unsigned short)(symbol << 4 | length);
    }
    rp_block_sync();
}

RP_MATHS unsigned rp_sorted_entry(const rp_canonical_code *code, const unsigned short *sorted, unsigned point,
                                  unsigned length) {
    return sorted[code->offsets[length] + (int)(point >> (RP_LONGEST_CODE - length))];
}

/* As in zlib, a code must be complete, or empty, or a single code of one bit. */
RP_MATHS bool rp_build_table(rp_canonical_code *code, unsigned short *sorted, unsigned short *table,
                             unsigned table_bits, const unsigned char *lengths, unsigned count) {
    rp_sort_code(code, sorted, lengths, count);
    const unsigned used = code->limits[RP_LONGEST_CODE], each = (1u << table_bits) / RP_INFLATE_LANES;
    if (used > RP_CODE_SPACE || (used < RP_CODE_SPACE && used != code->limits[1]))
        return false;
    RP_EACH_THREAD(lane, RP_INFLATE_LANES) {
        unsigned length = 0, limit = 0;
        RP_UNROLL_BY(1)
        for (unsigned index = lane * each; index < (lane + 1) * each; index++) {
            unsigned point = index << (RP_LONGEST_CODE - table_bits);
            RP_UNROLL_BY(1)
            while (point >= limit && length <= table_bits)
                limit = code->limits[++length];
            unsigned entry = point >= used ? RP_INVALID_ENTRY : RP_LONG_ENTRY;
            if (length <= table_bits)
                entry = rp_sorted_entry(code, sorted, point, length);
            table[rp_bits_reversed(index) >> (32 - table_bits)] = (unsigned short)entry;
        }
    }
    rp_block_sync();
    return true;
}

RP_MATHS unsigned rp_long_entry(const rp_canonical_code *code, const unsigned short *sorted,
                                unsigned table_bits, unsigned bits) {
    unsigned point = rp_bits_reversed(bits) >> (32 - RP_LONGEST_CODE), length = table_bits + 1;
    RP_UNROLL
    for (unsigned shorter = table_bits + 1; shorter < RP_LONGEST_CODE; shorter++)
        length += point >= code->limits[shorter];
    return rp_sorted_entry(code, sorted, point, length);
}

/* From the bits after a dynamic header's counts. The precode borrows the distances' table. */
RP_MATHS bool rp_read_code_lengths(rp_block_decoder *self, rp_code_counts counts, unsigned *position) {
    unsigned at = *position, total = counts.literals + counts.distances;
    RP_EACH_THREAD(symbol, RP_PRECODE_SYMBOLS) {
        unsigned place = rp_precode_place(symbol);
        self->lengths[symbol] = place < counts.precodes ? rp_peek_bits(self->words, at + 3 * place) & 7 : 0;
    }
    at += 3 * counts.precodes;
    if (!rp_build_table(&self->distances, self->sorted_distances, self->distance_table, RP_PRECODE_BITS,
                        self->lengths, RP_PRECODE_SYMBOLS) ||
        self->distances.limits[RP_LONGEST_CODE] != RP_CODE_SPACE)
        return false;
    /* All threads decode the same, so that none need be told the outcome. */
    for (unsigned done = 0, length = 0; done < total;) {
        unsigned bits = rp_peek_bits(self->words, at);
        unsigned entry = self->distance_table[rp_low_bits(bits, RP_PRECODE_BITS)], symbol = entry >> 4;
        at += entry & 15;
        if (symbol < 16) {
            length = symbol;
            if (RP_THREAD == 0)
                self->lengths[done] = (unsigned char)length;
            done++;
            continue;
        }
        unsigned repeats = rp_length_repeats(symbol, bits >> (entry & 15), &at);
        if (repeats > total - done || (symbol == 16 && done == 0))
            return false;
        length = symbol == 16 ? length : 0;
        RP_UNROLL_BY(1)
        RP_BLOCK_FOR(i, repeats) self->lengths[done + i] = (unsigned char)length;
        done += repeats;
    }
    *position = at;
    return true;
}

/* Of a fixed or dynamic block. `at` is its header's position in `words`, and moves past that. */
RP_MATHS bool rp_read_codes(rp_block_decoder *self, unsigned head, unsigned *at) {
    rp_code_counts counts = {RP_LITERAL_SYMBOLS + 2, RP_DISTANCE_SYMBOLS + 2, 0};
    if ((head >> 1 & 3) == RP_FIXED_BLOCK) {
        *at += 3;
        RP_UNROLL_BY(1)
        RP_BLOCK_FOR(i, counts.literals + counts.distances)
        self->lengths[i] = i >= counts.literals ? 5 : i < 144 || i >= 280 ? 8 : i < 256 ? 9 : 7;
    } else {
        *at += RP_COUNTS_BITS;
        counts = rp_code_counts_of(head);
        if ((head >> 1 & 3) != RP_DYNAMIC_BLOCK || counts.literals > RP_LITERAL_SYMBOLS ||
            counts.distances > RP_DISTANCE_SYMBOLS || !rp_read_code_lengths(self, counts, at))
            return false;
    }
    rp_block_sync();
    return self->lengths[RP_BLOCK_END_SYMBOL] &&
           rp_build_table(&self->literals, self->sorted_literals, self->literal_table, RP_LITERAL_TABLE_BITS,
                          self->lengths, counts.literals) &&
           rp_build_table(&self->distances, self->sorted_distances, self->distance_table,
                          RP_DISTANCE_TABLE_BITS, self->lengths + counts.literals, counts.distances);
}

/* Lengths and distances, less their least, are like floats: a symbol holds an exponent and the first `kept`
 * bits after the leading one, and the other bits follow it. */
RP_MATHS unsigned rp_read_amount(unsigned symbol, unsigned kept, unsigned bits, unsigned *at) {
    unsigned extra = rp_most(symbol >> kept, 1) - 1;
    *at += extra;
    return (symbol - (extra << kept)) << extra | rp_low_bits(bits, extra);
}

/* So many equal cells. With none, `cell` tells why. */
typedef struct rp_cell_run {
    unsigned count, cell;
} rp_cell_run;

enum { RP_BLOCK_ENDED = 1, RP_INVALID_CODE };

/* Decodes a literal or a match. `at` moves on by 1 to 48 bits. */
RP_MATHS rp_cell_run rp_next_run(const rp_block_decoder *self, unsigned *at) {
    unsigned bits = rp_peek_bits(self->words, *at);
    unsigned entry = self->literal_table[rp_low_bits(bits, RP_LITERAL_TABLE_BITS)];
    if (entry == RP_LONG_ENTRY)
        entry = rp_long_entry(&self->literals, self->sorted_literals, RP_LITERAL_TABLE_BITS, bits);
    *at += entry & 15;
    rp_cell_run run = {1, entry >> 4};
    if (entry < RP_BLOCK_END_SYMBOL << 4)
        return run;

    const unsigned stop = run.cell == RP_BLOCK_END_SYMBOL ? RP_BLOCK_ENDED : RP_INVALID_CODE;
    const rp_cell_run none = {0, stop};
    unsigned symbol = run.cell - (RP_BLOCK_END_SYMBOL + 1);
    if (symbol > 28)
        return none;
    run.count = symbol == 28 ? 258 : 3 + rp_read_amount(symbol, 2, bits >> (entry & 15), at);
    bits = rp_peek_bits(self->words, *at);
    entry = self->distance_table[rp_low_bits(bits, RP_DISTANCE_TABLE_BITS)];
    if (entry == RP_LONG_ENTRY)
        entry = rp_long_entry(&self->distances, self->sorted_distances, RP_DISTANCE_TABLE_BITS, bits);
    if (entry >= RP_DISTANCE_SYMBOLS << 4)
        return none;
    *at += entry & 15;
    run.cell = RP_MATCH_CELL | rp_read_amount(entry >> 4, 1, bits >> (entry & 15), at);
    return run;
}

#endif
