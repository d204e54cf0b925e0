/* A warp decodes a tile of a block's codes, a stretch for each lane. Huffman codes that are decoded from a
 * wrong bit soon fall into step, so a lane starts a little early, and again only if it did not. */
#ifndef RP_KERNELS_INFLATE_TILE_H
#define RP_KERNELS_INFLATE_TILE_H

#include "kernels/codecs/deflate/inflate_codes.h"

enum { RP_STRETCH_BITS = 32 * RP_STRETCH_WORDS, RP_TILE_BITS = 32 * RP_TILE_WORDS, RP_LEAD_IN_BITS = 128 };

/* In shared memory. Positions are in the decoder's `words`. */
typedef struct rp_stretches {
    unsigned starts[RP_INFLATE_LANES], ends[RP_INFLATE_LANES], cells[RP_INFLATE_LANES];
    unsigned char stops[RP_INFLATE_LANES]; /* 0, RP_BLOCK_ENDED or RP_INVALID_CODE */
} rp_stretches;

/* The first code at or after `to`, as it seems from `at`. */
RP_MATHS unsigned rp_fall_into_step(const rp_block_decoder *decoder, unsigned at, unsigned to) {
    while (at < to)
        rp_next_run(decoder, &at);
    return at;
}

RP_MATHS void rp_count_stretch(const rp_block_decoder *decoder, rp_stretches *all, unsigned lane,
                               unsigned to) {
    unsigned at = all->starts[lane], cells = 0;
    rp_cell_run run = {1, 0};
    while (at < to && run.count) {
        run = rp_next_run(decoder, &at);
        cells += run.count;
    }
    all->ends[lane] = at;
    all->cells[lane] = cells;
    all->stops[lane] = (unsigned char)(run.count ? 0 : run.cell);
}

/* Of the codes that start from `from` to before `to`, as far as the block's end. Returns how many stretches
 * they fill, and adds the rounds that it took. */
RP_MATHS unsigned rp_find_stretches(const rp_block_decoder *decoder, rp_stretches *all, unsigned from,
                                    unsigned to, unsigned *rounds) {
    const unsigned lanes = (to - from + RP_STRETCH_BITS - 1) / RP_STRETCH_BITS;
    RP_EACH_THREAD(lane, lanes) {
        unsigned first = from + lane * RP_STRETCH_BITS;
        all->starts[lane] = lane ? rp_fall_into_step(decoder, first - RP_LEAD_IN_BITS, first) : from;
    }
    /* Each round settles at least the first lane that is wrong. */
    for (unsigned wrong = ~0u;;) {
        ++*rounds;
        RP_EACH_THREAD(lane, lanes) {
            if (wrong >> lane & 1)
                rp_count_stretch(decoder, all, lane, rp_least(from + (lane + 1) * RP_STRETCH_BITS, to));
        }
        rp_block_sync();
        unsigned stopped = wrong = 0;
        RP_EACH_THREAD(lane, lanes) {
            stopped |= (unsigned)(all->stops[lane] || lane == lanes - 1) << lane;
            if (lane && !all->stops[lane - 1] && all->starts[lane] != all->ends[lane - 1]) {
                all->starts[lane] = all->ends[lane - 1];
                wrong |= 1u << lane;
            }
        }
        wrong = rp_lane_bits(wrong);
        stopped = rp_lane_bits(stopped);
        rp_block_sync();
        if (!(wrong & (stopped ^ (stopped - 1))))
            return rp_lowest_bit(stopped) + 1;
    }
}

RP_MATHS void rp_note_stretches(const rp_stretches *all, unsigned lanes, unsigned from, rp_tile_note *note) {
    RP_EACH_THREAD(lane, lanes) {
        note->stretches[lane] = all->cells[lane] << 8 | (all->starts[lane] - from - lane * RP_STRETCH_BITS);
    }
    if (RP_THREAD == 0) {
        note->end = (unsigned short)all->ends[lanes - 1];
        note->lanes = (unsigned char)lanes;
        note->stop = all->stops[lanes - 1];
    }
}

/* Stands in for rp_find_stretches. Every stretch gets the last one's end. */
RP_MATHS unsigned rp_recall_stretches(rp_stretches *all, unsigned from, const rp_tile_note *note) {
    RP_EACH_THREAD(lane, note->lanes) {
        all->starts[lane] = from + lane * RP_STRETCH_BITS + (note->stretches[lane] & 255);
        all->cells[lane] = note->stretches[lane] >> 8;
        all->ends[lane] = note->end;
        all->stops[lane] = note->stop;
    }
    rp_block_sync();
    return note->lanes;
}

/* Stores those of a group's cells that are among the `count` from `first` on. */
RP_MATHS void rp_store_cells(unsigned short *cells, unsigned group, const unsigned words[4], unsigned first,
                             unsigned count) {
    if (group >= first && group + RP_CELL_GROUP <= first + count) {
        rp_store_pairs((char *)(cells + group), words);
        return;
    }
    RP_UNROLL
    for (unsigned i = 0; i < RP_CELL_GROUP; i++)
        if (group + i - first < count)
            cells[group + i] = (unsigned short)rp_half_word(words, i);
}

/* Makes one cell a turn, so that all lanes store their groups together. False if a match reaches back
 * beyond the window, or the stream's start. */
RP_MATHS bool rp_emit_stretch(const rp_block_decoder *decoder, unsigned at, unsigned short *cells,
                              unsigned first, unsigned count, unsigned window) {
    rp_cell_run run = {0, 0};
    bool is_too_far = false;
    for (unsigned group = first - first % RP_CELL_GROUP; group < first + count; group += RP_CELL_GROUP) {
        unsigned words[4] = {0, 0, 0, 0};
        RP_UNROLL
        for (unsigned i = 0; i < RP_CELL_GROUP; i++) {
            if (group + i - first < count) {
                if (run.count == 0) {
                    run = rp_next_run(decoder, &at);
                    if (run.count > 1)
                        is_too_far |= run.cell - RP_MATCH_CELL >= rp_least(group + i, window);
                }
                run.count--;
            }
            words[i / 2] |= run.cell << i % 2 * 16;
        }
        rp_store_cells(cells, group, words, first, count);
        RP_UNROLL_BY(1)
        for (; run.count >= RP_CELL_GROUP; run.count -= RP_CELL_GROUP) {
            words[0] = words[1] = words[2] = words[3] = run.cell * 0x10001;
            group += RP_CELL_GROUP;
            rp_store_pairs((char *)(cells + group), words);
        }
    }
    return !is_too_far;
}

#endif
