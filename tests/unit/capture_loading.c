/* Camera options, pages, and frames that fail. */
#include "capture_rig.h"

#include <unistd.h>

static void shift_aligns_mixed_cameras(void **state) {
    (void)state;
    write_gray("s/a/1.pgm", 37, 3, 0x0200);
    write_gray("s/b/1.pgm", 37, 3, 0x8020);
    assert_opens("s", "--shift", "b=6");
    assert_int_equal(next_set(), RP_OK);
    for (int camera = 0; camera < 2; camera++) {
        assert_ok(load_frame(camera), &rig.error);
        assert_int_equal(sample_at(0, 0), 512);
        assert_int_equal(sample_at(36, 2), 512);
        assert_true(rig.image.layout.white == (camera ? 1023 : 65535));
        assert_true(rp_layout_equal(&rig.image.layout, &rig.source->cameras[camera].layout));
    }
    assert_opens("s", "--shift", "6", "--bits", "9", "--white", "b=1000");
    assert_true(rig.source->cameras[0].layout.white == 511);
    assert_true(rig.source->cameras[1].layout.white == 1000);
}

static void a_shift_that_cannot_apply_is_refused(void **state) {
    (void)state;
    write_bytes("byte.pgm", "P5 1 1 255\nx", 12);
    assert_refused("byte.pgm: --shift 8 leaves nothing", "byte.pgm", "--shift", "8");
    rp_layout pixel = {.width = 1, .height = 1, .channels = 1, .type = RP_F32, .white = 1};
    rp_image floats = {pixel, sizeof(float), &(float){0.5f}};
    if (rp_format_check(&rp_format_tiff, &floats.layout, &rig.error) != RP_OK)
        skip();
    assert_ok(rp_write_image("float.tif", &rp_format_tiff, &floats, NULL, &rig.error), &rig.error);
    assert_refused("add --shift cam0=0", "float.tif", "--shift", "2");
    assert_opens("float.tif", "--shift", "2", "--shift", "cam0=0");
}

static void bayer_is_for_one_channel(void **state) {
    (void)state;
    write_frames("s/mono/1.pgm");
    write_bytes("s/colour/1.ppm", "P6 1 1 255\nrgb", 14);
    write_bytes("s/mono/2.ppm", "P6 1 1 255\nrgb", 14);
    assert_opens("s", "--bayer", "grbg");
    assert_string_equal(rp_layout_describe(&rig.source->cameras[0].layout).text, "1x1 RGB");
    assert_string_equal(rp_layout_describe(&rig.source->cameras[1].layout).text, "2x2 Bayer grbg");
    assert_refused("s/colour/1.ppm: --bayer colour=grbg", "s", "--bayer", "colour=grbg");

    assert_opens("s", "--bayer", "mono=bggr", "--bayer", "colour=none");
    assert_ok(load_next(1), &rig.error);
    assert_string_equal(rp_bayer_name(rig.image.layout.bayer), "bggr");
    assert_int_equal(load_next(1), RP_ERROR_INVALID);
    assert_contains(rig.error.message, "s/mono/2.ppm: --bayer mono=bggr");
}

static void damaged_files_fail_alone(void **state) {
    (void)state;
    write_bytes("s/1.pgm", "", 0);
    write_gray("s/2.pgm", 8, 8, 2);
    assert_int_equal(truncate("s/2.pgm", 70), 0);
    write_gray("s/3.pgm", 8, 8, 3);
    assert_int_equal(symlink("gone", "s/4.pgm"), 0);
    write_bytes("s/5.bmp", "BM12345678", 10);
    assert_sets("cam0: 1, 2, 3, 4, 5", "s");
    assert_int_equal(rig.source->cameras[0].layout.width, 8);
    const int expected[] = {RP_ERROR_DATA, RP_ERROR_DATA, RP_OK, RP_ERROR_IO, RP_ERROR_UNSUPPORTED};
    for (int i = 0; i < RP_COUNT(expected); i++) {
        assert_int_equal(load_next(0), expected[i]);
        if (expected[i] == RP_OK)
            assert_int_equal(sample_at(7, 7), 3);
        else
            assert_contains(rig.error.message, rig.refs[0].path);
    }
}

static void a_rig_needs_one_readable_frame(void **state) {
    (void)state;
    write_bytes("s/a/1.bmp", "BM12345678", 10);
    write_bytes("s/b/1.png", "", 0);
    assert_refused("no frame can be read: s/a/1.bmp", "s");
    write_frames("s/b/2.png");
    assert_sets("a b: 1 1, - 2", "s");
    assert_int_equal(rig.source->cameras[0].layout.width, 0);
    assert_int_equal(rig.source->cameras[1].layout.width, 2);
}

