/* Gives each byte of a tile a candidate: a distance at which its next four bytes have come before, or 0. */
#ifndef RP_KERNELS_DEFLATE_ENCODE_CANDIDATES_H
#define RP_KERNELS_DEFLATE_ENCODE_CANDIDATES_H

#include "kernels/codecs/deflate/encode_job.h"

enum {
    RP_PARSED_BYTES = 4096,
    RP_PARSED_STRETCHES = RP_PARSED_BYTES / RP_STRETCH_BYTES,
    RP_PARSED_CELLS = RP_PARSED_BYTES + RP_PARSED_STRETCHES,
    RP_WINDOW_BYTES = 32768,
    RP_HASHES = 10240,
    RP_LONG_HASHES = 2048,
    RP_HASH_BITS = 14,
    RP_HASHED = 1 << 30, /* a cell holds a hash, and no distance yet */
};

/* A spare cell after each stretch keeps the threads in different banks. */
RP_MATHS unsigned rp_cell_of(unsigned place) {
    return place + place / RP_STRETCH_BYTES;
}

/* Where each hash was last seen, from a window's length before the segment. The long hashes follow. */
typedef union rp_hash_table {
    unsigned short places[RP_HASHES + RP_LONG_HASHES];
    unsigned pairs[(RP_HASHES + RP_LONG_HASHES) / 2];
} rp_hash_table;

RP_MATHS unsigned rp_four_bytes(const unsigned char *bytes, unsigned place) {
    const unsigned *words = (const unsigned *)bytes + place / 4;
    return rp_bits_at(words[0], words[1], 8 * place);
}

/* The cells of a word's bytes. A run of bytes or of pairs has its distance at once. It is not hashed, so the
 * table keeps the run's start, where a longer match begins. */
RP_MATHS void rp_examine_word(const rp_segment_view *at, unsigned place, bool hashes, unsigned cells[4]) {
    const unsigned *word = (const unsigned *)(at->filtered + place);
    unsigned before = place ? word[-1] : 0, own = word[0], after = word[1];
    unsigned two_back = rp_bits_at(before, own, 16), one_back = rp_bits_at(before, own, 24);
    RP_UNROLL
    for (unsigned k = 0; k < 4; k++) {
        unsigned four = rp_bits_at(own, after, 8 * k);
        cells[k] = hashes ? RP_HASHED | (unsigned)((rp_u64)(four * 0x9e3779b1u) * RP_HASHES >> 32) : 0;
        if (four == two_back && place + k >= 2)
            cells[k] = 2;
        if (four == one_back && place + k >= 1)
            cells[k] = 1;
        if (place + k + RP_SHORTEST_MATCH > at->end)
            cells[k] = 0;
        two_back = one_back;
        one_back = four;
    }
}

RP_MATHS void rp_examine_tile(const rp_segment_view *at, unsigned tile, bool hashes, unsigned *cells) {
    RP_BLOCK_FOR(i, RP_PARSED_BYTES / 4) {
        unsigned four[4] = {0, 0, 0, 0};
        if (tile + 4 * i < at->end)
            rp_examine_word(at, tile + 4 * i, hashes, four);
        RP_UNROLL
        for (unsigned k = 0; k < 4; k++)
            cells[rp_cell_of(4 * i) + k] = four[k];
    }
    rp_block_sync();
}

RP_MATHS void rp_raise_place(rp_hash_table *table, unsigned hash, unsigned place) {
    unsigned *pair = &table->pairs[hash / 2], shift = hash % 2 * 16, seen;
    do
        seen = rp_atomic_read(pair);
    while ((seen >> shift & 0xffff) < place &&
           !rp_atomic_replace(pair, seen, (seen & ~(0xffffu << shift)) | place << shift));
}

/* Of a stretch's length of bytes. In a gradient the nearest match is short, as the same few words recur, and
 * this finds the pattern's true period. */
RP_MATHS unsigned rp_long_hash(const unsigned char *bytes, unsigned place) {
    unsigned hash = 0;
    RP_UNROLL
    for (unsigned i = 0; i < RP_STRETCH_BYTES; i += 4)
        hash = (hash ^ hash >> 15 ^ rp_four_bytes(bytes, place + i)) * 0x9e3779b1u;
    return RP_HASHES + hash / (0x80000000u / RP_LONG_HASHES * 2);
}

RP_MATHS void rp_hash_stretch(const rp_segment_view *at, rp_hash_table *table, unsigned start) {
    rp_raise_place(table, rp_long_hash(at->filtered, start), RP_WINDOW_BYTES + start - at->start);
}

RP_MATHS bool rp_repeats_at(const rp_segment_view *at, unsigned place, unsigned distance) {
    return distance <= rp_least(place, RP_WINDOW_BYTES) &&
           rp_four_bytes(at->filtered, place) == rp_four_bytes(at->filtered, place - distance);
}

