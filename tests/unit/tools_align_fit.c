#include "geometry/align/fit.h"
#include "tools_images.h"

#include <math.h>
#include <stdio.h>

static rp_error error;
static const double IDENTITY[9] = {1, 0, 0, 0, 1, 0, 0, 0, 1};

/* Scenes are formulas, so that a view of one is exact under any transform. */
typedef double scene(double x, double y);

static double lattice(int64_t x, int64_t y) {
    uint64_t bits = (uint64_t)(x * 7919 + y * 1000003) * 0x9e3779b97f4a7c15u;
    bits = (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9u;
    return (double)(bits >> 40) / (1 << 24);
}

static double clouds(double x, double y) {
    double left = floor(x), top = floor(y);
    double u = (1 - cos(M_PI * (x - left))) / 2, v = (1 - cos(M_PI * (y - top))) / 2;
    int64_t i = (int64_t)left, j = (int64_t)top;
    return (lattice(i, j) * (1 - u) + lattice(i + 1, j) * u) * (1 - v) +
           (lattice(i, j + 1) * (1 - u) + lattice(i + 1, j + 1) * u) * v;
}

static double land(double x, double y) {
    return 1000 * (clouds(x / 7, y / 7) + 2 * clouds(x / 23 + 500, y / 23));
}

static double land_inverted(double x, double y) {
    return 900 - 0.2 * land(x, y);
}

static double other_land(double x, double y) {
    return land(x + 5000, y);
}

static double even(double x, double y) {
    return 100 + 0 * (x + y);
}

static double invalid(double x, double y) {
    return NAN * (x + y);
}

static double noise(double x, double y) {
    return even(x, y) + unit_noise();
}

static double horizon(double x, double y) {
    return noise(x, y) + (y > 100 ? 200 : 0);
}

static double chessboard(double x, double y) {
    return noise(x, y) + 100 * tanh(5 * sin(x / 6) * sin(y / 6));
}

static void transform(const double *h, double x, double y, double *to) {
    for (size_t row = 0; row < 2; row++)
        to[row] = (h[3 * row] * x + h[3 * row + 1] * y + h[3 * row + 2]) / (h[6] * x + h[7] * y + h[8]);
}

static rp_image shoot(scene *light, int width, int height, const double *to_scene) {
    rp_image image = new_floats((rp_layout){.width = width, .height = height, .channels = 1});
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            double at[2];
            transform(to_scene, x, y, at);
            *pixel_at(&image, x, y) = (float)light(at[0], at[1]);
        }
    }
    return image;
}

static rp_alignment align(const rp_image *reference, const rp_image *moving, rp_align_model model,
                          int threads) {
    rp_pool *pool;
    rp_alignment alignment;
    assert_ok(rp_pool_open(threads, &pool, &error), &error);
    assert_ok(rp_align_fit(reference, moving, model, RP_ALIGN_THOROUGH, pool, &alignment, &error), &error);
    rp_pool_close(pool);
    assert_true(alignment.good == !alignment.doubt);
    return alignment;
}

/* Frees `moving`. The error counts wherever the images overlap. */
static rp_alignment expect_recovery(rp_image moving, rp_align_model model, const double *truth) {
    rp_image reference = shoot(land, 400, 300, IDENTITY);
    rp_alignment fit = align(&reference, &moving, model, 2);
    double worst = 0;
    for (int y = 0; y < moving.layout.height; y += 4) {
        for (int x = 0; x < moving.layout.width; x += 4) {
            double wanted[2], got[2];
            transform(truth, x, y, wanted);
            transform(fit.homography, x, y, got);
            if (wanted[0] >= 0 && wanted[0] < 400 && wanted[1] >= 0 && wanted[1] < 300)
                worst = fmax(worst, hypot(got[0] - wanted[0], got[1] - wanted[1]));
        }
    }
    if (!fit.good || !(worst < 0.05) || !(fit.score > 0.98))
        fail_msg("off by %g px, score %g, doubt: %s", worst, fit.score, fit.good ? "none" : fit.doubt);
    rp_image_free(&reference);
    rp_image_free(&moving);
    return fit;
}

static void recovers_a_shift_and_nothing_else(void **state) {
    (void)state;
    double truth[9] = {1, 0, -159.3, 0, 1, 119.6, 0, 0, 1};
    rp_alignment fit = expect_recovery(shoot(land, 400, 300, truth), RP_ALIGN_SHIFT, truth);
    truth[2] = fit.homography[2];
    truth[5] = fit.homography[5];
    assert_memory_equal(fit.homography, truth, sizeof truth);
}

static void recovers_an_affine_map_under_inverted_contrast(void **state) {
    (void)state;
    const double truth[9] = {1.04, -0.08, 90.2, 0.085, 1.03, -80.7, 0, 0, 1};
    rp_alignment fit = expect_recovery(shoot(land_inverted, 400, 300, truth), RP_ALIGN_AFFINE, truth);
    assert_true(fit.homography[6] == 0 && fit.homography[7] == 0);
}

