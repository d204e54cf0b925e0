#include "formats/image/png/inflate.h"

#ifdef RP_HAVE_ISAL

#include <isa-l/igzip_lib.h>
#include <png.h>
#include <string.h>

#define INLINED static inline __attribute__((always_inline))

enum {
    END_OF_BLOCK = 256,
    LENGTH_SYMBOLS = 29,
    DISTANCE_SYMBOLS = 30,
    NO_SYMBOL = RP_HUFFMAN_SYMBOLS,
    ROUND_BYTES = 32, /* more input than one round of decode_codes touches */
};

/* Afterwards `count` is at least 56, and the bits above it are valid too. */
INLINED void refill(rp_bit_reader *reader) {
    uint64_t more;
    memcpy(&more, reader->next, sizeof more);
    reader->bits |= more << reader->count;
    reader->next += (63 - reader->count) / 8;
    reader->count |= 56;
}

INLINED uint32_t take(rp_bit_reader *reader, uint32_t count) {
    uint32_t value = reader->bits & ((UINT64_C(1) << count) - 1);
    reader->bits >>= count;
    reader->count -= count;
    return value;
}

/* Not for literals that the table holds. */
INLINED uint32_t take_symbol(rp_bit_reader *reader, const rp_huffman *code) {
    uint32_t entry = code->table[reader->bits & code->mask];
    if (!entry)
        entry = rp_huffman_search(code, reader->bits);
    take(reader, entry % 64);
    return entry ? entry >> 16 : NO_SYMBOL;
}

static void give_back_bytes(rp_bit_reader *reader) {
    reader->next -= reader->count / 8;
    reader->count %= 8;
    reader->bits &= (1U << reader->count) - 1;
}

static void align_to_byte(rp_bit_reader *reader) {
    take(reader, reader->count % 8);
    give_back_bytes(reader);
}

/* Ensures RP_INFLATE_AHEAD bytes of input, with zeros past the data's end. False once those were used. */
static bool top_up(rp_inflater *self) {
    give_back_bytes(&self->reader);
    ptrdiff_t left = self->input_end - self->reader.next;
    if (left < 0 || left >= RP_INFLATE_AHEAD)
        return left >= 0;
    self->reader.next = memmove(self->input, self->reader.next, left);
    for (size_t got; left < RP_INFLATE_AHEAD && self->chunks->place == RP_PNG_IN_DATA; left += (ptrdiff_t)got)
        if (!rp_png_chunks_read(self->chunks, self->input + left, RP_PNG_BLOCK_BYTES, &got))
            return false;
    self->input_end = memset(self->input + left, 0, RP_INFLATE_AHEAD);
    return true;
}

static bool read_zlib_header(rp_inflater *self) {
    uint32_t header = png_get_uint_16(self->reader.next);
    self->reader.next += 2;
    self->place = RP_INFLATE_BETWEEN_BLOCKS;
    /* Deflate, a window of at most 32 KiB, and no dictionary. */
    return header % 31 == 0 && (header & 0x8f20) == 0x0800;
}

/* The lengths of both codes, which are themselves coded, and with runs. */
static bool read_lengths(rp_inflater *self, int coded_count, uint8_t *lengths, int count) {
    static const uint8_t order[] = {16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15};
    rp_bit_reader *reader = &self->reader;
    uint8_t own_lengths[sizeof order] = {0};
    for (int i = 0; i < coded_count; i++) {
        refill(reader);
        own_lengths[order[i]] = take(reader, 3);
    }
    if (!rp_huffman_build(&self->distances, own_lengths, sizeof order, false))
        return false;
    for (int done = 0; done < count;) {
        refill(reader);
        uint32_t symbol = take_symbol(reader, &self->distances);
        if (symbol < 16) {
            lengths[done++] = symbol;
            continue;
        }
        int run = symbol == 16   ? 3 + take(reader, 2)
                  : symbol == 17 ? 3 + take(reader, 3)
                                 : 11 + take(reader, 7);
        if (symbol == NO_SYMBOL || (symbol == 16 && done == 0) || run > count - done)
            return false;
        memset(lengths + done, symbol == 16 ? lengths[done - 1] : 0, run);
        done += run;
    }
    return true;
}

