#include "formats/image/fits/rice.h"

#include <string.h>

typedef struct bit_stream {
    const uint8_t *bytes;
    size_t size;
    size_t position; /* in bits; may pass the end, where all are 0 */
} bit_stream;

/* At least 57 of the next bits, at the top. */
static inline uint64_t peek(const bit_stream *stream) {
    size_t at = stream->position / 8;
    uint64_t word = 0;
    if (at + sizeof word <= stream->size)
        memcpy(&word, stream->bytes + at, sizeof word);
    else if (at < stream->size)
        memcpy(&word, stream->bytes + at, stream->size - at);
    return __builtin_bswap64(word) << stream->position % 8;
}

/* Up to 32 bits. */
static inline uint32_t take(bit_stream *stream, int count) {
    uint32_t value = peek(stream) >> 1 >> (63 - count);
    stream->position += count;
    return value;
}

/* The high part is a run of zeros that a one ends; the low bits follow as they are. */
static inline uint32_t take_split(bit_stream *stream, int low_bits) {
    enum { STRIDE = 24 }; /* with the longest low part, this fits in one look */
    uint32_t high = 0;
    uint64_t word = peek(stream);
    for (; !(word >> (64 - STRIDE)); word = peek(stream), high += STRIDE) {
        stream->position += STRIDE;
        if (stream->position / 8 > stream->size)
            return 0;
    }
    int zeros = __builtin_clzll(word);
    stream->position += zeros + 1 + low_bits;
    return (high + zeros) << low_bits | (uint32_t)(word << zeros << 1 >> 1 >> (63 - low_bits));
}

bool rp_rice_decode(const uint8_t *bytes, size_t size, int width, size_t block_size, int32_t *values,
                    size_t count) {
    enum { MOST_PADDING = 4 };
    int code_bits = width == 1 ? 3 : width == 2 ? 4 : 5, uncoded = width == 1 ? 6 : width == 2 ? 14 : 25;
    bit_stream stream = {bytes, size, 0};
    uint32_t value = take(&stream, 8 * width);
    for (size_t i = 0; i < count;) {
        int low_bits = (int)take(&stream, code_bits) - 1; /* -1 if nothing changes in the block */
        if (low_bits > uncoded)
            return false;
        for (size_t end = count - i < block_size ? count : i + block_size; i < end; i++) {
            uint32_t folded = low_bits < 0          ? 0
                              : low_bits == uncoded ? take(&stream, 8 * width)
                                                    : take_split(&stream, low_bits);
            value += folded >> 1 ^ -(folded & 1); /* odd numbers stand for negative differences */
            values[i] = width == 1 ? (uint8_t)value : width == 2 ? (int16_t)value : (int32_t)value;
        }
        if (stream.position > 8 * size)
            return false;
    }
    return size - stream.position / 8 <= MOST_PADDING;
}