static void a_frame_may_change_size(void **state) {
    (void)state;
    write_gray("s/1.png", 4, 4, 1);
    write_gray("s/2.png", 6, 4, 2);
    write_gray("s/3.png", 4, 4, 3);
    assert_opens("s");
    for (int frame = 1; frame <= 3; frame++) {
        assert_ok(load_next(0), &rig.error);
        assert_int_equal(rig.image.layout.width, frame == 2 ? 6 : 4);
        assert_int_equal(sample_at(rig.image.layout.width - 1, 3), frame);
    }
}

static void headerless_files_need_their_options(void **state) {
    (void)state;
    write_frames("s/a/1.png");
    write_bytes("s/b/1.raw", "\x01\x02..\x03\x04..", 8);
    assert_refused("s/b/1.raw", "s");
    assert_contains(rig.error.message, "--size");
    assert_opens("s", "--size", "b=2x2", "--pixel-format", "b=u8", "--stride", "b=4");
    assert_ok(load_next(1), &rig.error);
    assert_int_equal(sample_at(1, 1), 4);
    assert_true(rig.image.layout.eight_bit);
    assert_false(rig.source->cameras[0].layout.eight_bit);
}

#define ONE_BYTE_FRAMES "--size", "1x1", "--pixel-format", "u8"

static void pages_are_frames_keyed_from_0(void **state) {
    (void)state;
    write_bytes("left7.raw", "abc", 3);
    write_bytes("right8.raw", "x", 1);
    assert_sets("left7 right8: 0 0, 1 -, 2 -", "left7.raw", "right8.raw", ONE_BYTE_FRAMES);
    for (int page = 0; page < 3; page++) {
        assert_ok(load_next(0), &rig.error);
        assert_int_equal(sample_at(0, 0), 'a' + page);
        assert_string_equal(rig.refs[0].name, rig.refs[0].key);
    }
    write_frames("s/1.png", "s/3.png");
    assert_sets("a b: 0 -, 1 1, 2 -, - 3", "a=left7.raw", "b=s", ONE_BYTE_FRAMES);
}

static void tiff_pages_are_frames(void **state) {
    (void)state;
    assert_sets("cam0: 0, 1", data_path("libtiff/test_two_ifds.tif"));
    assert_ok(load_next(0), &rig.error);
    assert_int_equal(sample_at(0, 0), 107);
    assert_ok(load_next(0), &rig.error);
}

static void pages_within_a_sequence_fail_their_frame(void **state) {
    (void)state;
    write_bytes("s/a/1.raw", "a", 1);
    write_bytes("s/a/2.raw", "bc", 2);
    write_bytes("s/b/2.raw", "de", 2);
    assert_sets("a b: 1 -, 2 2", "s", ONE_BYTE_FRAMES);
    assert_ok(load_next(0), &rig.error);
    assert_int_equal(load_next(0), RP_ERROR_UNSUPPORTED);
    assert_contains(rig.error.message, "s/a/2.raw: holds 2 frames");
    assert_contains(rig.error.message, "give this file alone");
    assert_int_equal(load_frame(1), RP_ERROR_UNSUPPORTED);
}

static int refuse_buffer(void *owner, int camera, const rp_layout *layout, rp_image *image, rp_error *error) {
    (void)owner, (void)camera, (void)layout, (void)image;
    return rp_fail(error, RP_ERROR_MEMORY, "no room");
}

static void a_refused_buffer_fails_the_frame_by_name(void **state) {
    (void)state;
    write_frames("a.png");
    assert_opens("a.png");
    assert_int_equal(next_set(), RP_OK);
    rp_frame_target target = {refuse_buffer, .owner = NULL};
    assert_int_equal(rig.source->ops->load(rig.source, 0, rig.refs, &target, &rig.error), RP_ERROR_MEMORY);
    assert_string_equal(rig.error.message, "a.png: no room");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rig_test(shift_aligns_mixed_cameras),
        rig_test(a_shift_that_cannot_apply_is_refused),
        rig_test(bayer_is_for_one_channel),
        rig_test(damaged_files_fail_alone),
        rig_test(a_rig_needs_one_readable_frame),
        rig_test(a_frame_may_change_size),
        rig_test(headerless_files_need_their_options),
        rig_test(pages_are_frames_keyed_from_0),
        rig_test(tiff_pages_are_frames),
        rig_test(pages_within_a_sequence_fail_their_frame),
        rig_test(a_refused_buffer_fails_the_frame_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
