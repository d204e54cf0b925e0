/* What the tests of the formats share. */
#ifndef RP_TESTS_FORMATS_SUPPORT_H
#define RP_TESTS_FORMATS_SUPPORT_H

#include "formats/image/format.h"
#include "support.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#define write_literal(path, bytes) write_bytes((path), (bytes), sizeof(bytes) - 1)

/* A file of each format that this build has. */
static const char *const file_names[] = {
    "a.png",  "a.jpg", "a.pnm", "a.raw", "a.npy",
#ifdef RP_HAVE_TIFF
    "a.tif",
#endif
#ifdef RP_HAVE_CFITSIO
    "a.fits",
#endif
};

/* Skips the test in a build without libtiff. */
static inline void need_tiff(void) {
#ifndef RP_HAVE_TIFF
    skip();
#endif
}

static inline void tiff_needs_libtiff(void **state) {
    (void)state;
    need_tiff();
}

/* What is left of a program of TIFF tests in such a build. */
static inline int run_without_tiff(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(tiff_needs_libtiff)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The whole file, to be freed. */
static inline uint8_t *file_bytes(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    fseek(file, 0, SEEK_END);
    *size = ftell(file);
    rewind(file);
    uint8_t *bytes = malloc(*size + 1);
    assert_int_equal(fread(bytes, 1, *size, file), *size);
    fclose(file);
    return bytes;
}

static inline uint32_t next_random(uint32_t *seed) {
    *seed = *seed * 1664525 + 1013904223;
    return *seed >> 8;
}

/* Padded rows, whose padding is noise too, so that it would show in a file. */
static inline rp_image noise_image(int width, int height, int channels, rp_type type) {
    rp_error error;
    rp_image image;
    rp_layout layout = {.width = width, .height = height, .channels = channels, .type = type};
    assert_ok(rp_image_allocate(&image, &layout, &error), &error);
    uint32_t seed = width * 31 + height;
    for (size_t i = 0; i < rp_layout_bytes(&layout) / RP_TYPE_SIZE(type); i++) {
        uint32_t value = next_random(&seed);
        if (type == RP_F32)
            ((float *)image.data)[i] = (float)value / 64 - 1000;
        else
            memcpy((char *)image.data + i * RP_TYPE_SIZE(type), &value, RP_TYPE_SIZE(type));
    }
    return image;
}

static inline void save(const char *path, const rp_image *image, int quality) {
    rp_error error;
    rp_write_options options = {.quality = quality, .overwrite = true};
    assert_ok(rp_write_image(path, rp_format_of_path(path), image, &options, &error), &error);
}

/* As on a disk with `room` bytes left. */
static inline int write_within(rlim_t room, const char *path, const rp_image *image,
                               const rp_write_options *options, rp_error *error) {
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){room, usual.rlim_max});
    int status = rp_write_image(path, rp_format_of_path(path), image, options, error);
    setrlimit(RLIMIT_FSIZE, &usual);
    return status;
}

static inline float sample_at(const rp_image *image, int index, int y) {
    return rp_row_sample(rp_image_row(image, y), image->layout.type, index);
}

/* Free the image whatever the status. Also checks that the reader leaves the rows' padding alone. */
static inline int try_page(const char *path, const rp_camera_options *camera, int64_t page, rp_image *image,
                           rp_error *error) {
    enum { PAINT = 0xa5 };
    *image = (rp_image){0};
    rp_reader *reader;
    RP_TRY(rp_reader_open(path, camera, &reader, error));
    int status = rp_reader_seek(reader, page, error);
    if (status == RP_OK)
        status = rp_image_allocate(image, &rp_reader_info(reader)->layout, error);
    if (status == RP_OK) {
        memset(image->data, PAINT, rp_layout_bytes(&image->layout));
        status = rp_reader_read(reader, image, error);
        for (int y = 0; y < image->layout.height; y++)
            for (size_t i = rp_layout_row_bytes(&image->layout); i < image->pitch; i++)
                assert_int_equal(((uint8_t *)rp_image_row(image, y))[i], PAINT);
    }
    rp_reader_close(reader);
    return status;
}

static inline rp_image load_page(const char *path, const rp_camera_options *camera, int64_t page) {
    rp_error error;
    rp_image image;
    int status = try_page(path, camera, page, &image, &error);
    assert_ok(status, &error);
    if (status != RP_OK)
        abort(); /* not reached, but static analysis cannot tell */
    return image;
}

static inline rp_image load(const char *path) {
    return load_page(path, NULL, 0);
}

static inline int64_t count_pages(const char *path, const rp_camera_options *camera) {
    rp_error error;
    rp_reader *reader;
    assert_ok(rp_reader_open(path, camera, &reader, &error), &error);
    int64_t count = rp_reader_page_count(reader);
    rp_reader_close(reader);
    return count;
}

/* Reading must fail with `status`, and a message that starts with the path and holds `part`. */
static inline void assert_page_refused(const char *path, const rp_camera_options *camera, int64_t page,
                                       int status, const char *part) {
    rp_error error = {"it was read"};
    rp_image image;
    int got = try_page(path, camera, page, &image, &error);
    rp_image_free(&image);
    if (got != status || strncmp(error.message, path, strlen(path)) != 0)
        fail_msg("%s: status %d, not %d: %s", path, got, status, error.message);
    assert_contains(error.message + strlen(path), part);
}

static inline void assert_refused(const char *path, int status, const char *part) {
    assert_page_refused(path, NULL, 0, status, part);
}

/* Compares values, whatever the types. Frees `got`. */
static inline void assert_same_samples(rp_image got, const rp_image *expected) {
    assert_int_equal(got.layout.width, expected->layout.width);
    assert_int_equal(got.layout.height, expected->layout.height);
    assert_int_equal(got.layout.channels, expected->layout.channels);
    for (int y = 0; y < got.layout.height; y++)
        for (int i = 0; i < got.layout.width * got.layout.channels; i++)
            if (sample_at(&got, i, y) != sample_at(expected, i, y))
                fail_msg("sample %d of row %d is %g, not %g", i, y, sample_at(&got, i, y),
                         sample_at(expected, i, y));
    rp_image_free(&got);
}

/* Takes all the image's samples, row by row. Frees the image. */
#define assert_samples(image, ...)                                                                           \
    check_samples((image), (const float[]){__VA_ARGS__}, sizeof((const float[]){__VA_ARGS__}) / sizeof(float))

static inline void check_samples(rp_image image, const float *expected, size_t count) {
    rp_image wanted = {image.layout, 0, (void *)expected};
    wanted.layout.type = RP_F32;
    wanted.pitch = rp_layout_row_bytes(&wanted.layout);
    assert_int_equal(wanted.pitch * wanted.layout.height, count * sizeof(float));
    assert_same_samples(image, &wanted);
}

/* Frees the image. */
static inline void assert_range(rp_image image, float lowest, float highest) {
    float low = sample_at(&image, 0, 0), high = low;
    for (int y = 0; y < image.layout.height; y++) {
        for (int i = 0; i < image.layout.width * image.layout.channels; i++) {
            float value = sample_at(&image, i, y);
            low = value < low ? value : low;
            high = value > high ? value : high;
        }
    }
    rp_image_free(&image);
    assert_int_equal(low, lowest);
    assert_int_equal(high, highest);
}

#endif
