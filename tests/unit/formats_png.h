/* What the tests of PNG share: files put together by hand, seeded bytes, and libpng as the judge. */
#ifndef RP_TESTS_FORMATS_PNG_H
#define RP_TESTS_FORMATS_PNG_H

#include "formats_support.h"

#include <png.h>
#include <zlib.h>

static inline void put_chunk(FILE *file, const char *name, const void *data, size_t size) {
    uint8_t number[4];
    png_save_uint_32(number, size);
    fwrite(number, 4, 1, file);
    fwrite(name, 4, 1, file);
    fwrite(data, 1, size, file);
    png_save_uint_32(number, crc32(crc32(0, (const Bytef *)name, 4), data, size));
    fwrite(number, 4, 1, file);
}

enum { AFTER_HEADER = 33 }; /* where begin_png leaves the file */

static inline FILE *begin_png(const char *path, uint32_t width, uint32_t height, int depth, int colour_type) {
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    fputs("\x89PNG\r\n\x1a\n", file);
    uint8_t header[13] = {[8] = depth, colour_type};
    png_save_uint_32(header, width);
    png_save_uint_32(header + 4, height);
    put_chunk(file, "IHDR", header, sizeof header);
    return file;
}

static inline void end_png(FILE *file) {
    put_chunk(file, "IEND", "", 0);
    assert_int_equal(fclose(file), 0);
}

static inline uint32_t below(uint32_t *seed, size_t limit) {
    return (uint64_t)next_random(seed) * limit >> 24;
}

/* As often under 10 as from 10 to 100, and so on. From 1 to 2 to the power of `bits`. */
static inline uint32_t of_any_size(uint32_t *seed, int bits) {
    return 1 + below(seed, (size_t)1 << below(seed, bits + 1));
}

/* Stretches of what deflate treats differently: noise, few values, ever rarer values, runs and repeats. */
static inline void fill_with_stretches(uint8_t *bytes, size_t size, uint32_t *seed) {
    int bits = 6 + below(seed, 16);
    for (size_t i = 0; i < size;) {
        uint32_t kind = below(seed, 5), base = below(seed, 256), spread = of_any_size(seed, 6);
        size_t distance = kind == 3 ? 1 : of_any_size(seed, 15);
        for (size_t end = i + of_any_size(seed, bits); i < end && i < size; i++) {
            if (kind >= 3 && distance > 0 && distance <= i)
                bytes[i] = bytes[i - distance];
            else if (kind == 2)
                bytes[i] = base + __builtin_clz(next_random(seed) | 1);
            else
                bytes[i] = base + below(seed, kind == 1 ? spread : 256);
        }
    }
}

/* By libpng's whole-image call, with alpha kept, so that it shares none of the reader's steps. Frees `ours`.
 */
static inline void assert_as_libpng_reads_it(rp_image ours, const char *path) {
    FILE *file = fopen(path, "rb");
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, file);
    png_read_png(png, info, PNG_TRANSFORM_EXPAND, NULL);
    int stored = png_get_channels(png, info), kept = stored < 3 ? 1 : 3;
    bool wide = png_get_bit_depth(png, info) == 16;
    assert_int_equal(ours.layout.width, png_get_image_width(png, info));
    assert_int_equal(ours.layout.height, png_get_image_height(png, info));
    assert_int_equal(ours.layout.channels, kept);
    assert_int_equal(ours.layout.white, wide ? 65535 : 255);
    for (int y = 0; y < ours.layout.height; y++) {
        const uint8_t *row = png_get_rows(png, info)[y];
        for (int i = 0; i < ours.layout.width * kept; i++) {
            size_t at = i / kept * stored + i % kept;
            if ((int)sample_at(&ours, i, y) != (wide ? png_get_uint_16(row + 2 * at) : row[at]))
                fail_msg("%s: sample %d of row %d differs from libpng's", path, i, y);
        }
    }
    png_destroy_read_struct(&png, &info, NULL);
    fclose(file);
    rp_image_free(&ours);
}

#endif
