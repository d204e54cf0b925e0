#include "tools/defect_search.h"
#include "tools_images.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static rp_error error;

static rp_defect_list search(const rp_image *dark, const rp_image *flat, int threads) {
    rp_pool *pool;
    rp_defect_list found;
    assert_ok(rp_pool_open(threads, &pool, &error), &error);
    assert_ok(rp_find_defects(dark, flat, pool, &found, &error), &error);
    rp_pool_close(pool);
    return found;
}

/* Frees both images. */
static void expect_defects(rp_image *dark, rp_image *flat, const rp_defect *wanted, size_t count) {
    for (int threads = 1; threads <= 3; threads += 2) {
        rp_defect_list found = search(dark, flat, threads);
        assert_int_equal(found.count, count);
        for (size_t i = 0; i < count; i++) {
            assert_int_equal(found.pixels[i].x, wanted[i].x);
            assert_int_equal(found.pixels[i].y, wanted[i].y);
            assert_int_equal(found.pixels[i].dead, wanted[i].dead);
        }
        free(found.pixels);
    }
    rp_image_free(dark);
    if (flat)
        rp_image_free(flat);
}

static rp_image load_sample(const char *camera, const char *kind) {
    char path[4096];
    int folder = (int)(strlen(__FILE__) - strlen(strrchr(__FILE__, '/')));
    snprintf(path, sizeof path, "%.*s/../../samples/cal/%s-%s.tif", folder, __FILE__, camera, kind);
    rp_image image = load_floats(path);
    image.layout.bayer = RP_BAYER_RGGB;
    image.layout.white = 4095;
    return image;
}

/* The generator adds at least 300 to a column that is otherwise smooth. */
static void finds_the_samples_hot_pixels(void **state) {
    (void)state;
    const char *const cameras[] = {"boat", "sky", "tower", "wide"};
    for (int i = 0; i < RP_COUNT(cameras); i++) {
        rp_image dark = load_sample(cameras[i], "dark"), flat = load_sample(cameras[i], "flat");
        rp_defect planted[200];
        size_t count = 0;
        for (int y = 0; y < dark.layout.height; y++)
            for (int x = 0; x < dark.layout.width && count < RP_COUNT(planted); x++)
                if (*pixel_at(&dark, x, y) - *pixel_at(&dark, x, y < 5 ? y + 5 : y - 5) > 250)
                    planted[count++] = (rp_defect){x, y, .dead = false};
        assert_in_range(count, 25, 150);
        expect_defects(&dark, &flat, planted, count);
    }
}

static rp_image emva_master(char kind, const rp_image *dark) {
    rp_image master = {0};
    for (int i = 0; i < 3; i++) {
        char name[64];
        snprintf(name, sizeof name, "emva1288-ccd/images/%c_s_000_snap_00%d.png", kind, i);
        rp_image frame = load_floats(data_path(name));
        if (i == 0)
            master = new_floats(frame.layout);
        for (int y = 0; y < frame.layout.height; y++)
            for (int x = 0; x < frame.layout.width; x++)
                *pixel_at(&master, x, y) +=
                    (*pixel_at(&frame, x, y) - (dark ? *pixel_at(dark, x, y) : 0)) / 3;
        rp_image_free(&frame);
    }
    master.layout.white = 4095;
    return master;
}

static void finds_none_on_a_clean_sensor(void **state) {
    (void)state;
    rp_image dark = emva_master('d', NULL), flat = emva_master('b', &dark);
    expect_defects(&dark, &flat, NULL, 0);
}

