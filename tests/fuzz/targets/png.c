/* PNG's chunks, filters and layouts. Inputs are PNG files, mended so that most changes get past the
 * checksums: each CRC is made right unless it reads "BAD!", and a chunk named ROWS becomes image data that
 * fits the header. */
#include "png_files.h"

/* A ROWS chunk starts with these. The rest is repeated to fill the rows. */
enum { LEVEL, STRATEGY, CHUNK_SIZE, CRC_DAMAGE, FILLING };

static void add_image_seed(int width, int height, int bits, int colour_type, int interlace) {
    rp_text file = start_png(width, height, bits, colour_type, interlace);
    uint8_t rows[FILLING + 97] = {seed_count * 3, seed_count, 40 * seed_count};
    for (int i = FILLING; i < RP_COUNT(rows); i++)
        rows[i] = i * i * 7 % 251;
    if (colour_type == PNG_COLOR_TYPE_PALETTE)
        add_chunk(&file, "PLTE", rows, 3 << bits);
    if (colour_type == PNG_COLOR_TYPE_GRAY)
        add_chunk(&file, "tRNS", "\0\1", 2);
    /* Interlaced rows differ in length, so every byte must be valid as a filter. */
    for (int i = FILLING; interlace && i < RP_COUNT(rows); i++)
        rows[i] %= 5;
    add_chunk(&file, "ROWS", rows, sizeof rows);
    add_chunk(&file, "tEXt", "a\0b", 3);
    add_chunk(&file, "IEND", "", 0);
    add_seed(file.data, file.length);
    free(file.data);
}

void make_seeds(void) {
    static const int colour_types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB,
                                       PNG_COLOR_TYPE_RGBA};
    for (int i = 0; i < 2 * RP_COUNT(colour_types); i++)
        add_image_seed(1 + 9 * i, 35 - 4 * i, i % 2 ? 8 : 16, colour_types[i / 2], 0);
    add_image_seed(300, 240, 16, PNG_COLOR_TYPE_GRAY, 0);
    add_image_seed(9, 5, 2, PNG_COLOR_TYPE_GRAY, 0);
    add_image_seed(9, 5, 4, PNG_COLOR_TYPE_PALETTE, 0);
    add_image_seed(1, 5, 8, PNG_COLOR_TYPE_RGB, PNG_INTERLACE_ADAM7);

    rp_text file = start_png(2, 1, 8, PNG_COLOR_TYPE_GRAY, 0), data = deflated("\1ab", 3, 6, 0, MAX_WBITS);
    add_chunk(&file, "IDAT", data.data, data.length);
    add_chunk(&file, "IEND", "", 0);
    add_seed(file.data, file.length);
    free(file.data);
    free(data.data);
}

static void add_rows(rp_text *file, const uint8_t *header, const uint8_t *chunk, size_t size) {
    static const int channels[8] = {1, 1, 3, 1, 2, 1, 4, 1};
    uint64_t width = png_get_uint_32(header), height = png_get_uint_32(header + 4);
    uint64_t pitch = 1 + (width * (header[8] % 32) * channels[header[9] % 8] + 7) / 8;
    if (size <= FILLING || width * height > MAX_SAMPLES || !width || !height)
        return;
    uint8_t *rows = malloc(pitch * height);
    require(rows, "out of memory");
    for (size_t at = 0, piece = size - FILLING; at < pitch * height; at += piece)
        memcpy(rows + at, chunk + FILLING, piece < pitch * height - at ? piece : pitch * height - at);
    for (size_t y = 0; y < height; y++)
        rows[y * pitch] %= rows[y * pitch] == UINT8_MAX ? 10 : 5; /* 255 becomes a filter that is none */
    rp_text data = deflated(rows, pitch * height, chunk[LEVEL] % 10, chunk[STRATEGY] % 5, MAX_WBITS);
    size_t step = 1 + (size_t)chunk[CHUNK_SIZE] * chunk[CHUNK_SIZE] + data.length / 256;
    for (size_t at = 0; at < data.length; at += step)
        add_chunk(file, "IDAT", data.data + at, step < data.length - at ? step : data.length - at);
    file->data[file->length - 1] ^= (char)chunk[CRC_DAMAGE];
    free(data.data);
    free(rows);
}

bool try_input(const char *bytes, size_t size) {
    enum { START = sizeof SIGNATURE - 1, HEAD = 8, TAIL = 4, HEADER_BYTES = 13 };
    if (size < START + HEAD + HEADER_BYTES)
        return false;
    rp_text file = {0};
    rp_text_print(&file, SIGNATURE);
    const char *at = bytes + START, *end = bytes + size;
    for (bool has_rows = false; end - at >= HEAD + TAIL;) {
        size_t length = png_get_uint_32((png_const_bytep)at);
        if (length > (size_t)(end - at) - HEAD - TAIL)
            break;
        if (!has_rows && memcmp(at + 4, "ROWS", 4) == 0) {
            add_rows(&file, (const uint8_t *)bytes + START + HEAD, (const uint8_t *)at + HEAD, length);
            has_rows = true;
        } else if (memcmp(at + HEAD + length, "BAD!", TAIL) == 0) {
            rp_text_add(&file, at, HEAD + length + TAIL);
        } else {
            add_chunk(&file, at + 4, at + HEAD, length);
        }
        at += HEAD + length + TAIL;
    }
    rp_text_add(&file, at, end - at);
    return try_png(&file);
}
