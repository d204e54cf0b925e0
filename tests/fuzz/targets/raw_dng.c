/* A DNG's tags, gain maps and lossless JPEG. Neither libtiff nor LibRaw is instrumented. */
#include "image_files.h"
#include "modules/raw/dng_tags.h"

#include <endian.h>
#include <math.h>

#define PATH "file.dng"

enum { SIDE = 4, DATA_AT = 8 };

/* Two components. The code 0 is a difference of 0, and 10 one of a bit. */
static const char JPEG[] = "\xff\xd8\xff\xc4\0\x15\0\1\1\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\1"
                           "\xff\xc3\0\x0e\x0c\0\4\0\2\2\0\x11\0\1\x11\0"
                           "\xff\xda\0\x0a\2\0\0\1\0\6\0\0\xa8\x00\x0f\xff\xd9";

static void add_numbers(rp_tiff_directory *tags, uint16_t tag, const uint16_t *numbers, size_t count) {
    rp_tiff_add_entry(tags, tag, RP_TAG_SHORT, count, numbers);
}
#define ADD(tag, ...)                                                                                        \
    add_numbers(&tags, tag, (const uint16_t[]){__VA_ARGS__}, sizeof((const uint16_t[]){__VA_ARGS__}) / 2)

/* A gain map of 2x2 ones for one site, and a vignette. */
static void add_opcodes(rp_tiff_directory *tags) {
    enum { ONE = 0x3f800000, DOUBLE_ONE = 0x3ff00000 };
    uint32_t words[46] = {2,          9, 0, 0, 92, 0, 1, SIDE, SIDE, 0,   1,   2, 2, 2, 2,  DOUBLE_ONE, 0,
                          DOUBLE_ONE, 0, 0, 0, 0,  0, 1, ONE,  ONE,  ONE, ONE, 3, 0, 0, 56, DOUBLE_ONE};
    for (int i = 0; i < RP_COUNT(words); i++)
        words[i] = htobe32(words[i]);
    rp_tiff_add_entry(tags, RP_DNG_OPCODES_2, RP_TAG_OPAQUE, sizeof words, words);
}

static void add_dng_seed(uint16_t compression) {
    rp_tiff_directory tags = {0};
    ADD(TIFFTAG_IMAGEWIDTH, SIDE);
    ADD(TIFFTAG_IMAGELENGTH, SIDE);
    ADD(TIFFTAG_BITSPERSAMPLE, 16);
    ADD(TIFFTAG_COMPRESSION, compression);
    ADD(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_CFA);
    ADD(TIFFTAG_STRIPOFFSETS, DATA_AT);
    ADD(TIFFTAG_STRIPBYTECOUNTS, sizeof JPEG);
    ADD(RP_DNG_PATTERN_SIZE, 2, 2);
    ADD(RP_DNG_PATTERN, 0, 1, 1, 2);
    ADD(TIFFTAG_DNGVERSION, 1, 4, 0, 0);
    ADD(TIFFTAG_ACTIVEAREA, 1, 0, SIDE, SIDE - 1);
    ADD(TIFFTAG_LINEARIZATIONTABLE, 0, 9, 99);
    ADD(TIFFTAG_BLACKLEVELREPEATDIM, 2, 2);
    ADD(TIFFTAG_BLACKLEVEL, 1, 2, 3, 4);
    ADD(TIFFTAG_COLORMATRIX1, 3, 1, 0, 0, 2, 0, 0, 1, 4);
    ADD(TIFFTAG_COLORMATRIX2, 2, 1, 0, 0, 2, 0, 0, 1, 3);
    ADD(TIFFTAG_CALIBRATIONILLUMINANT1, 17);
    ADD(TIFFTAG_CALIBRATIONILLUMINANT2, 21);
    ADD(TIFFTAG_ASSHOTNEUTRAL, 3, 2, 3);
    add_opcodes(&tags);
    rp_text file = {0};
    rp_text_add(&file, "II*\0\0\0\0\0", DATA_AT);
    rp_text_add(&file, JPEG, sizeof JPEG);
    uint32_t first = rp_tiff_lay_out(&(rp_tiff_header){.offset_bytes = 4}, &tags, 0, &file);
    memcpy(file.data + 4, &first, sizeof first);
    add_seed(file.data, file.length);
    free(file.data);
    rp_tiff_directory_free(&tags);
}

void make_seeds(void) {
    add_dng_seed(COMPRESSION_NONE);
    add_dng_seed(COMPRESSION_JPEG);
}

bool try_input(const char *bytes, size_t size) {
    write_input(PATH, bytes, size);
    if (!try_page(PATH, 0, &rp_format_tiff))
        return false;
    rp_reader *reader;
    rp_error error;
    require(rp_reader_open(PATH, NULL, &reader, &error) == RP_OK, "%s", error.message);
    const rp_colour_tags colour = rp_reader_tags(reader).colour;
    for (int i = 0; i < 9; i++)
        require(isfinite(colour.black[i % 4] + colour.gains[i % 3] + colour.matrix[i]),
                "a number is not finite");
    rp_reader_close(reader);
    return true;
}