static bool read_block_header(rp_inflater *self) {
    enum { STORED, FIXED, DYNAMIC };
    rp_bit_reader *reader = &self->reader;
    refill(reader);
    self->last_block = take(reader, 1);
    uint32_t kind = take(reader, 2);
    if (kind == STORED) {
        take(reader, reader->count % 8);
        self->stored_left = take(reader, 16);
        self->place = RP_INFLATE_IN_STORED;
        return (take(reader, 16) ^ self->stored_left) == UINT16_MAX;
    }
    int literals = RP_HUFFMAN_SYMBOLS, distances = 32;
    uint8_t lengths[RP_HUFFMAN_SYMBOLS + 32];
    if (kind == FIXED) {
        for (int i = 0; i < literals + distances; i++)
            lengths[i] = i >= literals ? 5 : i < 144 || i >= 280 ? 8 : i < 256 ? 9 : 7;
    } else {
        literals = 257 + take(reader, 5);
        distances = 1 + take(reader, 5);
        if (kind != DYNAMIC || !read_lengths(self, 4 + take(reader, 4), lengths, literals + distances))
            return false;
    }
    self->place = RP_INFLATE_IN_CODES;
    return rp_huffman_build(&self->literals, lengths, literals, true) &&
           rp_huffman_build(&self->distances, lengths + literals, distances, false);
}

static bool copy_stored(rp_inflater *self, const uint8_t *stop) {
    size_t length = self->input_end - self->reader.next, wanted = stop - self->next;
    length = length < wanted ? length : wanted;
    length = length < self->stored_left ? length : self->stored_left;
    self->next = mempcpy(self->next, self->reader.next, length);
    self->reader.next += length;
    self->stored_left -= length;
    if (self->stored_left == 0)
        self->place = RP_INFLATE_BETWEEN_BLOCKS;
    return length > 0 || self->stored_left == 0;
}

/* Lengths and distances, less their least, are like floats: a symbol holds an exponent and the first `kept`
 * bits after the leading one, and the other bits follow it. */
INLINED uint32_t take_amount(rp_bit_reader *reader, uint32_t symbol, uint32_t kept) {
    uint32_t exponent = symbol >> kept, extra = exponent ? exponent - 1 : 0;
    return (symbol - (extra << kept)) << extra | take(reader, extra);
}

/* Returns the output's new end, or NULL. Takes at most 33 bits. */
INLINED uint8_t *copy_match(const rp_inflater *self, rp_bit_reader *reader, uint32_t length_symbol,
                            uint8_t *to) {
    if (length_symbol >= LENGTH_SYMBOLS)
        return NULL;
    size_t length = length_symbol == LENGTH_SYMBOLS - 1 ? 258 : 3 + take_amount(reader, length_symbol, 2);
    uint32_t distance_symbol = take_symbol(reader, &self->distances);
    if (distance_symbol >= DISTANCE_SYMBOLS)
        return NULL;
    ptrdiff_t distance = 1 + take_amount(reader, distance_symbol, 1);
    if (distance > to - self->oldest)
        return NULL;
    uint8_t *end = to + length;
    if (distance == 1) {
        for (uint64_t run = to[-1] * UINT64_C(0x0101010101010101); to < end; to += sizeof run)
            memcpy(to, &run, sizeof run);
    } else if (distance >= 8) {
        for (; to < end; to += 8)
            memcpy(to, to - distance, 8);
    } else {
        for (; to < end; to++)
            *to = to[-distance];
    }
    return end;
}

/* Until the block ends, the output reaches `stop`, or the input runs low. A round takes at most 48 bits after
 * a refill, which leaves enough to look the next entry up without waiting for another. */
