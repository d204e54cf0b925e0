/* Reading the samples of a TIFF page, however they are stored. */
#include "formats_tiff.h"

#ifdef RP_HAVE_TIFF
#include <math.h>
#include <unistd.h>

enum { WIDTH = 37, HEIGHT = 19 };

static rp_image load_row(TIFF *tiff, void *row) {
    end_row(tiff, row);
    return load("a.tif");
}

static void put_bits(uint8_t *row, size_t index, uint16_t value, int bits) {
    if (bits == 16)
        memcpy(row + 2 * index, &value, 2);
    for (int bit = 0; bit < bits && bits < 16; bit++) {
        size_t place = index * bits + bit;
        row[place / 8] |= (value >> (bits - 1 - bit) & 1) << (7 - place % 8);
    }
}

static void write_block(TIFF *tiff, const rp_image *image, storage how, int left, int top, int plane) {
    uint8_t block[TILE * WIDTH * 3 * 2] = {0};
    int step = how.planar ? 1 : how.samples, width = how.tiled ? TILE : WIDTH, rows = 0;
    tmsize_t pitch = (width * step * how.bits + 7) / 8;
    for (; rows < (how.tiled ? TILE : STRIP) && top + rows < HEIGHT; rows++)
        for (int i = 0; i < width * step && left + i / step < WIDTH; i++)
            put_bits(block + rows * pitch, i,
                     sample_at(image, (left + i / step) * how.samples + i % step + plane, top + rows),
                     how.bits);
    assert_true(0 < (how.tiled ? TIFFWriteTile(tiff, block, left, top, 0, plane)
                               : TIFFWriteEncodedStrip(tiff, TIFFComputeStrip(tiff, top, plane), block,
                                                       rows * pitch)));
}

/* Returns what a reader should find. */
static rp_image write_noise(const char *mode, storage how) {
    rp_image image = noise_image(WIDTH, HEIGHT, how.samples, RP_U16);
    uint16_t *samples = image.data;
    size_t count = rp_layout_bytes(&image.layout) / 2;
    for (size_t i = 0; i < count; i++)
        samples[i] >>= 16 - how.bits;
    TIFF *tiff = start_page(TIFFOpen("a.tif", mode), WIDTH, HEIGHT, how);
    for (int plane = 0; plane < (how.planar ? how.samples : 1); plane++)
        for (int top = 0; top < HEIGHT; top += how.tiled ? TILE : STRIP)
            for (int left = 0; left < WIDTH; left += how.tiled ? TILE : WIDTH)
                write_block(tiff, &image, how, left, top, plane);
    TIFFClose(tiff);
    for (size_t i = 0; i < count && how.bits < 8; i++)
        samples[i] = lround(samples[i] * 255.0 / ((1 << how.bits) - 1));
    return image;
}

static void every_depth_is_read_from_every_storage(void **state) {
    (void)state;
    static const char *const modes[] = {"wl", "wb", "w8l", "w8b"};
    for (int bits = 1; bits <= 16; bits++) {
        for (int choice = 0; choice < 64; choice++) {
            storage how = {.bits = bits,
                           .samples = choice & 4 ? 3 : 1,
                           .photometric = choice & 4 ? PHOTOMETRIC_RGB : 0,
                           .compression = choice & 8 ? COMPRESSION_LZW : 0,
                           .planar = choice & 16,
                           .tiled = choice & 32};
            rp_image expected = write_noise(modes[choice & 3], how), got = load("a.tif");
            assert_int_equal(got.layout.white, bits < 8 ? 255 : (1 << bits) - 1);
            assert_same_samples(got, &expected);
            rp_image_free(&expected);
        }
    }
}