static void recovers_a_homography_around_invalid_pixels(void **state) {
    (void)state;
    const double truth[9] = {0.97, 0.05, -31.4, -0.06, 0.96, 42.9, 6e-5, -8e-5, 1};
    rp_image moving = shoot(land, 431, 277, truth);
    for (int y = 0; y < 277; y++)
        for (int x = 0; x < 431; x++)
            if (hypot(x - 250, y - 120) < 40 || drand48() < 0.01)
                *pixel_at(&moving, x, y) = NAN;
    expect_recovery(moving, RP_ALIGN_HOMOGRAPHY, truth);
}

static void finds_a_crop_and_another_resolution(void **state) {
    (void)state;
    const double crop[9] = {1, 0, 230.5, 0, 1, 12.25, 0, 0, 1}, finer[9] = {0.5, 0, 8, 0, 0.5, -5, 0, 0, 1};
    expect_recovery(shoot(land, 160, 130, crop), RP_ALIGN_AFFINE, crop);
    expect_recovery(shoot(land, 800, 600, finer), RP_ALIGN_AFFINE, finer);
}

static void threads_change_nothing(void **state) {
    (void)state;
    const double truth[9] = {1, 0.02, 9, -0.02, 1, 4, 0, 0, 1};
    rp_image reference = shoot(land, 300, 200, IDENTITY), moving = shoot(land, 300, 200, truth);
    rp_alignment one = align(&reference, &moving, RP_ALIGN_HOMOGRAPHY, 1);
    rp_alignment five = align(&reference, &moving, RP_ALIGN_HOMOGRAPHY, 5);
    assert_true(one.good && one.score == five.score);
    assert_memory_equal(one.homography, five.homography, sizeof one.homography);
    rp_image_free(&reference);
    rp_image_free(&moving);
}

static void what_cannot_be_aligned_is_poor(void **state) {
    (void)state;
    const struct {
        scene *reference, *moving;
        int side;
        const char *doubt;
    } cases[] = {{land, other_land, 240, "too little"}, {noise, noise, 240, "too little"},
                 {horizon, horizon, 240, ""},           {even, even, 240, "no detail"},
                 {land, invalid, 240, "no detail"},     {chessboard, chessboard, 240, "repeats"},
                 {land, other_land, 64, "too little"},  {land, land, 1, "under 64 pixels"}};
    for (int i = 0; i < RP_COUNT(cases); i++) {
        rp_image reference = shoot(cases[i].reference, cases[i].side, cases[i].side, IDENTITY);
        rp_image moving = shoot(cases[i].moving, cases[i].side, cases[i].side, IDENTITY);
        for (int bends = 0; bends < 2; bends++) {
            rp_alignment fit = align(&reference, &moving, bends ? RP_ALIGN_HOMOGRAPHY : RP_ALIGN_SHIFT, 2);
            assert_false(fit.good);
            assert_contains(fit.doubt, cases[i].doubt);
            assert_true(fabs(fit.score) <= 1);
        }
        rp_image_free(&reference);
        rp_image_free(&moving);
    }
}

static rp_image load_band(int band) {
    char name[64];
    snprintf(name, sizeof name, "micasense-rededge/0000SET/000/IMG_0001_%d.tif", band);
    return load_floats(data_path(name));
}

/* NumPy gives these scores for the same fits. */
static void aligns_real_spectral_bands(void **state) {
    (void)state;
    const int bands[] = {1, 3, 4, 5};
    const double scores[] = {0.857, 0.740, 0.787, 0.909};
    rp_image green = load_band(2);
    for (int i = 0; i < RP_COUNT(bands); i++) {
        rp_image band = load_band(bands[i]);
        rp_alignment fit = align(&green, &band, RP_ALIGN_HOMOGRAPHY, 0);
        assert_true(fit.good);
        assert_float_equal(fit.score, scores[i], 0.005);
        rp_image_free(&band);
    }
    rp_image_free(&green);
}

static void refuses_several_channels(void **state) {
    (void)state;
    rp_image colour = new_floats((rp_layout){.width = 8, .height = 8, .channels = 3});
    rp_alignment fit;
    assert_int_equal(rp_align_fit(&colour, &colour, RP_ALIGN_SHIFT, RP_ALIGN_THOROUGH, NULL, &fit, &error),
                     RP_ERROR_INVALID);
    assert_contains(error.message, "the reference is 8x8 RGB");
    rp_image_free(&colour);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recovers_a_shift_and_nothing_else),
        cmocka_unit_test(recovers_an_affine_map_under_inverted_contrast),
        cmocka_unit_test(recovers_a_homography_around_invalid_pixels),
        cmocka_unit_test(finds_a_crop_and_another_resolution),
        cmocka_unit_test(threads_change_nothing),
        cmocka_unit_test(what_cannot_be_aligned_is_poor),
        cmocka_unit_test(aligns_real_spectral_bands),
        cmocka_unit_test(refuses_several_channels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
