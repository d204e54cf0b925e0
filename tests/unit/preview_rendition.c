#include "preview_support.h"

#include <math.h>
#include <string.h>

static const rp_type types[] = {RP_U8, RP_U16, RP_F32};

static rp_rendition take_whole(const rp_image *image, int step) {
    rp_rendition picture;
    rp_rect whole = {0, 0, image->layout.width, image->layout.height};
    assert_true(rp_rendition_take(&picture, image, whole, step));
    return picture;
}

static const uint8_t *pixel(const rp_rendition *picture, int x, int y) {
    return picture->samples + ((size_t)y * picture->width + x) * picture->channels;
}

static void white_becomes_255(void **state) {
    (void)state;
    for (int t = 0; t < RP_COUNT(types); t++) {
        rp_image image = blank(5, 1, 1, types[t], 200);
        const double values[] = {0, 40, 199, 200, 250};
        for (int x = 0; x < RP_COUNT(values); x++)
            put(&image, x, 0, 0, values[x]);
        rp_rendition picture = take_whole(&image, 1);
        assert_int_equal(picture.channels, 1);
        assert_memory_equal(picture.samples, ((uint8_t[]){0, 51, 254, 255, 255}), 5);
        assert_memory_equal(picture.saturated, ((uint8_t[]){0, 0, 0, 1, 1}), 5);
        rp_rendition_free(&picture);
        rp_image_free(&image);
    }
}

static void invalid_and_negative_floats_are_black(void **state) {
    (void)state;
    rp_image image = blank(5, 1, 1, RP_F32, 1);
    memcpy(image.data, (float[]){NAN, -INFINITY, -3, 0.2f, INFINITY}, 5 * sizeof(float));
    rp_rendition picture = take_whole(&image, 1);
    assert_memory_equal(picture.samples, ((uint8_t[]){0, 0, 0, 51, 255}), 5);
    assert_int_equal(picture.saturated_samples, 1);
    rp_rendition_free(&picture);
    rp_image_free(&image);
}

static void white_is_reached_after_rounding_and_clipping(void **state) {
    (void)state;
    const double whites[] = {3838.3, 3838.7, 131070}, highest[] = {3838, 3839, 65535};
    for (int i = 0; i < RP_COUNT(whites); i++) {
        rp_image image = blank(2, 1, 1, RP_U16, whites[i]);
        put(&image, 0, 0, 0, highest[i] - 1);
        put(&image, 1, 0, 0, highest[i]);
        rp_rendition picture = take_whole(&image, 1);
        assert_memory_equal(picture.saturated, ((uint8_t[]){0, 1}), 2);
        rp_rendition_free(&picture);
        rp_image_free(&image);
    }
}

static void each_cell_shows_its_own_channels(void **state) {
    (void)state;
    for (int channels = 1; channels <= RP_MAX_CHANNELS; channels++)
        for (int step = 1; step <= 5; step++) {
            rp_image image = blank(11, 7, channels, types[channels % 3], 255);
            for (int i = 0; i < 11 * 7 * channels; i++) {
                int x = i % 11, y = i / 11 % 7, channel = i / (11 * 7);
                int cell = x / step + 11 * (y / step);
                put(&image, x, y, channel, cell + 10 * channel);
            }
            rp_rendition picture = take_whole(&image, step);
            assert_int_equal(picture.width, (int)ceil(11.0 / step));
            assert_int_equal(picture.height, (int)ceil(7.0 / step));
            assert_int_equal(picture.channels, channels == 1 ? 1 : 3);
            for (int y = 0; y < picture.height; y++)
                for (int x = 0; x < picture.width; x++)
                    for (int c = 0; c < picture.channels; c++)
                        assert_int_equal(pixel(&picture, x, y)[c], x + 11 * y + 10 * (c < channels ? c : 1));
            rp_rendition_free(&picture);
            rp_image_free(&image);
        }
}

