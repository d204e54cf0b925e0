/* Images for the preview's tests. */
#ifndef RP_TESTS_PREVIEW_SUPPORT_H
#define RP_TESTS_PREVIEW_SUPPORT_H

#include "support.h"

#include "preview/rendition.h"

static inline void put(const rp_image *image, int x, int y, int channel, double value) {
    void *row = rp_image_row(image, y);
    size_t index = (size_t)x * image->layout.channels + channel;
    if (image->layout.type == RP_F32)
        ((float *)row)[index] = (float)value;
    else if (image->layout.type == RP_U16)
        ((uint16_t *)row)[index] = (uint16_t)value;
    else
        ((uint8_t *)row)[index] = (uint8_t)value;
}

/* Black. Release it with rp_image_free. */
static inline rp_image blank(int width, int height, int channels, rp_type type, double white) {
    rp_layout layout = {.width = width, .height = height, .channels = channels, .type = type, .white = white};
    rp_image image;
    rp_error error;
    assert_ok(rp_image_allocate(&image, &layout, &error), &error);
    return image;
}

static inline void assert_window(rp_rect window, int x, int y, int width, int height) {
    assert_int_equal(window.x, x);
    assert_int_equal(window.y, y);
    assert_int_equal(window.width, width);
    assert_int_equal(window.height, height);
}

#endif
