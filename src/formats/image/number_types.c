#include "formats/image/number_types.h"

#include <math.h>
#include <string.h>

/* Inlined with constant arguments, these become plain loads. */
static inline uint64_t bits_at(const uint8_t *bytes, size_t count, bool big_endian) {
    uint64_t bits = 0;
    memcpy(&bits, bytes, count);
    return big_endian && count ? __builtin_bswap64(bits) >> (64 - 8 * count) : bits;
}

static inline float from_half(uint16_t half) {
    int exponent = half >> 10 & 31, fraction = half & 1023;
    float size = exponent == 31  ? (fraction ? NAN : INFINITY)
                 : exponent == 0 ? (float)fraction * 0x1p-24f
                                 : (float)(fraction + 1024) * 0x1p-25f * (float)(1 << exponent);
    return half & 0x8000 ? -size : size;
}

static inline double value_at(char kind, size_t count, bool big_endian, const uint8_t *bytes) {
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } stored = {bits_at(bytes, count, big_endian)};
    if (kind == 'f')
        return count == 2 ? from_half(stored.bits) : count == 4 ? stored.narrow : stored.wide;
    if (kind != 'i' || count == 0)
        return (double)stored.bits;
    uint64_t sign = UINT64_C(1) << (8 * count - 1);
    return (double)(int64_t)((stored.bits ^ sign) - sign);
}

uint64_t rp_unsigned_at(const uint8_t *bytes, size_t count, bool big_endian) {
    return bits_at(bytes, count, big_endian);
}

double rp_number_value(rp_number_type type, const uint8_t *bytes) {
    return value_at(type.kind, type.bytes, type.big_endian, bytes);
}

static void unpack_booleans(const uint8_t *restrict from, void *restrict to, size_t count) {
    uint16_t *samples = to;
    for (size_t i = 0; i < count; i++)
        samples[i] = from[i] ? UINT8_MAX : 0;
}

#define READ_AS_FLOAT(NUMBER)                                                                                \
    NUMBER(i, 1)                                                                                             \
    NUMBER(i, 2)                                                                                             \
    NUMBER(i, 3)                                                                                             \
    NUMBER(i, 4) NUMBER(i, 8) NUMBER(u, 3) NUMBER(u, 4) NUMBER(u, 8) NUMBER(f, 2) NUMBER(f, 4) NUMBER(f, 8)

#define DEFINE_UNPACKER(name, kind, bytes, big_endian)                                                       \
    static void name(const uint8_t *restrict from, void *restrict to, size_t count) {                        \
        float *samples = to;                                                                                 \
        for (size_t i = 0; i < count; i++)                                                                   \
            samples[i] = (float)value_at(kind, bytes, big_endian, from + i * (bytes));                       \
    }
#define DEFINE_UNPACKERS(kind, bytes)                                                                        \
    DEFINE_UNPACKER(unpack_##kind##bytes##le, *#kind, bytes, false)                                          \
    DEFINE_UNPACKER(unpack_##kind##bytes##be, *#kind, bytes, true)
READ_AS_FLOAT(DEFINE_UNPACKERS)

#define LIST_UNPACKERS(kind, bytes) {#kind, bytes, unpack_##kind##bytes##le, unpack_##kind##bytes##be},

rp_unpacker *rp_number_unpacker(rp_number_type type) {
    static const struct {
        const char *kind;
        size_t bytes;
        rp_unpacker *little, *big;
    } all[] = {{"b", 1, unpack_booleans, unpack_booleans},
               {"u", 1, rp_unpack_u8, rp_unpack_u8},
               {"u", 2, rp_unpack_u16le, rp_unpack_u16be},
               {"f", 4, rp_unpack_f32le, unpack_f4be}, /* ahead of the list: readers know it for a copy */
               READ_AS_FLOAT(LIST_UNPACKERS)};
    for (int i = 0; i < RP_COUNT(all); i++)
        if (*all[i].kind == type.kind && all[i].bytes == type.bytes)
            return type.big_endian ? all[i].big : all[i].little;
    return NULL;
}
