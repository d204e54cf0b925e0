/* The device's JPEG encoder beside libjpeg-turbo, whose files must have the same bytes. */
#include "codec_runner.h"
#include "codecs/jpeg_out.h"
#include "formats_support.h"
#include "kernels/codecs/jpeg/encode.h"

typedef enum content { FLAT, SMOOTH, NOISY, SATURATED, CHECKERED, FINEST, SPECKLED, CONTENT_COUNT } content;

static uint8_t sample_of(content kind, int x, int y, int channel, uint32_t base, uint32_t noise) {
    switch (kind) {
    case FLAT:
        return base % 3 ? base >> 8 * channel : base % 2 * 255;
    case SMOOTH:
        return x * (channel + 1) + 2 * y + noise % 5;
    case SATURATED:
        return noise >> 15 & 1 ? 255 : 0;
    case CHECKERED: /* the largest differences of DC values, and the largest coefficients */
        return (x >> base % 4 ^ y >> base / 4 % 4 ^ (channel == 2)) & 1 ? 255 : 0;
    case FINEST: /* long runs of zeros before the last coefficient */
        return (uint8_t)(128 + 100 * cos((2 * x + 1) * 7 * M_PI / 16) * cos((2 * y + 1) * 7 * M_PI / 16));
    case SPECKLED:
        return noise % 101 ? 30 : noise >> 12;
    default:
        return noise >> 8;
    }
}

static rp_image painted(int width, int height, int channels, content kind, uint32_t *seed) {
    rp_image image = noise_image(width, height, channels, RP_U8);
    uint32_t base = next_random(seed);
    for (int y = 0; y < height; y++)
        for (int i = 0; i < width * channels; i++)
            ((uint8_t *)rp_image_row(&image, y))[i] =
                sample_of(kind, i / channels, y, i % channels, base, next_random(seed));
    return image;
}

/* False if the device doubts. Frees the image. */
static bool encodes_alike(rp_image image, int quality) {
    static codec_function *const kernels[] = {RP_JPEG_ENCODER_KERNELS(CODEC_FUNCTION)};
    static _Alignas(64) unsigned char description[8192];
    rp_packet packet = {description, .room = sizeof description};
    rp_write_options options = {.quality = quality, .overwrite = true};
    assert_true(rp_prepare_jpeg(&image.layout, &options, &packet));
    unsigned char *scan;
    rp_verdict verdict = run_codec(kernels, &packet, &image, &scan);
    if (!verdict.doubts) {
        rp_error error;
        options.encoded = (rp_bytes){(const char *)scan, .size = verdict.length};
        rp_image shape = {.layout = image.layout};
        assert_ok(rp_write_image("ours.jpg", &rp_format_jpeg, &shape, &options, &error), &error);
        save("theirs.jpg", &image, quality);
        size_t our_size, their_size;
        uint8_t *ours = file_bytes("ours.jpg", &our_size), *theirs = file_bytes("theirs.jpg", &their_size);
        if (our_size != their_size || memcmp(ours, theirs, our_size) != 0)
            fail_msg("%s at quality %d has other bytes", rp_layout_describe(&image.layout).text, quality);
        free(ours);
        free(theirs);
    }
    free(scan);
    rp_image_free(&image);
    return !verdict.doubts;
}

static void every_quality_is_equal(void **state) {
    (void)state;
    uint32_t seed = 1;
    for (int quality = 1; quality <= 100; quality++) {
        for (int channels = 1; channels <= 3; channels += 2) {
            int width = 1 + (int)(next_random(&seed) % 150), height = 1 + (int)(next_random(&seed) % 100);
            assert_true(
                encodes_alike(painted(width, height, channels, quality % CONTENT_COUNT, &seed), quality));
        }
    }
}

static void every_content_is_equal(void **state) {
    (void)state;
    static const int qualities[] = {1, 50, 89, 90, 100, 100, 100};
    uint32_t seed = 2;
    for (content kind = FLAT; kind < CONTENT_COUNT; kind++)
        for (int i = 0; i < 2 * RP_COUNT(qualities); i++)
            assert_true(encodes_alike(painted(104, 67, i % 2 ? 3 : 1, kind, &seed), qualities[i / 2]));
}

static void every_edge_is_equal(void **state) {
    (void)state;
    uint32_t seed = 3;
    for (int side = 1; side <= 33; side++) {
        assert_true(encodes_alike(painted(side, side, 3, NOISY, &seed), 89));
        assert_true(encodes_alike(painted(side, 34 - side, 3, NOISY, &seed), 89));
        assert_true(encodes_alike(painted(side, 34 - side, side % 2 ? 3 : 1, NOISY, &seed), 95));
    }
    assert_true(encodes_alike(painted(65500, 1, 3, SMOOTH, &seed), 75));
    assert_true(encodes_alike(painted(1, 65500, 1, SMOOTH, &seed), 75));
}

/* A flat grey square takes 6 bits, so the last chunk can lie within a byte that began before it. */
static void a_tiny_last_chunk_is_equal(void **state) {
    (void)state;
    uint32_t seed = 4;
    for (int quality = 10; quality <= 100; quality += 6)
        assert_true(encodes_alike(painted(8 * RP_JPEG_CHUNK_SQUARES, 8, 1, FLAT, &seed), quality));
}

static void real_pictures_are_equal(void **state) {
    (void)state;
    static const int qualities[] = {75, 95, 100};
    rp_image wide = load(data_path("kodak/PhotoCD_PCD0992/01.png"));
    for (int i = 0; i < RP_COUNT(qualities); i++) {
        rp_image image = noise_image(wide.layout.width, wide.layout.height, 3, RP_U8);
        for (int y = 0; y < wide.layout.height; y++)
            for (int x = 0; x < 3 * wide.layout.width; x++)
                ((uint8_t *)rp_image_row(&image, y))[x] = (uint8_t)sample_at(&wide, x, y);
        assert_true(encodes_alike(image, qualities[i]));
    }
    rp_image_free(&wide);
}

/* Noise takes more than a byte a sample, and the spare room runs out among these heights. */
static void a_scan_beyond_its_room_is_doubted(void **state) {
    (void)state;
    int fitting = 0, tried = 0;
    for (int height = 1400; height <= 1900; height += 16, tried++)
        fitting += encodes_alike(noise_image(64, height, 1, RP_U8), 100);
    assert_in_range(fitting, 1, tried - 1);
}

static void other_images_are_declined(void **state) {
    (void)state;
    static const rp_layout layouts[] = {{.width = 8, .height = 8, .channels = 1, .type = RP_U16},
                                        {.width = 8, .height = 8, .channels = 2, .type = RP_U8},
                                        {.width = 65501, .height = 8, .channels = 1, .type = RP_U8}};
    static _Alignas(64) unsigned char description[8192];
    for (int i = 0; i < RP_COUNT(layouts); i++)
        assert_false(rp_prepare_jpeg(&layouts[i], &(rp_write_options){.quality = 95},
                                     &(rp_packet){description, .room = sizeof description}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(every_quality_is_equal),        scratch_test(every_content_is_equal),
        scratch_test(every_edge_is_equal),           scratch_test(a_tiny_last_chunk_is_equal),
        scratch_test(real_pictures_are_equal),       scratch_test(a_scan_beyond_its_room_is_doubted),
        cmocka_unit_test(other_images_are_declined),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
