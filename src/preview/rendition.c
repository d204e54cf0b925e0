#include "preview/rendition.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* For loops over samples: where `type` is a constant, each becomes that type's own vector code. */
#define PER_TYPE static inline __attribute__((always_inline))

/* A shown sample is the mean of this many: a mosaic's two greens, or two points on its cell's diagonal. */
enum { TAPS = 2 };

rp_rect rp_rect_overlap(rp_rect a, rp_rect b) {
    int x = a.x > b.x ? a.x : b.x, y = a.y > b.y ? a.y : b.y;
    int width = MIN(a.x + a.width, b.x + b.width) - x;
    int height = MIN(a.y + a.height, b.y + b.height) - y;
    return width > 0 && height > 0 ? (rp_rect){x, y, width, height} : (rp_rect){0};
}

static float white_of(const rp_layout *layout) {
    double container = layout->type == RP_U8 ? UINT8_MAX : layout->type == RP_U16 ? UINT16_MAX : INFINITY;
    return (float)fmin(layout->white > 0 ? layout->white : 1, container);
}

/* NaN gives 0. */
static inline uint8_t to_byte(float value) {
    value = value > 0 ? value : 0;
    return (uint8_t)(int)((value < UINT8_MAX ? value : UINT8_MAX) + 0.5f);
}

/* ---- Samples ---- */

/* Where a tap lies along one axis. `parity` is its colour's in a mosaic, else -1. */
static int tap_position(int cell_start, int step, int tap, int parity, int side) {
    if (parity < 0)
        return MIN(cell_start + (2 * tap + 1) * step / (2 * TAPS), side - 1);
    int at = MIN(cell_start + (step - 1) / 2, side - 1);
    at += (at ^ parity) & 1;
    return at < side ? at : side > 1 ? at - 2 : 0;
}

/* 0 to 3, row by row in the 2x2 cell. */
static int colour_site(rp_bayer bayer, int colour, int tap) {
    int red = (int)bayer - RP_BAYER_RGGB;
    return red ^ (colour == 0 ? 0 : colour == 2 ? 3 : 1 + tap);
}

/* `columns` is room for TAPS indices per pixel of a row. */
PER_TYPE void pick_colour(const rp_rendition *picture, const rp_image *image, rp_type type, int colour,
                          int *columns) {
    const rp_layout *layout = &image->layout;
    const int width = picture->width, step = picture->step, shown = picture->channels;
    const float scale = UINT8_MAX / white_of(layout) / TAPS;
    int row_parity[TAPS];
    for (int tap = 0; tap < TAPS; tap++) {
        int site = layout->bayer ? colour_site(layout->bayer, colour, tap) : -1;
        row_parity[tap] = site < 0 ? -1 : site >> 1;
        for (int x = 0; x < width; x++) {
            int at = tap_position(picture->source.x + x * step, step, tap, site < 0 ? -1 : site & 1,
                                  layout->width);
            columns[x * TAPS + tap] = at * layout->channels + MIN(colour, layout->channels - 1);
        }
    }
    for (int y = 0; y < picture->height; y++) {
        int top = picture->source.y + y * step;
        const void *first = rp_image_row(image, tap_position(top, step, 0, row_parity[0], layout->height));
        const void *second = rp_image_row(image, tap_position(top, step, 1, row_parity[1], layout->height));
        uint8_t *out = picture->samples + (size_t)y * width * shown + colour;
        for (size_t x = 0; x < (size_t)width; x++) {
            float sum = rp_row_sample(first, type, columns[x * TAPS]) +
                        rp_row_sample(second, type, columns[x * TAPS + 1]);
            out[x * shown] = to_byte(sum * scale);
        }
    }
}

static const void *source_row(const rp_rendition *picture, const rp_image *image, int y) {
    size_t skipped = (size_t)picture->source.x * image->layout.channels * RP_TYPE_SIZE(image->layout.type);
    return (const char *)rp_image_row(image, picture->source.y + y) + skipped;
}

PER_TYPE void convert_rows(const rp_rendition *picture, const rp_image *image, rp_type type) {
    const size_t count = (size_t)picture->width * picture->channels;
    const float scale = UINT8_MAX / white_of(&image->layout);
    for (int y = 0; y < picture->height; y++) {
        const void *row = source_row(picture, image, y);
        uint8_t *restrict out = picture->samples + y * count;
        for (size_t i = 0; i < count; i++)
            out[i] = to_byte(rp_row_sample(row, type, i) * scale);
    }
}