INLINED bool decode_codes(rp_inflater *self, const uint8_t *stop) {
    enum { MASK = (1 << RP_HUFFMAN_TABLE_BITS) - 1, LOOKUPS = 48 / RP_HUFFMAN_TABLE_BITS };
    const uint8_t *input_stop =
        self->input_end + (self->chunks->place == RP_PNG_IN_DATA ? -ROUND_BYTES : ROUND_BYTES);
    const uint32_t *table = self->literals.table;
    rp_bit_reader reader = self->reader;
    uint8_t *to = self->next;
    refill(&reader);
    for (uint32_t entry = table[reader.bits & MASK]; to < stop && reader.next < input_stop;) {
        refill(&reader);
        if (!(entry & 0xff00)) {
            uint32_t symbol = take_symbol(&reader, &self->literals);
            if (symbol == END_OF_BLOCK) {
                self->place = RP_INFLATE_BETWEEN_BLOCKS;
                break;
            }
            if (symbol < END_OF_BLOCK)
                *to++ = symbol;
            else if (!(to = copy_match(self, &reader, symbol - END_OF_BLOCK - 1, to)))
                return false;
            entry = table[reader.bits & MASK];
            continue;
        }
#pragma GCC unroll 4
        for (int i = 0; i < LOOKUPS; i++) {
            memcpy(to, &(uint16_t){entry >> 16}, 2);
            to += entry >> 8 & 0xff;
            reader.bits >>= entry % 64;
            reader.count -= entry & 0xff;
            entry = table[reader.bits & MASK];
            if (!(entry & 0xff00))
                break;
        }
    }
    self->reader = reader;
    self->next = to;
    return true;
}

#ifdef __x86_64__
__attribute__((target("bmi2"))) static bool decode_with_bmi2(rp_inflater *self, const uint8_t *stop) {
    return decode_codes(self, stop);
}
#endif

static bool advance(rp_inflater *self, const uint8_t *stop) {
    if (self->place == RP_INFLATE_AT_START)
        return read_zlib_header(self);
    if (self->place == RP_INFLATE_BETWEEN_BLOCKS)
        return read_block_header(self);
    if (self->place == RP_INFLATE_IN_STORED)
        return copy_stored(self, stop);
#ifdef __x86_64__
    if (__builtin_cpu_supports("bmi2"))
        return decode_with_bmi2(self, stop);
#endif
    return decode_codes(self, stop);
}

static bool is_after_last_block(const rp_inflater *self) {
    return self->place == RP_INFLATE_BETWEEN_BLOCKS && self->last_block;
}

static bool check_adler(rp_inflater *self) {
    align_to_byte(&self->reader);
    self->place = RP_INFLATE_ENDED;
    return top_up(self) && self->input_end - self->reader.next >= 4 &&
           png_get_uint_32(self->reader.next) == self->adler;
}

void rp_inflater_init(rp_inflater *self, rp_png_chunks *chunks, uint8_t *output) {
    memset(self, 0, offsetof(rp_inflater, literals));
    self->adler = 1;
    self->chunks = chunks;
    self->reader.next = self->input_end = self->input;
    self->oldest = self->output = self->given = self->next = output;
}

/* Moves the bytes decoded beyond the last request to the output's start, with their history before them. */
static void slide(rp_inflater *self) {
    ptrdiff_t known = self->given - self->oldest;
    uint8_t *from = self->given - (known < RP_INFLATE_HISTORY ? known : RP_INFLATE_HISTORY);
    self->oldest = self->output - (self->given - from);
    memmove(self->oldest, from, self->next - from);
    self->next -= self->given - self->output;
}

ptrdiff_t rp_inflate(rp_inflater *self, size_t size) {
    slide(self);
    uint8_t *start = self->next, *stop = self->output + size;
    while (self->next < stop && self->place != RP_INFLATE_ENDED && !is_after_last_block(self))
        if (!top_up(self) || !advance(self, stop))
            return -1;
    self->adler = isal_adler32(self->adler, start, self->next - start);
    if (is_after_last_block(self) && !check_adler(self))
        return -1;
    self->given = self->next < stop ? self->next : stop;
    return self->given - self->output;
}

#endif
