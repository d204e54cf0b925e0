#include "formats/image/pixel_format.h"

#include "core/text.h"
#include "formats/image/yuv.h"

#include <string.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "rigpipe needs a little-endian host, as CUDA does"
#endif

void rp_unpack_u8(const uint8_t *restrict from, void *restrict to, size_t count) {
    uint16_t *samples = to;
    for (size_t i = 0; i < count; i++)
        samples[i] = from[i];
}

void rp_unpack_u16le(const uint8_t *restrict from, void *restrict to, size_t count) {
    memcpy(to, from, count * sizeof(uint16_t));
}

void rp_unpack_u16be(const uint8_t *restrict from, void *restrict to, size_t count) {
    uint16_t *samples = to;
    for (size_t i = 0; i < count; i++) {
        uint16_t stored;
        memcpy(&stored, from + 2 * i, sizeof stored);
        samples[i] = stored << 8 | stored >> 8;
    }
}

void rp_unpack_f32le(const uint8_t *restrict from, void *restrict to, size_t count) {
    memcpy(to, from, count * sizeof(float));
}

static void unpack_bgr8(const uint8_t *restrict from, void *restrict to, size_t count) {
    uint16_t *samples = to;
    for (size_t i = 0; i < count; i += 3) {
        samples[i] = from[i + 2];
        samples[i + 1] = from[i + 1];
        samples[i + 2] = from[i];
    }
}

/* A MIPI group holds each sample's top 8 bits in a byte, then all the low bits, the first sample's lowest.
 * Compilers do not vectorise such strides, so a group's samples are built side by side in one word. */
static inline uint64_t mipi_group(const uint8_t *from, int samples, int low_bits) {
    uint64_t high = 0, low = 0, lanes = 0;
    memcpy(&high, from, samples);
    high = (high | high << 16) & 0x0000ffff0000ffff;
    high = (high | high << 8) & 0x00ff00ff00ff00ff;
    for (int i = 0; i < samples * low_bits / 8; i++)
        low |= (uint64_t)from[samples + i] << 8 * i;
    for (int i = 0; i < samples; i++)
        lanes |= (low << (16 - low_bits) * i) & ((UINT64_C(1) << low_bits) - 1) << 16 * i;
    return high << low_bits | lanes;
}

static inline void unpack_mipi(const uint8_t *restrict from, uint16_t *restrict to, size_t count, int samples,
                               int low_bits) {
    for (; count >= (size_t)samples; count -= samples, to += samples, from += samples * (8 + low_bits) / 8)
        memcpy(to, &(uint64_t){mipi_group(from, samples, low_bits)}, samples * sizeof *to);
    if (count > 0)
        memcpy(to, &(uint64_t){mipi_group(from, samples, low_bits)}, count * sizeof *to);
}

static void unpack_mipi10(const uint8_t *restrict from, void *restrict to, size_t count) {
    unpack_mipi(from, to, count, 4, 2);
}

static void unpack_mipi12(const uint8_t *restrict from, void *restrict to, size_t count) {
    unpack_mipi(from, to, count, 2, 4);
}

static void unpack_mipi14(const uint8_t *restrict from, void *restrict to, size_t count) {
    unpack_mipi(from, to, count, 4, 6);
}

static const rp_packing u8 = {1, 1, RP_U16, rp_unpack_u8, RP_PIXELS};
static const rp_packing u16le = {1, 2, RP_U16, rp_unpack_u16le, RP_PIXELS};
static const rp_packing u16be = {1, 2, RP_U16, rp_unpack_u16be, RP_PIXELS};
static const rp_packing f32le = {1, 4, RP_F32, rp_unpack_f32le, RP_PIXELS};
static const rp_packing bgr8 = {3, 3, RP_U16, unpack_bgr8, RP_PIXELS};
static const rp_packing mipi10 = {4, 5, RP_U16, unpack_mipi10, RP_MIPI10};
static const rp_packing mipi12 = {2, 3, RP_U16, unpack_mipi12, RP_MIPI12};
static const rp_packing mipi14 = {4, 7, RP_U16, unpack_mipi14, RP_MIPI14};

#define SINGLE(name, fourcc, packing, bits, bayer)                                                           \
    { name, fourcc, &(packing), bits, 1, bayer }
#define MONO(name, fourcc, packing, bits) SINGLE(name, fourcc, packing, bits, RP_BAYER_NONE)
#define BAYER(depth, packing, bits, rggb, grbg, gbrg, bggr)                                                  \
    SINGLE("SRGGB" depth, rggb, packing, bits, RP_BAYER_RGGB),                                               \
        SINGLE("SGRBG" depth, grbg, packing, bits, RP_BAYER_GRBG),                                           \
        SINGLE("SGBRG" depth, gbrg, packing, bits, RP_BAYER_GBRG),                                           \
        SINGLE("SBGGR" depth, bggr, packing, bits, RP_BAYER_BGGR)

