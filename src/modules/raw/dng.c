#include "modules/raw/dng.h"

#include "formats/image/tiff/file.h"
#include "modules/raw/sensor.h"

#include <math.h>

static uint64_t number(const rp_tiff_directory *raw, uint16_t tag, uint64_t otherwise) {
    return rp_dng_count(raw, tag) ? rp_tiff_number(raw, tag, 0) : otherwise;
}

static int find_area(const rp_tiff_directory *raw, rp_rect *area, rp_error *error) {
    enum { TOP, LEFT, BOTTOM, RIGHT };
    uint32_t width = number(raw, TIFFTAG_IMAGEWIDTH, 0), height = number(raw, TIFFTAG_IMAGELENGTH, 0);
    RP_TRY(rp_check_size(width, height, 1, error));
    uint64_t sides[] = {0, 0, height, width};
    for (int i = 0; i < 4 && rp_dng_count(raw, TIFFTAG_ACTIVEAREA); i++)
        sides[i] = rp_tiff_number(raw, TIFFTAG_ACTIVEAREA, i);
    if (sides[TOP] >= sides[BOTTOM] || sides[BOTTOM] > height || sides[LEFT] >= sides[RIGHT] ||
        sides[RIGHT] > width)
        return rp_fail_dng("its ActiveArea does not lie within the image", error);
    *area = (rp_rect){(int)sides[LEFT], (int)sides[TOP], (int)(sides[RIGHT] - sides[LEFT]),
                      (int)(sides[BOTTOM] - sides[TOP])};
    return RP_OK;
}

/* The pattern begins at the active area's corner. */
static int find_pattern(const rp_tiff_directory *raw, rp_bayer *bayer, rp_error *error) {
    uint64_t rows = rp_tiff_number(raw, RP_DNG_PATTERN_SIZE, 0),
             columns = rp_tiff_number(raw, RP_DNG_PATTERN_SIZE, 1);
    if (!rows || !columns || rows > RP_LARGEST_PATTERN || columns > RP_LARGEST_PATTERN ||
        rp_dng_count(raw, RP_DNG_PATTERN) != rows * columns)
        return rp_fail_dng("its CFAPattern is missing or does not fit CFARepeatPatternDim", error);
    if (number(raw, TIFFTAG_CFALAYOUT, 1) != 1 || number(raw, TIFFTAG_SAMPLESPERPIXEL, 1) != 1)
        return rp_refuse_sensor("Super CCD", error);
    rp_filter_pattern pattern = {.rows = (int)rows, .columns = (int)columns};
    for (uint64_t i = 0; i < rows * columns; i++) {
        uint64_t colour = rp_tiff_number(raw, RP_DNG_PATTERN, i);
        pattern.colours[i / columns][i % columns] = "RGB?"[colour < 3 ? colour : 3];
    }
    return rp_find_bayer(&pattern, bayer, error);
}

/* The mean of the pattern's levels for one of R, Gr, Gb and B. */
static double find_black(const rp_tiff_directory *raw, const rp_layout *layout, int colour) {
    const uint64_t rows = number(raw, TIFFTAG_BLACKLEVELREPEATDIM, 1), channels = layout->channels,
                   count = rp_dng_count(raw, TIFFTAG_BLACKLEVEL);
    const uint64_t columns = rows > 0 && rows <= count ? count / rows / channels : 0;
    if (!columns)
        return rp_tiff_mean(raw, TIFFTAG_BLACKLEVEL, 0);
    double sum = 0, taken = 0;
    /* Twice each way, as an odd side gives a level to both colours of a line. */
    for (uint64_t y = 0; y < 2 * rows; y++) {
        for (uint64_t x = 0; x < 2 * columns; x++) {
            if (layout->bayer && rp_colour_at(layout->bayer, (int)x, (int)y) != colour)
                continue;
            uint64_t channel = channels == 3 ? (colour + 1) / 2 : 0;
            sum += rp_tiff_real(raw, TIFFTAG_BLACKLEVEL,
                                (y % rows * columns + x % columns) * channels + channel);
            taken++;
        }
    }
    return sum / taken;
}

static int find_levels(const rp_tiff_directory *raw, rp_layout *layout, double black[4], rp_error *error) {
    double bits = fmin((double)number(raw, TIFFTAG_BITSPERSAMPLE, 16), 32);
    bool is_float = number(raw, TIFFTAG_SAMPLEFORMAT, 0) == SAMPLEFORMAT_IEEEFP;
    layout->white_source = RP_WHITE_OF_SOURCE;
    layout->white = is_float ? 1 : exp2(bits) - 1;
    /* Beyond the least of the channels' levels, highlights would lose their neutral colour. */
    for (uint64_t i = 0; i < rp_dng_count(raw, TIFFTAG_WHITELEVEL); i++)
        layout->white = fmin(rp_tiff_real(raw, TIFFTAG_WHITELEVEL, i), i ? layout->white : UINT32_MAX);
    double offset =
        rp_tiff_mean(raw, TIFFTAG_BLACKLEVELDELTAH, 0) + rp_tiff_mean(raw, TIFFTAG_BLACKLEVELDELTAV, 0);
    for (int colour = 0; colour < 4; colour++) {
        black[colour] = find_black(raw, layout, colour) + offset;
        if (!(layout->white > 0 && fabs(black[colour]) < layout->white))
            return rp_fail_dng("its BlackLevel is not below its WhiteLevel", error);
    }
    if (number(raw, TIFFTAG_COMPRESSION, 0) == RP_DNG_LOSSY_JPEG) { /* LibRaw undoes its curve, to 16 bits */
        for (int colour = 0; colour < 4; colour++)
            black[colour] *= UINT16_MAX / layout->white;
        layout->white = UINT16_MAX;
    }
    return RP_OK;
}

int rp_dng_describe(const rp_dng_tags *tags, rp_reader *reader, rp_rect *area, double black[4],
                    rp_error *error) {
    const rp_tiff_directory *raw = &tags->raw;
    RP_TRY(find_area(raw, area, error));
    rp_bayer bayer = RP_BAYER_NONE;
    if (number(raw, TIFFTAG_PHOTOMETRIC, 0) == PHOTOMETRIC_SENSOR_MOSAIC)
        RP_TRY(find_pattern(raw, &bayer, error));
    uint64_t channels = number(raw, TIFFTAG_SAMPLESPERPIXEL, 1);
    if (channels != 1 && channels != 3)
        return rp_refuse_sensor("four-colour and CMY", error);
    if (number(raw, TIFFTAG_COMPRESSION, 0) == RP_DNG_JPEG_XL)
        return rp_fail(error, RP_ERROR_UNSUPPORTED,
                       "a DNG compressed with JPEG XL cannot be read; save it as DNG 1.6 or older");
    if (number(raw, RP_DNG_BLOCK_SIZE, 1) > 1 || number(raw, RP_DNG_ROW_INTERLEAVE, 1) > 1 ||
        number(raw, RP_DNG_COLUMN_INTERLEAVE, 1) > 1)
        return rp_fail(error, RP_ERROR_UNSUPPORTED,
                       "a DNG with interleaved rows, columns or blocks cannot be read; save it uncompressed");
    bool has_counts = number(raw, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT) == SAMPLEFORMAT_UINT &&
                      number(raw, TIFFTAG_BITSPERSAMPLE, 16) <= 16;
    RP_TRY(rp_reader_describe(reader, area->width, area->height, (int)channels, has_counts ? RP_U16 : RP_F32,
                              has_counts ? 16 : 32, error));
    reader->info.layout.bayer = bayer;
    return find_levels(raw, &reader->info.layout, black, error);
}
