/* Deflate's Huffman codes (RFC 1951), as tables for decoding. */
#ifndef RP_FORMATS_IMAGE_PNG_HUFFMAN_H
#define RP_FORMATS_IMAGE_PNG_HUFFMAN_H

#include <stdbool.h>
#include <stdint.h>

enum { RP_HUFFMAN_LONGEST = 15, RP_HUFFMAN_SYMBOLS = 288, RP_HUFFMAN_TABLE_BITS = 12 };

typedef struct rp_huffman {
    /* By the next bits of the stream. From its lowest byte up an entry holds: the bits to drop; how many
     * literals they stand for; those literals, or in both bytes another symbol. 0 for a longer code. */
    uint32_t table[1 << RP_HUFFMAN_TABLE_BITS];
    uint32_t mask; /* of the bits that index it */
    uint16_t counts[RP_HUFFMAN_LONGEST + 1];
    uint16_t symbols[RP_HUFFMAN_SYMBOLS]; /* in the order of their codes */
} rp_huffman;

/* With `with_literals`, symbols below 256 are literals, and an entry may hold two. False if the lengths form
 * no valid code. */
bool rp_huffman_build(rp_huffman *code, const uint8_t *lengths, int count, bool with_literals);

/* The entry for a code that the table lacks, with its symbol as it is; 0 if the bits begin with no code. */
uint32_t rp_huffman_search(const rp_huffman *code, uint64_t bits);

#endif