#define load_pair(mode, format, type, ...)                                                                   \
    load_row(                                                                                                \
        start_row(mode, 2, (storage){.bits = 8 * sizeof(type), .sample_format = SAMPLEFORMAT_##format}),     \
        (type[]){__VA_ARGS__})

static void signed_wide_and_float_samples_enter_as_float(void **state) {
    (void)state;
    for (int big = 0; big < 2; big++) {
        const char *mode = big ? "wb" : "wl";
        assert_samples(load_pair(mode, INT, int8_t, -128, 127), -128, 127);
        assert_samples(load_pair(mode, INT, int16_t, -300, 32767), -300, 32767);
        assert_samples(load_pair(mode, INT, int32_t, -70000, 5), -70000, 5);
        assert_samples(load_pair(mode, INT, int64_t, -1, INT64_C(1) << 40), -1, 0x1p40f);
        assert_samples(load_pair(mode, UINT, uint32_t, 4000000000, 1), 4e9f, 1);
        assert_samples(load_pair(mode, IEEEFP, uint16_t, 0xc100, 0x0001), -2.5f, 0x1p-24f);
        assert_samples(load_pair(mode, IEEEFP, uint16_t, 0x7bff, 0x7c00), 65504, INFINITY);
        assert_samples(load_pair(mode, IEEEFP, float, -0.25f, 1e20f), -0.25f, 1e20f);
        assert_samples(load_pair(mode, IEEEFP, double, -0.25, 3), -0.25f, 3);
        assert_samples(load_row(start_row(mode, 1, (storage){.bits = 24}), (uint8_t[]){1, 2, 3}), 0x030201);
    }
}

static void alpha_is_dropped_and_bands_are_kept(void **state) {
    (void)state;
    const uint16_t extra[] = {EXTRASAMPLE_UNASSALPHA, EXTRASAMPLE_UNSPECIFIED};
    TIFF *tiff = start_row("w", 2, (storage){.bits = 8, .samples = 5, .photometric = PHOTOMETRIC_RGB});
    TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 2, extra);
    assert_samples(load_row(tiff, (uint8_t[]){1, 2, 3, 99, 4, 5, 6, 7, 99, 8}), 1, 2, 3, 4, 5, 6, 7, 8);
    tiff = start_row("w", 1, (storage){.bits = 32, .sample_format = SAMPLEFORMAT_IEEEFP, .samples = 3});
    TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 2, extra);
    assert_samples(load_row(tiff, (float[]){0.5f, 1, 2}), 0.5f, 2);
}

static void palettes_and_inverted_grey_are_resolved(void **state) {
    (void)state;
    for (int scale = 1; scale <= 257; scale += 256) {
        TIFF *tiff = start_row("w", 2, (storage){.bits = 1, .photometric = PHOTOMETRIC_PALETTE});
        TIFFSetField(tiff, TIFFTAG_COLORMAP, (uint16_t[]){1 * scale, 4 * scale},
                     (uint16_t[]){2 * scale, 5 * scale}, (uint16_t[]){3 * scale, 255 * scale});
        assert_samples(load_row(tiff, (uint8_t[]){0x80}), 4, 5, 255, 1, 2, 3);
    }
    TIFF *tiff = start_row("w", 2, (storage){.bits = 16});
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISWHITE);
    assert_samples(load_row(tiff, (uint16_t[]){0, 65000}), 65535, 535);
}

static void assert_storage_refused(storage how, const char *part) {
    end_row(start_row("w", 1, how), (uint8_t[64]){0});
    assert_refused("a.tif", RP_ERROR_UNSUPPORTED, part);
}

static void what_cannot_be_read_is_named(void **state) {
    (void)state;
    assert_storage_refused((storage){.bits = 8, .samples = 4, .photometric = PHOTOMETRIC_SEPARATED}, "CMYK");
    assert_storage_refused((storage){.bits = 8, .samples = 17}, "17 channels");
    assert_storage_refused((storage){.bits = 64, .sample_format = SAMPLEFORMAT_COMPLEXIEEEFP}, "complex");
    assert_storage_refused((storage){.bits = 20}, "20-bit");

    TIFF *tiff = start_row("w", 1, (storage){.bits = 8});
    TIFFSetField(tiff, TIFFTAG_SUBFILETYPE, FILETYPE_REDUCEDIMAGE);
    TIFFSetField(tiff, TIFFTAG_DNGVERSION, "\1\4\0\0");
    end_row(tiff, (uint8_t[]){1});
    assert_refused("a.tif", RP_ERROR_UNSUPPORTED, "DNG");
}