/* A steep glow; vignetting, a dust shadow, an image circle, and colours of unequal sensitivity. */
static void make_masters(rp_layout layout, float noise, rp_image *dark, rp_image *flat) {
    layout.white = 4095;
    *dark = new_floats(layout);
    *flat = new_floats(layout);
    for (int y = 0; y < layout.height; y++) {
        for (int x = 0; x < layout.width; x++) {
            double radius = hypot(x - 100, y - 70);
            double light = 3000 / (1 + radius * radius / 8000) * fmin(fmax((110 - radius) / 6, 0), 1);
            light *= 1 - 0.6 * exp(-pow(hypot(x - 60, y - 50) / 7, 4));
            for (int channel = 0; channel < layout.channels; channel++) {
                int colour = layout.bayer == RP_BAYER_NONE ? channel : x % 2 + y % 2;
                pixel_at(dark, x, y)[channel] =
                    (float)rint(200 + 900 * exp(-hypot(x, y) / 30) + noise * unit_noise());
                pixel_at(flat, x, y)[channel] =
                    (float)rint(light / (1 + colour) + noise * sqrt(1 + light / 50) * unit_noise());
            }
        }
    }
}

static const rp_layout LAYOUTS[] = {{.width = 201, .height = 143, .channels = 1},
                                    {.width = 201, .height = 143, .channels = 1, .bayer = RP_BAYER_GRBG},
                                    {.width = 201, .height = 143, .channels = 3},
                                    {.width = 1, .height = 1, .channels = 1},
                                    {.width = 3, .height = 2, .channels = 1, .bayer = RP_BAYER_RGGB}};

static void shading_and_noise_are_no_defects(void **state) {
    (void)state;
    for (int i = 0; i < 2 * RP_COUNT(LAYOUTS); i++) {
        rp_image dark, flat;
        make_masters(LAYOUTS[i / 2], i % 2 ? 3 : 0, &dark, &flat);
        expect_defects(&dark, &flat, NULL, 0);
    }
}

static void noise_above_a_clipped_black_is_no_defect(void **state) {
    (void)state;
    rp_image dark = new_floats((rp_layout){.width = 200, .height = 200, .channels = 1, .white = 4095});
    for (int y = 0; y < 200; y++)
        for (int x = 0; x < 200; x++)
            *pixel_at(&dark, x, y) = fmaxf(0, rintf(5 * unit_noise() - 2));
    expect_defects(&dark, NULL, NULL, 0);
}

static void finds_corners_clusters_and_dead_pixels(void **state) {
    (void)state;
    const rp_defect planted[] = {{200, 0, .dead = false},  {120, 40, .dead = false}, {121, 40, .dead = false},
                                 {120, 41, .dead = false}, {121, 41, .dead = false}, {67, 71, .dead = true},
                                 {99, 142, .dead = true},  {200, 142, .dead = false}};
    for (int i = 0; i < 3; i++) {
        rp_image dark, flat;
        make_masters(LAYOUTS[i], 3, &dark, &flat);
        int channel = LAYOUTS[i].channels - 1;
        for (const rp_defect *at = planted; at < planted + RP_COUNT(planted); at++) {
            pixel_at(&dark, at->x, at->y)[channel] += !at->dead ? 150 : 0;
            pixel_at(&flat, at->x, at->y)[channel] *= 0.4f;
        }
        pixel_at(&flat, 69, 71)[channel] = pixel_at(&dark, 30, 30)[channel] = NAN;
        expect_defects(&dark, &flat, planted, RP_COUNT(planted));
    }
}

static void refuses_a_flat_of_another_size(void **state) {
    (void)state;
    rp_image dark = new_floats(LAYOUTS[0]), flat = new_floats(LAYOUTS[3]);
    rp_defect_list found;
    assert_int_equal(rp_find_defects(&dark, &flat, NULL, &found, &error), RP_ERROR_INVALID);
    assert_contains(error.message, "the flat is 1x1 mono but the dark is 201x143 mono");
    rp_image_free(&dark);
    rp_image_free(&flat);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_the_samples_hot_pixels),
        cmocka_unit_test(finds_none_on_a_clean_sensor),
        cmocka_unit_test(shading_and_noise_are_no_defects),
        cmocka_unit_test(noise_above_a_clipped_black_is_no_defect),
        cmocka_unit_test(finds_corners_clusters_and_dead_pixels),
        cmocka_unit_test(refuses_a_flat_of_another_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