static const rp_pixel_format formats[] = {
    MONO("u8", "", u8, 8),
    MONO("u16le", "", u16le, 16),
    MONO("u16be", "", u16be, 16),
    MONO("f32le", "", f32le, 32),
    MONO("raw10p", "", mipi10, 10),
    MONO("raw12p", "", mipi12, 12),
    MONO("raw14p", "", mipi14, 14),
    MONO("GREY", "GREY", u8, 8),
    MONO("Y10", "Y10", u16le, 10),
    MONO("Y12", "Y12", u16le, 12),
    MONO("Y14", "Y14", u16le, 14),
    MONO("Y16", "Y16", u16le, 16),
    MONO("Y16_BE", "Y16", u16be, 16),
    MONO("Z16", "Z16", u16le, 16),
    MONO("Y10P", "Y10P", mipi10, 10),
    MONO("Y12P", "Y12P", mipi12, 12),
    MONO("Y14P", "Y14P", mipi14, 14),
    {"RGB24", "RGB3", &u8, 8, 3, RP_BAYER_NONE},
    {"BGR24", "BGR3", &bgr8, 8, 3, RP_BAYER_NONE},
    BAYER("8", u8, 8, "RGGB", "GRBG", "GBRG", "BA81"),
    BAYER("10", u16le, 10, "RG10", "BA10", "GB10", "BG10"),
    BAYER("12", u16le, 12, "RG12", "BA12", "GB12", "BG12"),
    BAYER("14", u16le, 14, "RG14", "GR14", "GB14", "BG14"),
    BAYER("16", u16le, 16, "RG16", "GR16", "GB16", "BYR2"),
    BAYER("10P", mipi10, 10, "pRAA", "pgAA", "pGAA", "pBAA"),
    BAYER("12P", mipi12, 12, "pRCC", "pgCC", "pGCC", "pBCC"),
    BAYER("14P", mipi14, 14, "pREE", "pgEE", "pGEE", "pBEE"),
};

const rp_pixel_format *rp_pixel_format_at(int index) {
    return index >= 0 && index < RP_COUNT(formats) ? &formats[index] : NULL;
}

static bool is_big_endian(const rp_pixel_format *format) {
    return format->packing == &u16be;
}

typedef int text_comparer(const char *a, const char *b, size_t length);

static bool is_spelt(const char *known, const char *typed, text_comparer *compare) {
    size_t length = strlen(known);
    /* v4l2-ctl shows short codes padded with spaces. */
    return length > 0 && compare(known, typed, length) == 0 && !typed[length + strspn(typed + length, " ")];
}

static int count_matches(const char *name, text_comparer *compare, const rp_pixel_format **match) {
    int count = 0;
    for (const rp_pixel_format *format = formats; format < formats + RP_COUNT(formats); format++) {
        if (is_spelt(format->name, name, compare) ||
            (!is_big_endian(format) && is_spelt(format->fourcc, name, compare))) {
            *match = format;
            count++;
        }
    }
    return count;
}

int rp_pixel_format_find(const char *name, const rp_pixel_format **format, rp_error *error) {
    if (count_matches(name, strncmp, format) == 1 || count_matches(name, strncasecmp, format) == 1)
        return RP_OK;
    rp_spelling spelling = {.word = name};
    rp_error_set(error, "unknown --pixel-format '%s': use ", name);
    for (int i = 0; i < RP_COUNT(formats); i++) {
        rp_spelling_offer(&spelling, formats[i].name);
        rp_spelling_offer(&spelling, formats[i].fourcc);
        if (!*formats[i].fourcc)
            rp_error_append(error, "%s, ", formats[i].name);
    }
    rp_error_append(error, "or a FourCC such as Y16, RG12 or YUYV");
    rp_spelling_suggest(&spelling, error);
    return RP_ERROR_INVALID;
}

static uint32_t code_of(const char *fourcc) {
    uint32_t code;
    memset(&code, ' ', sizeof code);
    memcpy(&code, fourcc, strnlen(fourcc, sizeof code));
    return code;
}

uint32_t rp_pixel_format_code(const rp_pixel_format *format) {
    return *format->fourcc ? code_of(format->fourcc) | (uint32_t)is_big_endian(format) << 31 : 0;
}

uint32_t rp_coded_format_code(const char *name) {
    const rp_yuv_format *yuv = rp_yuv_find(name);
    int jpeg = rp_choice_index("JPEG|MJPG|MJPEG", name);
    return yuv ? code_of(yuv->names) : jpeg < 0 ? 0 : code_of(jpeg ? "MJPG" : "JPEG");
}

size_t rp_pixel_format_row_bytes(const rp_pixel_format *format, int width) {
    const rp_packing *packing = format->packing;
    return ((size_t)width * format->channels + packing->samples - 1) / packing->samples * packing->bytes;
}
