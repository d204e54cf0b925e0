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

/* GenICam's "p" formats are one stream of bits, the lowest first. */
static inline uint64_t stream_group(const uint8_t *from, size_t bytes, int samples, int bits) {
    uint64_t stream = 0, lanes = 0;
    for (size_t i = 0; i < bytes; i++)
        stream |= (uint64_t)from[i] << 8 * i;
    for (int i = 0; i < samples; i++)
        lanes |= (stream << (16 - bits) * i) & ((UINT64_C(1) << bits) - 1) << 16 * i;
    return lanes;
}

static inline void unpack_stream(const uint8_t *restrict from, uint16_t *restrict to, size_t count,
                                 int bits) {
    for (; count >= 4; count -= 4, to += 4, from += bits / 2)
        memcpy(to, &(uint64_t){stream_group(from, bits / 2, 4, bits)}, 4 * sizeof *to);
    if (count > 0)
        memcpy(to, &(uint64_t){stream_group(from, (count * bits + 7) / 8, 4, bits)}, count * sizeof *to);
}

static void unpack_stream10(const uint8_t *restrict from, void *restrict to, size_t count) {
    unpack_stream(from, to, count, 10);
}

static void unpack_stream12(const uint8_t *restrict from, void *restrict to, size_t count) {
    unpack_stream(from, to, count, 12);
}

static void unpack_stream14(const uint8_t *restrict from, void *restrict to, size_t count) {
    unpack_stream(from, to, count, 14);
}

/* GigE Vision's "Packed" formats put two samples' top 8 bits around a byte, whose halves hold their low bits.
 */
static inline void unpack_gige(const uint8_t *restrict from, uint16_t *restrict to, size_t count,
                               int low_bits) {
    int mask = (1 << low_bits) - 1;
    for (; count >= 2; count -= 2, to += 2, from += 3) {
        to[0] = from[0] << low_bits | (from[1] & mask);
        to[1] = from[2] << low_bits | (from[1] >> 4 & mask);
    }
    if (count > 0)
        to[0] = from[0] << low_bits | (from[1] & mask);
}

static void unpack_gige10(const uint8_t *restrict from, void *restrict to, size_t count) {
    unpack_gige(from, to, count, 2);
}

static void unpack_gige12(const uint8_t *restrict from, void *restrict to, size_t count) {
    unpack_gige(from, to, count, 4);
}

static const rp_packing u8 = {1, 1, RP_U16, rp_unpack_u8, .coding = RP_PLAIN_BYTES};
static const rp_packing u16le = {1, 2, RP_U16, rp_unpack_u16le, .coding = RP_PIXELS};
static const rp_packing u16be = {1, 2, RP_U16, rp_unpack_u16be, .coding = RP_BIG_ENDIAN_WORDS};
static const rp_packing f32le = {1, 4, RP_F32, rp_unpack_f32le, .coding = RP_PIXELS};
static const rp_packing bgr8 = {3, 3, RP_U16, unpack_bgr8, .coding = RP_BGR_BYTES};
static const rp_packing mipi10 = {4, 5, RP_U16, unpack_mipi10, .coding = RP_MIPI10};
static const rp_packing mipi12 = {2, 3, RP_U16, unpack_mipi12, .coding = RP_MIPI12};
static const rp_packing mipi14 = {4, 7, RP_U16, unpack_mipi14, .coding = RP_MIPI14};
static const rp_packing stream10 = {4, 5, RP_U16, unpack_stream10, RP_STREAM10, .runs_on = true};
static const rp_packing stream12 = {2, 3, RP_U16, unpack_stream12, RP_STREAM12, .runs_on = true};
static const rp_packing stream14 = {4, 7, RP_U16, unpack_stream14, RP_STREAM14, .runs_on = true};
static const rp_packing gige10 = {2, 3, RP_U16, unpack_gige10, RP_GIGE10, .runs_on = true};
static const rp_packing gige12 = {2, 3, RP_U16, unpack_gige12, RP_GIGE12, .runs_on = true};

#define SINGLE(name, fourcc, packing, bits, bayer)                                                           \
    { name, fourcc, &(packing), bits, 1, bayer }
