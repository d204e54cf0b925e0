/* Turns a segment into literals and matches, and counts their symbols. The tokens are those of a greedy pass
 * from its start: each thread finds where that pass would leave its stretch, for every place at which it
 * might enter, and one thread then follows it from stretch to stretch. */
#ifndef RP_KERNELS_DEFLATE_ENCODE_PARSE_H
#define RP_KERNELS_DEFLATE_ENCODE_PARSE_H

#include "kernels/codecs/deflate/encode_candidates.h"
#include "kernels/codecs/deflate/encode_costs.h"

/* A measured cell: the exit in 9 bits, from the stretch's start; the length less 3 in 8, or 0 for a literal;
 * and the distance less 1. */
enum { RP_EXIT_MASK = 511, RP_LENGTH_SHIFT = 9, RP_DISTANCE_SHIFT = 17 };

typedef struct rp_parser {
    union {
        unsigned cells[RP_PARSED_CELLS];
        rp_code_tree tree; /* after the last tile */
    };
    unsigned counts[2 * RP_SYMBOL_COUNT];  /* the second half is of the bytes within matches */
    unsigned matches[RP_PARSED_STRETCHES]; /* a bit for each byte at which one could begin */
    unsigned short entries[RP_PARSED_STRETCHES];
    unsigned short hints[RP_PARSED_STRETCHES]; /* the distance of a long match in an earlier tile */
    unsigned next;                             /* where the pass enters the next tile */
} rp_parser;

RP_MATHS unsigned rp_match_length(const rp_segment_view *at, unsigned place, unsigned distance) {
    unsigned most = rp_least(RP_LONGEST_MATCH, at->end - place);
    for (unsigned length = RP_SHORTEST_MATCH; length < most; length += 4) {
        unsigned changes = rp_four_bytes(at->filtered, place + length) ^
                           rp_four_bytes(at->filtered, place + length - distance);
        if (changes)
            return rp_least(length + rp_lowest_bit(changes) / 8, most);
    }
    return most;
}

typedef struct rp_repeat {
    unsigned length, distance;
} rp_repeat;

RP_MATHS void rp_try_candidate(const rp_segment_view *at, unsigned place, unsigned distance,
                               rp_repeat *best) {
    if (!distance || distance == best->distance ||
        (best->length == RP_LONGEST_MATCH && distance > best->distance))
        return;
    unsigned length = rp_match_length(at, place, distance);
    if (length + (distance < best->distance) > best->length)
        best->length = length, best->distance = distance;
}

/* Goes backwards, so a byte can join the match after it without a new comparison. Returns where matches
 * begin. */
RP_MATHS unsigned rp_measure_stretch(const rp_segment_view *at, const rp_hash_table *table, unsigned start,
                                     unsigned *cells, unsigned short *hint) {
    enum { PROMISING = 8, LONG = 64 }; /* after a shorter match, the data is taken for noise */
    rp_repeat match = {0, 0};
    unsigned exit = RP_STRETCH_BYTES, matches = 0;
    for (int i = RP_STRETCH_BYTES - 1; i >= 0; i--) {
        unsigned place = start + i, candidate = cells[i], cell = 0;
        if (match.length &&
            (candidate == match.distance ||
             (place >= match.distance && at->filtered[place] == at->filtered[place - match.distance])))
            match.length = rp_least(match.length + 1, RP_LONGEST_MATCH);
        else
            match.length = match.distance = 0;
        rp_try_candidate(at, place, candidate, &match);
        if (table && i == RP_STRETCH_BYTES - 1) {
            rp_try_candidate(at, place, rp_guessed_candidate(at, place, at->task->row_bytes), &match);
            rp_try_candidate(at, place, rp_guessed_candidate(at, place, *hint), &match);
        }
        if (table && candidate > 2 && match.length >= PROMISING && match.length < RP_LONGEST_MATCH)
            rp_try_candidate(at, place, rp_far_candidate(at, table, place), &match);
        if (match.length) {
            unsigned end = i + match.length;
            exit = end < RP_STRETCH_BYTES ? cells[end] & RP_EXIT_MASK : end;
            cell = (match.length - 3) << RP_LENGTH_SHIFT | (match.distance - 1) << RP_DISTANCE_SHIFT;
            matches |= 1u << i;
        }
        cells[i] = cell | exit;
    }
    if (table && match.length >= LONG && match.distance > 2)
        *hint = match.distance;
    return matches;
}

RP_MATHS void rp_follow_exits(rp_parser *parser) {
    unsigned place = parser->next;
    while (place < RP_PARSED_BYTES) {
        parser->entries[place / RP_STRETCH_BYTES] = place % RP_STRETCH_BYTES;
        place = (place & -RP_STRETCH_BYTES) + (parser->cells[rp_cell_of(place)] & RP_EXIT_MASK);
    }
    parser->next = place - RP_PARSED_BYTES;
}

RP_MATHS unsigned rp_bits_from(unsigned first) {
    return first < 32 ? ~0u << first : 0;
}

RP_MATHS rp_token_marks rp_take_matches(const rp_segment_view *at, rp_parser *parser, unsigned stretch,
                                        unsigned start) {
    rp_token_marks marks = {rp_bits_from(parser->entries[stretch]), 0};
    for (unsigned left; (left = marks.literals & parser->matches[stretch]);) {
        unsigned i = rp_lowest_bit(left), cell = parser->cells[rp_cell_of(stretch * RP_STRETCH_BYTES) + i];
        unsigned length = (cell >> RP_LENGTH_SHIFT & 255) + 3, distance = (cell >> RP_DISTANCE_SHIFT) + 1;
        marks.matches |= 1u << i;
        marks.literals &= ~rp_bits_from(i) | rp_bits_from(i + length);
        rp_block_count(&parser->counts[rp_code_length(length).symbol]);
        rp_block_count(&parser->counts[rp_code_distance(distance).symbol]);
        unsigned char *token = at->tokens + start + i;
        token[0] = length - 3, token[1] = distance - 1, token[2] = (distance - 1) >> 8;
    }
    return marks;
}

