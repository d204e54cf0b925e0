/* Float images, made or loaded, for the tests of the tools. */
#ifndef RP_TESTS_TOOLS_IMAGES_H
#define RP_TESTS_TOOLS_IMAGES_H

#include "formats/image/format.h"
#include "support.h"

#include <stdlib.h>

static inline rp_image new_floats(rp_layout layout) {
    rp_error error;
    rp_image image;
    layout.type = RP_F32;
    assert_ok(rp_image_allocate(&image, &layout, &error), &error);
    return image;
}

static inline float *pixel_at(const rp_image *image, int x, int y) {
    return (float *)rp_image_row(image, y) + (size_t)x * image->layout.channels;
}

/* A file of one channel. Skips the test if this build lacks its format. */
static inline rp_image load_floats(const char *path) {
    rp_error error;
    rp_reader *reader;
    int status = rp_reader_open(path, NULL, &reader, &error);
    if (status == RP_ERROR_UNSUPPORTED)
        skip();
    assert_ok(status, &error);
    rp_image stored, image = new_floats(rp_reader_info(reader)->layout);
    assert_ok(rp_image_allocate(&stored, &rp_reader_info(reader)->layout, &error), &error);
    assert_ok(rp_reader_read(reader, &stored, &error), &error);
    for (int y = 0; y < image.layout.height; y++)
        for (int x = 0; x < image.layout.width; x++)
            *pixel_at(&image, x, y) = rp_row_sample(rp_image_row(&stored, y), stored.layout.type, x);
    rp_image_free(&stored);
    rp_reader_close(reader);
    return image;
}

/* Nearly normal, with a standard deviation of 1. */
static inline float unit_noise(void) {
    return (float)(2 * (drand48() + drand48() + drand48() - 1.5));
}

#endif