/* A second candidate, among the stretches of earlier tiles. */
RP_MATHS unsigned rp_far_candidate(const rp_segment_view *at, const rp_hash_table *table, unsigned place) {
    if (place + RP_STRETCH_BYTES > at->end)
        return 0;
    unsigned distance =
        RP_WINDOW_BYTES + place - at->start - table->places[rp_long_hash(at->filtered, place)];
    return rp_repeats_at(at, place, distance) ? distance : 0;
}

/* The tables can lose a long row, say, before the next repeats it. */
RP_MATHS unsigned rp_guessed_candidate(const rp_segment_view *at, unsigned place, unsigned distance) {
    return place + RP_SHORTEST_MATCH <= at->end && rp_repeats_at(at, place, distance) ? distance : 0;
}

/* Goes backwards, so that few entries change twice. */
RP_MATHS void rp_hash_window(const rp_segment_view *at, rp_hash_table *table) {
    RP_BLOCK_FOR(i, (RP_HASHES + RP_LONG_HASHES) / 2) {
        table->pairs[i] = 0;
    }
    rp_block_sync();
    RP_BLOCK_FOR(i, rp_least(at->start, RP_WINDOW_BYTES) / 4) {
        unsigned back = 4 * (i + 1), four[4];
        rp_examine_word(at, at->start - back, true, four);
        RP_UNROLL
        for (unsigned k = 0; k < 4; k++)
            if (four[k] & RP_HASHED)
                rp_raise_place(table, four[k] - RP_HASHED, RP_WINDOW_BYTES - back + k);
    }
    RP_BLOCK_FOR(i, rp_least(at->start, RP_WINDOW_BYTES) / RP_STRETCH_BYTES) {
        rp_hash_stretch(at, table, at->start - (i + 1) * RP_STRETCH_BYTES);
    }
}

/* Replaces each hash by the distance to its last place. `first` is the tile's place, as the table counts. */
#ifdef __CUDACC__
RP_MATHS void rp_look_up_hashes(rp_hash_table *table, unsigned first, unsigned *cells) {
    enum { NEAR_SHIFT = 16, IS_LAST = 1 << 24 };
    const unsigned lane = threadIdx.x % 32;
    /* All warps find the equal hashes within each stretch. One then takes the stretches in order. */
    RP_BLOCK_FOR(i, RP_PARSED_BYTES) {
        unsigned cell = cells[rp_cell_of(i)], equal = __ballot_sync(RP_WHOLE_WARP, cell & RP_HASHED);
        RP_UNROLL
        for (int bit = 0; bit < RP_HASH_BITS; bit++) {
            unsigned set = __ballot_sync(RP_WHOLE_WARP, cell & 1 << bit);
            equal &= cell & 1 << bit ? set : ~set;
        }
        unsigned earlier = equal & ((1u << lane) - 1), near = earlier ? lane - rp_highest_bit(earlier) : 0;
        if (cell & RP_HASHED)
            cells[rp_cell_of(i)] = cell | near << NEAR_SHIFT | (equal >> lane == 1 ? IS_LAST : 0);
    }
    rp_block_sync();
    for (unsigned i = threadIdx.x; threadIdx.x < 32 && i < RP_PARSED_BYTES; i += 32) {
        unsigned cell = cells[rp_cell_of(i)], hash = cell & 0xffff, near = cell >> NEAR_SHIFT & 31;
        unsigned far = first + i - table->places[hash];
        __syncwarp();
        if (cell & IS_LAST)
            table->places[hash] = first + i;
        if (cell & RP_HASHED)
            cells[rp_cell_of(i)] = near ? near : far;
        __syncwarp();
    }
    rp_block_sync();
}
#else
RP_MATHS void rp_look_up_hashes(rp_hash_table *table, unsigned first, unsigned *cells) {
    for (unsigned i = 0; i < RP_PARSED_BYTES; i++) {
        unsigned *cell = &cells[rp_cell_of(i)];
        if (*cell & RP_HASHED) {
            unsigned short *last = &table->places[*cell - RP_HASHED];
            *cell = first + i - *last;
            *last = first + i;
        }
    }
}
#endif

/* Without a table, only runs are found. */
RP_MATHS void rp_find_candidates(const rp_segment_view *at, unsigned tile, rp_hash_table *table,
                                 unsigned *cells) {
    rp_examine_tile(at, tile, table != 0, cells);
    if (!table)
        return;
    rp_look_up_hashes(table, RP_WINDOW_BYTES + tile - at->start, cells);
    RP_BLOCK_FOR(i, rp_least(RP_PARSED_BYTES, at->end - tile)) {
        if (!rp_repeats_at(at, tile + i, cells[rp_cell_of(i)]))
            cells[rp_cell_of(i)] = 0;
    }
    rp_block_sync();
}

#endif