static void a_mosaic_keeps_its_colours_in_any_window(void **state) {
    (void)state;
    for (rp_bayer bayer = RP_BAYER_RGGB; bayer <= RP_BAYER_BGGR; bayer++) {
        rp_image image = blank(9, 7, 1, RP_U16, 255);
        image.layout.bayer = bayer;
        for (int y = 0; y < 7; y++)
            for (int x = 0; x < 9; x++) {
                char colour = rp_bayer_name(bayer)[y % 2 * 2 + x % 2];
                put(&image, x, y, 0, colour == 'r' ? 200 : colour == 'b' ? 30 : 90 + 20 * (y % 2));
            }
        for (int i = 0; i < 4 * 4; i++) {
            int x = i % 2, y = i / 2 % 2, step = 1 + i / 4;
            rp_rendition picture;
            assert_true(rp_rendition_take(&picture, &image, (rp_rect){x, y, 9 - x, 7 - y}, step));
            for (int at = 0; at < picture.width * picture.height; at++)
                assert_memory_equal(pixel(&picture, at, 0), ((uint8_t[]){200, 100, 30}), 3);
            rp_rendition_free(&picture);
        }
        rp_image_free(&image);
    }
}

static void a_mosaic_of_one_pixel_stays_within_it(void **state) {
    (void)state;
    uint16_t sample = 77;
    rp_image image = {{1, 1, 1, RP_U16, RP_BAYER_GRBG, .white = 255}, sizeof sample, &sample};
    rp_rendition picture = take_whole(&image, 1);
    assert_memory_equal(picture.samples, ((uint8_t[]){77, 77, 77}), 3);
    rp_rendition_free(&picture);
}

static void one_saturated_sample_survives_anywhere(void **state) {
    (void)state;
    enum { WIDTH = 67, HEIGHT = 19, CHANNELS = 5, STEP = 8 };
    for (int t = 0; t < RP_COUNT(types); t++) {
        rp_image image = blank(WIDTH, HEIGHT, CHANNELS, types[t], 255);
        for (int at = 0; at < WIDTH * HEIGHT; at++) {
            int x = at % WIDTH, y = at / WIDTH;
            put(&image, x, y, at % CHANNELS, 255);
            rp_rendition picture = take_whole(&image, STEP);
            assert_int_equal(picture.saturated_samples, 1);
            for (int cell = 0; cell < picture.width * picture.height; cell++)
                assert_int_equal(picture.saturated[cell], cell == y / STEP * picture.width + x / STEP);
            rp_rendition_free(&picture);
            put(&image, x, y, at % CHANNELS, 254);
        }
        rp_image_free(&image);
    }
}

static void a_blown_frame_is_counted_without_its_padding(void **state) {
    (void)state;
    rp_image image = blank(1001, 9, 3, RP_U8, 255);
    memset(image.data, 255, rp_layout_bytes(&image.layout));
    rp_rendition picture = take_whole(&image, 4);
    assert_int_equal(picture.saturated_samples, 1001 * 9 * 3);
    assert_null(memchr(picture.saturated, 0, (size_t)picture.width * picture.height));
    rp_rendition_free(&picture);
    rp_image_free(&image);
}

static void the_histogram_counts_each_channel(void **state) {
    (void)state;
    rp_image image = blank(256, 1, 3, RP_U16, 65535);
    for (int x = 0; x < 256; x++) {
        put(&image, x, 0, 0, x * 257);
        put(&image, x, 0, 2, 65535);
    }
    rp_rendition picture = take_whole(&image, 1);
    int bins[3][RP_HISTOGRAM_BINS];
    for (int channel = 0; channel < 3; channel++)
        rp_rendition_histogram(&picture, channel, bins[channel]);
    for (int bin = 0; bin < RP_HISTOGRAM_BINS; bin++) {
        assert_int_equal(bins[0][bin], 256 / RP_HISTOGRAM_BINS);
        assert_int_equal(bins[1][bin], bin == 0 ? 256 : 0);
        assert_int_equal(bins[2][bin], bin == RP_HISTOGRAM_BINS - 1 ? 256 : 0);
    }
    rp_rendition_free(&picture);
    rp_image_free(&image);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(white_becomes_255),
        cmocka_unit_test(invalid_and_negative_floats_are_black),
        cmocka_unit_test(white_is_reached_after_rounding_and_clipping),
        cmocka_unit_test(each_cell_shows_its_own_channels),
        cmocka_unit_test(a_mosaic_keeps_its_colours_in_any_window),
        cmocka_unit_test(a_mosaic_of_one_pixel_stays_within_it),
        cmocka_unit_test(one_saturated_sample_survives_anywhere),
        cmocka_unit_test(a_blown_frame_is_counted_without_its_padding),
        cmocka_unit_test(the_histogram_counts_each_channel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
