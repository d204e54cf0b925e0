/* TIFF's layouts, and the tags and XMP that we carry into a copy. libtiff itself is not instrumented. */
#include "image_files.h"

#define PATH "file.tif"

#ifdef RP_HAVE_TIFF
#include <tiff.h>

enum { SIDE = 16, SAMPLES_AT = 8, SAMPLE_BYTES = SIDE * SIDE * 8, XMP_AT = SAMPLES_AT + SAMPLE_BYTES };

enum { GDAL_NO_DATA = 42113 };

static const char XMP[] = "<r xmlns:C='c' C:Yaw=\"1.5\"><C:BandName>NIR</C:BandName><C:Black>3</C:Black></r>";

typedef struct entry {
    uint32_t tag, type, count, value;
} entry;

static void add_number(rp_text *file, uint32_t number, int bytes) {
    for (int i = 0; i < bytes; i++)
        rp_text_add(file, &(char){(char)(number >> 8 * (file->data[0] == 'M' ? bytes - 1 - i : i))}, 1);
}

/* Leaves out the entries whose tag is 0. */
static uint32_t add_directory(rp_text *file, const entry *entries, int count, uint32_t next) {
    uint32_t offset = file->length, used = 0;
    for (int i = 0; i < count; i++)
        used += entries[i].tag != 0;
    add_number(file, used, 2);
    for (const entry *field = entries; field < entries + count; field++) {
        if (!field->tag)
            continue;
        add_number(file, field->tag, 2);
        add_number(file, field->type, 2);
        add_number(file, field->count, 4);
        add_number(file, field->value, 4);
    }
    add_number(file, next, 4);
    return offset;
}

/* The samples are also valid as PackBits: each 0 announces one literal byte. */
static void add_tiff_seed(const char *order, uint32_t bits, uint32_t format, uint32_t channels, bool tiled,
                          uint32_t compression) {
    rp_text file = {0}, start = {0};
    rp_text_add(&file, order, SAMPLES_AT);
    for (int i = 0; i < SAMPLE_BYTES; i++)
        add_number(&file, i % 2 ? i / 7 % 64 : 0, 1);
    rp_text_add(&file, XMP, sizeof XMP / 2 * 2);
    const entry linked[] = {{2, TIFF_RATIONAL, 3, SAMPLES_AT}, {36867, TIFF_ASCII, 20, XMP_AT}};
    uint32_t link = add_directory(&file, linked, RP_COUNT(linked), 0), page = 0;
    const entry fields[] = {
        {TIFFTAG_IMAGEWIDTH, TIFF_LONG, 1, SIDE - 3},
        {TIFFTAG_IMAGELENGTH, TIFF_LONG, 1, SIDE - 9},
        {TIFFTAG_BITSPERSAMPLE, TIFF_LONG, 1, bits},
        {TIFFTAG_COMPRESSION, TIFF_LONG, 1, compression},
        {TIFFTAG_PHOTOMETRIC, TIFF_LONG, 1, channels == 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK},
        {TIFFTAG_MAKE, TIFF_ASCII, 9, XMP_AT},
        {tiled ? 0 : TIFFTAG_STRIPOFFSETS, TIFF_LONG, 1, SAMPLES_AT},
        {TIFFTAG_SAMPLESPERPIXEL, TIFF_LONG, 1, channels},
        {tiled ? 0 : TIFFTAG_STRIPBYTECOUNTS, TIFF_LONG, 1, SAMPLE_BYTES},
        {TIFFTAG_PLANARCONFIG, TIFF_LONG, 1, PLANARCONFIG_CONTIG},
        {tiled ? TIFFTAG_TILEWIDTH : 0, TIFF_LONG, 1, SIDE},
        {tiled ? TIFFTAG_TILELENGTH : 0, TIFF_LONG, 1, SIDE},
        {tiled ? TIFFTAG_TILEOFFSETS : 0, TIFF_LONG, 1, SAMPLES_AT},
        {tiled ? TIFFTAG_TILEBYTECOUNTS : 0, TIFF_LONG, 1, SAMPLE_BYTES},
        {TIFFTAG_SAMPLEFORMAT, TIFF_LONG, 1, format},
        {TIFFTAG_XMLPACKET, TIFF_BYTE, sizeof XMP - 1, XMP_AT},
        {TIFFTAG_EXIFIFD, TIFF_LONG, 1, link},
        {TIFFTAG_GPSIFD, TIFF_LONG, 1, link},
        {tiled ? GDAL_NO_DATA : 0, TIFF_ASCII, 2, *order == 'M' ? '0' << 24 : '0'},
    };
    for (int pages = 0; pages < 2; pages++)
        page = add_directory(&file, fields, RP_COUNT(fields), page);
    rp_text_add(&start, order, 4);
    add_number(&start, page, 4);
    rp_text_add(&start, file.data + SAMPLES_AT, file.length - SAMPLES_AT);
    add_seed(start.data, start.length);
    free(start.data);
    free(file.data);
}
#endif

void make_seeds(void) {
#ifdef RP_HAVE_TIFF
    static const char LITTLE[8] = "II*", BIG[8] = "MM\0*";
    add_tiff_seed(LITTLE, 16, SAMPLEFORMAT_UINT, 1, false, COMPRESSION_NONE);
    add_tiff_seed(BIG, 12, SAMPLEFORMAT_UINT, 1, true, COMPRESSION_NONE);
    add_tiff_seed(BIG, 8, SAMPLEFORMAT_UINT, 3, false, COMPRESSION_PACKBITS);
    add_tiff_seed(LITTLE, 32, SAMPLEFORMAT_IEEEFP, 1, true, COMPRESSION_PACKBITS);
    add_tiff_seed(BIG, 16, SAMPLEFORMAT_INT, 2, false, COMPRESSION_NONE);
#endif
}

/* No tag, however damaged, may spoil the copy. */
static void check_tagged_copy(unsigned changes) {
    rp_image image;
    rp_error error;
    rp_reader *reader = NULL;
    require(read_page(PATH, 0, 0, &image, &error) == RP_OK &&
                rp_reader_open(PATH, NULL, &reader, &error) == RP_OK,
            "%s", error.message);
    rp_write_options options = {.overwrite = true, .origin = {.reader = reader, .changes = changes}};
    require(rp_write_image("copy", &rp_format_tiff, &image, &options, &error) == RP_OK, "%s", error.message);
    require_samples("copy", 0, &image, "a copy with tags");
    rp_reader_close(reader);
    free(image.data);
}

bool try_input(const char *bytes, size_t size) {
    if (*bytes != 'I' && *bytes != 'M')
        return false;
    write_input(PATH, bytes, size);
    if (!try_page(PATH, 0, &rp_format_tiff))
        return false;
    check_tagged_copy(0);
    check_tagged_copy(RP_CHANGED_VALUES);
    try_page(PATH, 1, &rp_format_tiff);
    return true;
}
