#include "modules/raw/dng_predictor.h"

enum { DIFFERENCE_X2 = 34892, DIFFERENCE_X4, FLOATS_X2, FLOATS_X4 };

static void add_differences(uint8_t *row, size_t count, size_t bytes, size_t step) {
    for (size_t i = step; i < count; i++) {
        unsigned sum = 0; /* with the carry from the lower byte */
        for (size_t byte = i * bytes; byte < (i + 1) * bytes; byte++) {
            sum = (sum >> 8) + row[byte] + row[byte - step * bytes];
            row[byte] = (uint8_t)sum;
        }
    }
}

static void mend_row(const rp_tiff_page *page, uint8_t *row, void *room) {
    const rp_dng_predictor *own = page->mender;
    const size_t samples = page->planar ? 1 : page->samples, count = page->block_width * samples,
                 bytes = page->bits / 8, step = own->pixels * samples;
    if (!own->has_planes) {
        add_differences(row, count, bytes, step);
        return;
    }
    uint8_t *planes = room;
    for (size_t i = 0; i < count; i++)
        for (size_t byte = 0; byte < bytes; byte++)
            planes[i * bytes + byte] = row[i * bytes + (own->is_swapped ? bytes - 1 - byte : byte)];
    add_differences(planes, count * bytes, 1, step);
    for (size_t i = 0; i < count; i++)
        for (size_t byte = 0; byte < bytes; byte++)
            row[i * bytes + byte] = planes[(bytes - 1 - byte) * count + i];
}

void rp_dng_take_predictor(TIFF *tiff, rp_tiff_page *page, rp_dng_predictor *predictor) {
    uint16_t kind = 0;
    if (page->compression != COMPRESSION_ADOBE_DEFLATE || page->bits % 8 || page->bits > 32 ||
        !TIFFGetField(tiff, TIFFTAG_PREDICTOR, &kind) || kind < DIFFERENCE_X2 || kind > FLOATS_X4)
        return;
    *predictor = (rp_dng_predictor){kind % 2 ? 4 : 2, kind >= FLOATS_X2, TIFFIsByteSwapped(tiff)};
    TIFFSetField(tiff, TIFFTAG_PREDICTOR, PREDICTOR_NONE);
    page->mend_row = mend_row;
    page->mender = predictor;
}