#define MONO(name, fourcc, packing, bits) SINGLE(name, fourcc, packing, bits, RP_BAYER_NONE)
#define BAYER(depth, packing, bits, rggb, grbg, gbrg, bggr)                                                  \
    SINGLE("SRGGB" depth, rggb, packing, bits, RP_BAYER_RGGB),                                               \
        SINGLE("SGRBG" depth, grbg, packing, bits, RP_BAYER_GRBG),                                           \
        SINGLE("SGBRG" depth, gbrg, packing, bits, RP_BAYER_GBRG),                                           \
        SINGLE("SBGGR" depth, bggr, packing, bits, RP_BAYER_BGGR)
#define GENICAM(depth, packing, bits)                                                                        \
    MONO("Mono" depth, "", packing, bits), SINGLE("BayerRG" depth, "", packing, bits, RP_BAYER_RGGB),        \
        SINGLE("BayerGR" depth, "", packing, bits, RP_BAYER_GRBG),                                           \
        SINGLE("BayerGB" depth, "", packing, bits, RP_BAYER_GBRG),                                           \
        SINGLE("BayerBG" depth, "", packing, bits, RP_BAYER_BGGR)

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
    GENICAM("8", u8, 8),
    GENICAM("10", u16le, 10),
    GENICAM("12", u16le, 12),
    GENICAM("14", u16le, 14),
    GENICAM("16", u16le, 16),
    GENICAM("10p", stream10, 10),
    GENICAM("12p", stream12, 12),
    GENICAM("14p", stream14, 14),
    GENICAM("10Packed", gige10, 10),
    GENICAM("12Packed", gige12, 12),
    {"RGB8", "", &u8, 8, 3, RP_BAYER_NONE},
    {"RGB8Packed", "", &u8, 8, 3, RP_BAYER_NONE},
    {"BGR8", "", &bgr8, 8, 3, RP_BAYER_NONE},
    {"BGR8Packed", "", &bgr8, 8, 3, RP_BAYER_NONE},
    {"RGB10", "", &u16le, 10, 3, RP_BAYER_NONE},
    {"RGB12", "", &u16le, 12, 3, RP_BAYER_NONE},
    {"RGB16", "", &u16le, 16, 3, RP_BAYER_NONE},
    {"Coord3D_C16", "", &u16le, 16, 1, RP_BAYER_NONE},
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
        if (*formats[i].name == rp_lower(*formats[i].name)) /* our own */
            rp_error_append(error, "%s, ", formats[i].name);
    }
    rp_error_append(error, "a FourCC such as Y16, RG12 or YUYV, or a GenICam name such as Mono12p");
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

bool rp_pixel_formats_alike(const rp_pixel_format *a, const rp_pixel_format *b) {
    return a->packing == b->packing && a->bits == b->bits && a->channels == b->channels &&
           a->bayer == b->bayer;
}

size_t rp_pixel_format_row_bytes(const rp_pixel_format *format, int64_t width) {
    const rp_packing *packing = format->packing;
    int64_t samples = width * format->channels;
    return packing->runs_on ? rp_divide_up(samples * packing->bytes, packing->samples)
                            : rp_divide_up(samples, packing->samples) * packing->bytes;
}

bool rp_rows_run_on(const rp_pixel_format *format, int width) {
    return format->packing->runs_on && width % format->packing->samples;
}

/* Unpacks `count` samples of a long row, from its sample `first` on. */
static void unpack_from(const rp_packing *packing, const uint8_t *row, size_t first, uint16_t *to,
                        size_t count) {
    const uint8_t *group = row + first / packing->samples * packing->bytes;
    size_t skipped = first % packing->samples;
    size_t head = packing->samples - skipped < count ? packing->samples - skipped : count;
    uint16_t samples[4];
    packing->unpack(group, samples, skipped + head);
    memcpy(to, samples + skipped, head * sizeof *to);
    if (count > head)
        packing->unpack(group + packing->bytes, to + head, count - head);
}

void rp_unpack_frame(const rp_pixel_format *format, const uint8_t *from, size_t stride,
                     const rp_image *into) {
    if (into->layout.coding) {
        rp_copy_rows(from, stride, into);
        return;
    }
    size_t count = (size_t)into->layout.width * into->layout.channels;
    for (int y = 0; y < into->layout.height; y++) {
        if (stride)
            format->packing->unpack(from + y * stride, rp_image_row(into, y), count);
        else
            unpack_from(format->packing, from, y * count, rp_image_row(into, y), count);
    }
}
