/* What the targets for image files share. */
#ifndef RP_FUZZ_IMAGE_FILES_H
#define RP_FUZZ_IMAGE_FILES_H

#include "formats/image/format.h"
#include "harness.h"

#include <stdlib.h>
#include <string.h>

/* Larger images are valid, but slow. */
enum { MAX_SAMPLES = 1 << 18, MAX_PAGES = 3 };

static inline bool is_small(const rp_layout *layout) {
    return (int64_t)layout->width * layout->height * layout->channels <= MAX_SAMPLES;
}

/* Rows lie back to back, so that AddressSanitizer sees a write past the last. Free the data in any case. */
static inline int read_page(const char *path, int64_t page, int filler, rp_image *image, rp_error *error) {
    *image = (rp_image){0};
    rp_reader *reader;
    RP_TRY(rp_reader_open(path, NULL, &reader, error));
    int status = rp_reader_seek(reader, page, error);
    image->layout = rp_reader_info(reader)->layout;
    if (status == RP_OK && !is_small(&image->layout))
        status = rp_fail(error, RP_ERROR_UNSUPPORTED, "%s: too large to try", path);
    if (status == RP_OK) {
        image->pitch = rp_layout_row_bytes(&image->layout);
        image->data = malloc(image->pitch * image->layout.height);
        require(image->data, "out of memory");
        memset(image->data, filler, image->pitch * image->layout.height);
        status = rp_reader_read(reader, image, error);
    }
    rp_reader_close(reader);
    return status;
}

static inline void require_samples(const char *path, int64_t page, const rp_image *expected,
                                   const char *what) {
    rp_image image;
    rp_error error;
    require(read_page(path, page, 0xff, &image, &error) == RP_OK, "%s: %s", what, error.message);
    require(image.pitch == expected->pitch && image.layout.height == expected->layout.height &&
                memcmp(image.data, expected->data, image.pitch * image.layout.height) == 0,
            "%s gives other samples", what);
    free(image.data);
}

/* A page that is read must have every sample set, and must survive being written in `format`. */
static inline bool try_page(const char *path, int64_t page, const rp_format *format) {
    rp_image image;
    rp_error error;
    int status = read_page(path, page, 0, &image, &error);
    bool accepted = is_accepted(status, &error, path) && image.data;
    if (accepted) {
        require_samples(path, page, &image, "a second reading");
        require(rp_write_image("copy", format, &image, &(rp_write_options){.overwrite = true}, &error) ==
                    RP_OK,
                "%s", error.message);
        require_samples("copy", 0, &image, "a copy");
    }
    free(image.data);
    return accepted;
}

/* Tries the first pages, also after one that fails. Gives how many were read. */
static inline int try_frames(const char *path, const rp_format *format) {
    int count = 0;
    for (int page = 0; page < MAX_PAGES; page++)
        count += try_page(path, page, format);
    return count;
}

#endif