static void damage_is_reported_and_nothing_is_printed(void **state) {
    (void)state;
    rp_image image = write_noise("w", (storage){.bits = 16, .samples = 1, .compression = COMPRESSION_LZW});
    rp_image_free(&image);
    size_t size;
    uint8_t *bytes = file_bytes("a.tif", &size);
    memset(bytes + 20, 0xff, 100);
    write_bytes("a.tif", bytes, size);
    free(bytes);

    rp_error error;
    FILE *printed = fopen("printed", "w");
    int usual = dup(STDERR_FILENO);
    dup2(fileno(printed), STDERR_FILENO);
    int status = try_page("a.tif", NULL, 0, &image, &error);
    dup2(usual, STDERR_FILENO);
    close(usual);
    fclose(printed);
    rp_image_free(&image);
    assert_int_equal(status, RP_ERROR_DATA);
    assert_contains(error.message, "a.tif: damaged TIFF");
    free(file_bytes("printed", &size));
    assert_int_equal(size, 0);
}

static void assert_twins(const char *tiff, const char *pnm) {
    rp_image expected = load(data_path(pnm));
    assert_same_samples(load(data_path(tiff)), &expected);
    rp_image_free(&expected);
}

static void assert_real_file(const char *name, const char *description, float lowest, float highest) {
    rp_image image = load(data_path(name));
    assert_string_equal(rp_layout_describe(&image.layout).text, description);
    assert_range(image, lowest, highest);
}

static void real_files_hold_their_known_samples(void **state) {
    (void)state;
    assert_twins("libtiff/minisblack-1c-8b.tiff", "libtiff/minisblack-1c-8b.pgm");
    assert_twins("libtiff/rgb-3c-8b.tiff", "libtiff/rgb-3c-8b.ppm");
    assert_twins("libtiff/rgb-3c-16b.tiff", "libtiff/rgb-3c-16b.ppm");
    assert_real_file("libtiff/minisblack-1c-16b.tiff", "157x151 mono", 0, 58955);
    assert_real_file("libtiff/lzw-single-strip.tiff", "7795x3122 mono", 0, 255);
    assert_real_file("micasense-rededge/0000SET/000/IMG_0001_1.tif", "1280x960 mono", 5712, 65520);
    assert_int_equal(count_pages(data_path("libtiff/test_two_ifds.tif"), NULL), 2);
    assert_samples(load(data_path("libtiff/test_two_ifds.tif")), 107);
}

/* libtiff's own converter is the reference. */
static void assert_as_rendered(const char *name, int channels) {
    rp_image ours = load(data_path(name));
    int width = ours.layout.width, height = ours.layout.height;
    assert_int_equal(ours.layout.channels, channels);
    TIFF *tiff = TIFFOpen(data_path(name), "r");
    uint32_t *pixels = calloc((size_t)width * height, sizeof *pixels);
    assert_true(TIFFReadRGBAImageOriented(tiff, width, height, pixels, ORIENTATION_TOPLEFT, 1));
    for (int y = 0; y < height; y++) {
        for (int i = 0; i < width * channels; i++) {
            uint32_t pixel = pixels[y * width + i / channels];
            if (TIFFGetA(pixel) == 255) /* the others are blended */
                assert_int_equal(sample_at(&ours, i, y), pixel >> 8 * (i % channels) & 255);
        }
    }
    free(pixels);
    TIFFClose(tiff);
    rp_image_free(&ours);
}

static void real_colour_files_match_libtiffs_rendering(void **state) {
    (void)state;
    assert_as_rendered("libtiff/palette-1c-8b.tiff", 3);
    assert_as_rendered("libtiff/quad-tile.jpg.tiff", 3);
    assert_as_rendered("libtiff/miniswhite-1c-1b.tiff", 1);
    assert_as_rendered("libtiff/minisblack-2c-8b-alpha.tiff", 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(every_depth_is_read_from_every_storage),
        scratch_test(signed_wide_and_float_samples_enter_as_float),
        scratch_test(alpha_is_dropped_and_bands_are_kept),
        scratch_test(palettes_and_inverted_grey_are_resolved),
        scratch_test(what_cannot_be_read_is_named),
        scratch_test(damage_is_reported_and_nothing_is_printed),
        scratch_test(real_files_hold_their_known_samples),
        scratch_test(real_colour_files_match_libtiffs_rendering),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#else

int main(void) {
    return run_without_tiff();
}

#endif