/* ---- Saturation: every sample is looked at, since one blown pixel matters ---- */

/* Sets `flags` where samples reach `level`, and counts those. */
PER_TYPE int flag_row(const void *row, rp_type type, int count, float level, uint8_t *restrict flags) {
    enum { BLOCK = 240 }; /* so that a block's count fits a byte, as wide as the flags */
    const uint16_t whole = type == RP_F32 ? 0 : (uint16_t)level;
    int total = 0;
    for (int start = 0; start < count; start += BLOCK) {
        uint8_t found = 0;
        for (int i = start, end = MIN(start + BLOCK, count); i < end; i++) {
            uint8_t over = type == RP_U8    ? ((const uint8_t *)row)[i] >= (uint8_t)whole
                           : type == RP_U16 ? ((const uint16_t *)row)[i] >= whole
                                            : ((const float *)row)[i] >= level;
            flags[i] |= over;
            found += over;
        }
        total += found;
    }
    return total;
}

/* Gathers the flags of a row of cells, and clears them. */
static void mark_cells(uint8_t *flags, int count, int per_cell, uint8_t *cells) {
    for (const uint8_t *at = flags; (at = memchr(at, 1, flags + count - at));) {
        int cell = (int)(at - flags) / per_cell;
        cells[cell] = 1;
        at = flags + MIN((cell + 1) * per_cell, count);
    }
    memset(flags, 0, count);
}

/* `flags` is a zeroed byte per sample of a source row. */
PER_TYPE void find_saturation(rp_rendition *picture, const rp_image *image, rp_type type, uint8_t *flags) {
    const int channels = image->layout.channels, count = picture->source.width * channels;
    /* The level at which a result that was clipped at white is stored, after rounding. */
    float white = white_of(&image->layout);
    float level = type == RP_F32 ? white * (1 - 1e-6f) : fmaxf(nearbyintf(white), 1);
    for (int y = 0; y < picture->height; y++) {
        int64_t found = 0;
        int end = MIN((y + 1) * picture->step, picture->source.height);
        for (int row = y * picture->step; row < end; row++)
            found += flag_row(source_row(picture, image, row), type, count, level, flags);
        if (found)
            mark_cells(flags, count, picture->step * channels,
                       picture->saturated + (size_t)y * picture->width);
        picture->saturated_samples += found;
    }
}

PER_TYPE void fill(rp_rendition *picture, const rp_image *image, rp_type type, int *columns, uint8_t *flags) {
    if (picture->step == 1 && picture->channels == image->layout.channels)
        convert_rows(picture, image, type);
    else
        for (int colour = 0; colour < picture->channels; colour++)
            pick_colour(picture, image, type, colour, columns);
    find_saturation(picture, image, type, flags);
}

bool rp_rendition_take(rp_rendition *picture, const rp_image *image, rp_rect source, int step) {
    const rp_layout *layout = &image->layout;
    *picture = (rp_rendition){.source = source,
                              .step = step,
                              .width = (source.width + step - 1) / step,
                              .height = (source.height + step - 1) / step,
                              .channels = layout->channels == 1 && !layout->bayer ? 1 : 3};
    size_t pixels = (size_t)picture->width * picture->height;
    picture->samples = malloc(pixels * picture->channels);
    picture->saturated = calloc(pixels, 1);
    int *columns = calloc(picture->width, TAPS * sizeof *columns);
    uint8_t *flags = calloc(source.width, layout->channels);
    bool enough = picture->samples && picture->saturated && columns && flags;
    if (!enough)
        rp_rendition_free(picture);
    else if (layout->type == RP_U8)
        fill(picture, image, RP_U8, columns, flags);
    else if (layout->type == RP_U16)
        fill(picture, image, RP_U16, columns, flags);
    else
        fill(picture, image, RP_F32, columns, flags);
    free(columns);
    free(flags);
    return enough;
}

void rp_rendition_free(rp_rendition *picture) {
    free(picture->samples);
    free(picture->saturated);
    *picture = (rp_rendition){0};
}

void rp_rendition_histogram(const rp_rendition *picture, int channel, int bins[RP_HISTOGRAM_BINS]) {
    memset(bins, 0, RP_HISTOGRAM_BINS * sizeof *bins);
    size_t count = (size_t)picture->width * picture->height * picture->channels;
    for (size_t i = channel; i < count; i += picture->channels)
        bins[picture->samples[i] * RP_HISTOGRAM_BINS / (UINT8_MAX + 1)]++;
}