RP_MATHS void rp_take_stretch(const rp_segment_view *at, rp_parser *parser, unsigned stretch,
                              unsigned start) {
    rp_token_marks marks = rp_take_matches(at, parser, stretch, start);
    unsigned inside = ~rp_bits_from(at->end - start), words[RP_STRETCH_BYTES / 4];
    marks.literals &= inside;
    at->marks[start / RP_STRETCH_BYTES] = marks;
    rp_load_pairs((const char *)at->filtered + start, words);
    rp_load_pairs((const char *)at->filtered + start + 16, words + 4);
    RP_UNROLL
    for (unsigned i = 0; i < RP_STRETCH_BYTES; i++)
        if (inside >> i & 1)
            rp_block_count(&parser->counts[(marks.literals >> i & 1 ? 0 : RP_SYMBOL_COUNT) +
                                           (words[i / 4] >> i % 4 * 8 & 255)]);
}

RP_MATHS void rp_parse_tile(const rp_segment_view *at, rp_hash_table *table, rp_parser *parser,
                            unsigned tile) {
    RP_BLOCK_FOR(i, RP_PARSED_STRETCHES) {
        parser->entries[i] = RP_STRETCH_BYTES;
        parser->matches[i] =
            rp_measure_stretch(at, table, tile + i * RP_STRETCH_BYTES,
                               parser->cells + rp_cell_of(i * RP_STRETCH_BYTES), &parser->hints[i]);
    }
    rp_block_sync();
    if (RP_THREAD == 0)
        rp_follow_exits(parser);
    rp_block_sync();
    RP_BLOCK_FOR(i, RP_PARSED_STRETCHES) {
        unsigned start = tile + i * RP_STRETCH_BYTES;
        if (start < at->end)
            rp_take_stretch(at, parser, i, start);
        if (table && start + RP_STRETCH_BYTES < at->end)
            rp_hash_stretch(at, table, start);
    }
    rp_block_sync();
}

RP_MATHS void rp_copy_to_tokens(const rp_segment_view *at) {
    RP_BLOCK_FOR(i, (at->end - at->start + 15) / 16) {
        unsigned words[4], place = at->start + 16 * i;
        rp_load_pairs((const char *)at->filtered + place, words);
        rp_store_pairs((char *)at->tokens + place, words);
    }
}

/* Chance repeats in noise can take more bits than their bytes would. Then all matches are dropped. */
RP_MATHS void rp_keep_cheaper(const rp_segment_view *at, rp_parser *parser) {
    unsigned *plain_counts = parser->counts + RP_SYMBOL_COUNT, size = at->end - at->start;
    RP_BLOCK_FOR(i, RP_FIRST_LENGTH) {
        parser->counts[i] += i == RP_BLOCK_END_SYMBOL;
        plain_counts[i] += parser->counts[i];
    }
    rp_block_sync();
    unsigned matched = rp_estimate_bits(parser->counts, 0), plain = rp_estimate_bits(plain_counts, 0);
    bool drops = plain < matched;
    /* Where a few symbols fill the code, their whole numbers of bits can decide. */
    if (plain < 4 * size && 4 * plain < 5 * matched && 4 * matched < 5 * plain) {
        unsigned exactly_matched = rp_estimate_bits(parser->counts, &parser->tree);
        drops = rp_estimate_bits(plain_counts, &parser->tree) < exactly_matched;
    }
    RP_BLOCK_FOR(i, RP_SYMBOL_COUNT) {
        at->record->counts[i] = i == RP_BLOCK_END_SYMBOL ? 0 : drops ? plain_counts[i] : parser->counts[i];
    }
    if (RP_THREAD == 0)
        at->record->estimated_bits = drops ? plain : matched;
    if (!drops)
        return;
    rp_copy_to_tokens(at);
    RP_BLOCK_FOR(i, (size + RP_STRETCH_BYTES - 1) / RP_STRETCH_BYTES) {
        rp_token_marks marks = {~rp_bits_from(size - i * RP_STRETCH_BYTES), 0};
        at->marks[at->start / RP_STRETCH_BYTES + i] = marks;
    }
}

RP_MATHS void rp_parse_segment(const rp_codec_job *job, unsigned block, rp_hash_table *table) {
    RP_SHARED rp_parser parser;
    const rp_segment_view at = rp_view_segment(job, block);
    rp_copy_to_tokens(&at);
    RP_BLOCK_FOR(i, 2 * RP_SYMBOL_COUNT) {
        parser.counts[i] = 0;
    }
    RP_BLOCK_FOR(i, RP_PARSED_STRETCHES) {
        parser.hints[i] = 0;
    }
    if (RP_THREAD == 0)
        parser.next = 0;
    if (table)
        rp_hash_window(&at, table);
    for (unsigned tile = at.start; tile < at.end; tile += RP_PARSED_BYTES) {
        rp_find_candidates(&at, tile, table, parser.cells);
        rp_parse_tile(&at, table, &parser, tile);
    }
    rp_keep_cheaper(&at, &parser);
}

RP_MATHS void rp_deflate_runs(const rp_codec_job *job, unsigned block) {
    rp_parse_segment(job, block, 0);
}

RP_MATHS void rp_deflate_matches(const rp_codec_job *job, unsigned block) {
    RP_SHARED rp_hash_table table;
    rp_parse_segment(job, block, &table);
}

#endif
