#include "formats/image/png/literals.h"

#ifdef RP_HAVE_ISAL

#include <isa-l/igzip_lib.h>
#include <string.h>

enum {
    FEWEST_BYTES = 32 * 1024,
    PIECE_BYTES = 16,
    PIECE_STEP = 131, /* a prime, so that the sample visits all columns */
    END_OF_BLOCK = 256,
};

/* False if over one piece in 64 is a run, of bytes or of pairs. */
static bool sample(const uint8_t *bytes, size_t size, struct isal_huff_histogram *histogram) {
    uint32_t counts[4][256] = {0}; /* several, as neighbours often count the same value */
    size_t runs = 0;
    for (size_t at = 0; at + PIECE_BYTES <= size; at += PIECE_STEP) {
        runs += memcmp(bytes + at, bytes + at + 2, sizeof(uint64_t)) == 0;
        for (int i = 0; i < PIECE_BYTES; i++)
            counts[i % 4][bytes[at + i]]++;
    }
    for (int value = 0; value < 256; value++)
        for (int i = 0; i < 4; i++)
            histogram->lit_len_histogram[value] += counts[i][value];
    return runs <= size / PIECE_STEP / 64;
}

typedef struct bit_writer {
    uint8_t *next;
    uint64_t bits, count; /* under 8 of them between calls */
} bit_writer;

/* Up to 56 bits. */
static inline void put_bits(bit_writer *writer, uint64_t bits, uint64_t count) {
    writer->bits |= bits << writer->count;
    writer->count += count;
    memcpy(writer->next, &writer->bits, sizeof writer->bits);
    writer->next += writer->count / 8;
    writer->bits >>= writer->count & 56;
    writer->count %= 8;
}

typedef struct code_table {
    uint32_t codes[256], lengths[256];
} code_table;

static inline __attribute__((always_inline)) bit_writer
put_literals(bit_writer writer, const code_table *table, const uint8_t *bytes, size_t size) {
    size_t done = 0;
    for (; done + 4 <= size; done += 4) {
        uint64_t bits = table->codes[bytes[done + 3]];
        uint32_t count = table->lengths[bytes[done + 3]];
        for (int i = 2; i >= 0; i--) {
            bits = bits << table->lengths[bytes[done + i]] | table->codes[bytes[done + i]];
            count += table->lengths[bytes[done + i]];
        }
        if (__builtin_expect(count > 56, 0)) {
            put_bits(&writer, (uint32_t)bits, 32);
            bits >>= 32;
            count -= 32;
        }
        put_bits(&writer, bits, count);
    }
    for (; done < size; done++)
        put_bits(&writer, table->codes[bytes[done]], table->lengths[bytes[done]]);
    return writer;
}

#ifdef __x86_64__
__attribute__((target("bmi2"))) static bit_writer put_with_bmi2(bit_writer writer, const code_table *table,
                                                                const uint8_t *bytes, size_t size) {
    return put_literals(writer, table, bytes, size);
}
#endif

static bit_writer put_all(bit_writer writer, const struct isal_hufftables *huffman, const uint8_t *bytes,
                          size_t size) {
    code_table table;
    for (int value = 0; value < 256; value++) {
        table.codes[value] = huffman->lit_table[value];
        table.lengths[value] = huffman->lit_table_sizes[value];
    }
#ifdef __x86_64__
    if (__builtin_cpu_supports("bmi2"))
        return put_with_bmi2(writer, &table, bytes, size);
#endif
    return put_literals(writer, &table, bytes, size);
}

size_t rp_png_code_literals(const uint8_t *bytes, size_t size, bool last, uint8_t *to) {
    struct isal_huff_histogram histogram = {0};
    struct isal_hufftables huffman; /* has a code also for each byte that the sample missed */
    if (size < FEWEST_BYTES || !sample(bytes, size, &histogram) ||
        isal_create_hufftables(&huffman, &histogram))
        return 0;
    bit_writer writer = {mempcpy(to, huffman.deflate_hdr, huffman.deflate_hdr_count), 0, 0};
    put_bits(&writer, huffman.deflate_hdr[huffman.deflate_hdr_count], huffman.deflate_hdr_extra_bits);
    to[0] &= ~1; /* not the final block */
    writer = put_all(writer, &huffman, bytes, size);
    put_bits(&writer, huffman.lit_table[END_OF_BLOCK], huffman.lit_table_sizes[END_OF_BLOCK]);
    /* An empty stored block pads to a whole byte. */
    put_bits(&writer, last, 3);
    put_bits(&writer, 0, -writer.count % 8);
    put_bits(&writer, 0xffff0000, 32);
    return writer.next - to;
}

#endif
