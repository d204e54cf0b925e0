#include "formats/image/png/huffman.h"

#include <string.h>

enum { SMALL_TABLE_BITS = 8, LITERALS = 256, ONE_LITERAL = 1 << 8 };

/* Codes are sent from their highest bit, and all else from its lowest. */
static uint32_t reversed(uint32_t code, int length) {
    code = __builtin_bswap16(code);
    code = (code & 0x0f0f) << 4 | (code >> 4 & 0x0f0f);
    code = (code & 0x3333) << 2 | (code >> 2 & 0x3333);
    code = (code & 0x5555) << 1 | (code >> 1 & 0x5555);
    return code >> (16 - length);
}

static bool sort_symbols(rp_huffman *code, const uint8_t *lengths, int count) {
    memset(code->counts, 0, sizeof code->counts);
    for (int symbol = 0; symbol < count; symbol++)
        code->counts[lengths[symbol]]++;
    int next[RP_HUFFMAN_LONGEST + 1], used = 0, unused = 1;
    for (int length = 1; length <= RP_HUFFMAN_LONGEST; length++) {
        next[length] = used;
        used += code->counts[length];
        unused = 2 * unused - code->counts[length];
    }
    for (int symbol = 0; symbol < count; symbol++)
        if (lengths[symbol])
            code->symbols[next[lengths[symbol]]++] = symbol;
    return unused == 0 || used == 0 || (used == 1 && code->counts[1] == 1);
}

/* The literals that have been entered, by length. */
typedef struct literal_list {
    int ends[RP_HUFFMAN_TABLE_BITS + 1];
    uint32_t indices[LITERALS], entries[LITERALS];
} literal_list;

static void enter_pairs(uint32_t *table, const literal_list *list, int total) {
    for (int length = 1; length < total; length++) {
        int first_second = list->ends[total - length - 1], end = list->ends[total - length];
        for (int a = list->ends[length - 1]; a < list->ends[length]; a++) {
            uint32_t index = list->indices[a], entry = list->entries[a] + ONE_LITERAL + total - length;
            for (int b = first_second; b < end; b++)
                table[index | list->indices[b] << length] = entry | list->entries[b] >> 16 << 24;
        }
    }
}

/* The table doubles for each length, which repeats the shorter codes for both values of the new bit. */
bool rp_huffman_build(rp_huffman *code, const uint8_t *lengths, int count, bool with_literals) {
    if (!sort_symbols(code, lengths, count))
        return false;
    int table_bits = with_literals ? RP_HUFFMAN_TABLE_BITS : SMALL_TABLE_BITS, literals = 0;
    code->mask = (1U << table_bits) - 1;
    code->table[0] = 0;
    literal_list list;
    list.ends[0] = 0;
    const uint16_t *symbol = code->symbols;
    uint32_t next_code = 0;
    for (int length = 1; length <= table_bits; length++, next_code *= 2) {
        memcpy(code->table + (1 << (length - 1)), code->table, sizeof *code->table << (length - 1));
        for (int i = 0; i < code->counts[length]; i++, symbol++) {
            uint32_t index = reversed(next_code++, length), entry = *symbol << 16 | length;
            if (with_literals && *symbol < LITERALS) {
                entry += ONE_LITERAL;
                list.indices[literals] = index;
                list.entries[literals++] = entry;
            }
            code->table[index] = entry;
        }
        list.ends[length] = literals;
        enter_pairs(code->table, &list, length);
    }
    return true;
}

uint32_t rp_huffman_search(const rp_huffman *code, uint64_t bits) {
    /* `rank` is the place of the bits so far among all codes and prefixes of their length. */
    size_t rank = 0, shorter = 0;
    for (int length = 1; length <= RP_HUFFMAN_LONGEST; length++, bits >>= 1) {
        rank = 2 * rank + (bits & 1);
        if (rank < code->counts[length])
            return code->symbols[shorter + rank] << 16 | length;
        rank -= code->counts[length];
        shorter += code->counts[length];
    }
    return 0;
}
