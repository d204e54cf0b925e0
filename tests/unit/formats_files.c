/* What holds for every format: names, round trips, truncation and odd files. */
#include "formats_support.h"

#include <sys/stat.h>
#include <unistd.h>

static const rp_type sample_types[] = {RP_U8, RP_U16, RP_F32};

static void formats_are_found_by_name_and_extension(void **state) {
    (void)state;
    assert_ptr_equal(rp_format_find("JPEG"), &rp_format_jpeg);
    assert_ptr_equal(rp_format_of_path("a.b/1.PNG"), &rp_format_png);
    assert_ptr_equal(rp_format_of_path("x.bin"), &rp_format_raw);
    assert_null(rp_format_of_path("a.png/notes"));
    assert_null(rp_format_of_path("a.dng"));
    assert_true(rp_is_image_path("a.DNG"));
    assert_false(rp_is_image_path("Thumbs.db"));
    assert_string_equal(rp_format_extension(&rp_format_pnm, &(rp_layout){.channels = 1}), "pgm");
    assert_string_equal(rp_format_extension(&rp_format_pnm, &(rp_layout){.channels = 3}), "ppm");
    assert_string_equal(rp_format_extension(&rp_format_tiff, &(rp_layout){.channels = 3}), "tif");
}

static void round_trip(const char *path, int channels, rp_type type) {
    /* Padded and unpadded; more rows than one system call takes; more bytes than one block. */
    static const int sizes[][2] = {{1, 1}, {5, 3}, {64, 2}, {3, 2100}, {2051, 67}};
    for (int i = 0; i < RP_COUNT(sizes); i++) {
        rp_image image = noise_image(sizes[i][0], sizes[i][1], channels, type);
        save(path, &image, 0);
        rp_camera_options camera = {.width = sizes[i][0], .height = sizes[i][1]};
        camera.pixel_format = type == RP_U8 ? "u8" : type == RP_U16 ? "u16le" : "f32le";
        rp_image back = load_page(path, &camera, 0);
        assert_int_equal(back.layout.type, type == RP_F32 ? RP_F32 : RP_U16);
        assert_int_equal(back.layout.white, type == RP_U8 ? 255 : 65535);
        assert_int_equal(back.layout.eight_bit, type == RP_U8);
        assert_same_samples(back, &image);
        rp_image_free(&image);
    }
}

static void lossless_formats_round_trip(void **state) {
    (void)state;
    for (int kind = 0; kind < RP_COUNT(sample_types); kind++) {
        rp_type type = sample_types[kind];
        round_trip("a.raw", 1, type);
        for (int channels = 1; channels <= RP_MAX_CHANNELS; channels *= 4) {
            round_trip("a.npy", channels, type);
#ifdef RP_HAVE_CFITSIO
            round_trip("a.fits", channels, type);
#endif
        }
        for (int channels = 1; channels <= 3 && type != RP_F32; channels += 2) {
            round_trip("café, [2]/a b.png", channels, type);
            round_trip("a.pnm", channels, type);
        }
    }
}

static void tiff_round_trips_with_any_bands(void **state) {
    (void)state;
    need_tiff();
    static const int bands[] = {1, 2, 3, 4, 16};
    for (int kind = 0; kind < RP_COUNT(sample_types); kind++)
        for (int i = 0; i < RP_COUNT(bands); i++)
            round_trip("a.tif", bands[i], sample_types[kind]);
}

static void truncation_at_every_length_fails(void **state) {
    (void)state;
    rp_image image = noise_image(11, 9, 3, RP_U8);
    rp_camera_options camera = {.width = 11, .height = 9, .pixel_format = "RGB3"};
    for (int i = 0; i < RP_COUNT(file_names); i++) {
        save(file_names[i], &image, 0);
        struct stat file;
        assert_int_equal(stat(file_names[i], &file), 0);
        for (off_t size = file.st_size - 1; size >= 0; size--) {
            assert_int_equal(truncate(file_names[i], size), 0);
            assert_page_refused(file_names[i], &camera, 0, RP_ERROR_DATA,
                                size == 0  ? "empty"
                                : size < 9 ? ""
                                           : "truncated");
        }
    }
    rp_image_free(&image);
}

static void a_file_that_shrinks_while_open_fails(void **state) {
    (void)state;
    rp_image image = noise_image(301, 200, 1, RP_U8), into = noise_image(301, 200, 1, RP_U16);
    rp_camera_options camera = {.width = 301, .height = 200};
    for (int i = 0; i < RP_COUNT(file_names); i++) {
        rp_error error;
        rp_reader *reader;
        save(file_names[i], rp_format_of_path(file_names[i]) == &rp_format_jpeg ? &image : &into, 0);
        assert_ok(rp_reader_open(file_names[i], &camera, &reader, &error), &error);
        assert_int_equal(truncate(file_names[i], 20000), 0);
        assert_int_equal(rp_reader_read(reader, &into, &error), RP_ERROR_DATA);
        assert_contains(error.message, "truncated");
        rp_reader_close(reader);
    }
    rp_image_free(&image);
    rp_image_free(&into);
}

static void content_outranks_the_extension(void **state) {
    (void)state;
    static const char *const disguises[] = {"b.jpg", "b.raw", "b.bmp", "b"};
    rp_image image = noise_image(5, 3, 1, RP_U16);
    for (int i = 0; i < RP_COUNT(disguises); i++) {
        rp_error error;
        rp_reader *reader;
        assert_ok(rp_write_image(disguises[i], &rp_format_png, &image, NULL, &error), &error);
        assert_ok(rp_reader_open(disguises[i], NULL, &reader, &error), &error);
        assert_ptr_equal(rp_reader_info(reader)->format, &rp_format_png);
        rp_reader_close(reader);
        assert_same_samples(load(disguises[i]), &image);
    }
    rp_image_free(&image);
}

static void what_is_no_readable_image_is_named(void **state) {
    (void)state;
    assert_int_equal(mkfifo("pipe.png", 0600), 0);
    assert_int_equal(mkdir("folder.png", 0700), 0);
    write_literal("text.png", "<html>");
    write_literal("text", "<html>");
    write_literal("bitmap.png", "BM......");
    write_literal("a.nef", "MM\0*....");
    alarm(60); /* a hang ends the program */
    assert_refused("pipe.png", RP_ERROR_DATA, "pipe");
    alarm(0);
    assert_refused("folder.png", RP_ERROR_DATA, "folder");
    assert_refused("missing.png", RP_ERROR_IO, "No such file");
    assert_refused("text.png", RP_ERROR_DATA, "not the png image");
    assert_refused("text", RP_ERROR_INVALID, "--size");
    assert_refused("bitmap.png", RP_ERROR_UNSUPPORTED, "BMP");
    assert_refused("a.nef", RP_ERROR_UNSUPPORTED, "camera raw");
}

static void a_page_is_read_once_into_a_fitting_buffer(void **state) {
    (void)state;
    rp_error error;
    rp_reader *reader;
    rp_image image = noise_image(5, 3, 1, RP_U16), small = noise_image(5, 2, 1, RP_U16);
    save("a.png", &image, 0);
    assert_ok(rp_reader_open("a.png", NULL, &reader, &error), &error);
    assert_int_equal(rp_reader_read(reader, &small, &error), RP_ERROR_INVALID);
    assert_ok(rp_reader_read(reader, &image, &error), &error);
    assert_int_equal(rp_reader_read(reader, &image, &error), RP_ERROR_INVALID);
    rp_reader_close(reader);
    assert_page_refused("a.png", NULL, 1, RP_ERROR_DATA, "no page 1");
    rp_image_free(&image);
    rp_image_free(&small);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(formats_are_found_by_name_and_extension),
        scratch_test(lossless_formats_round_trip),
        scratch_test(tiff_round_trips_with_any_bands),
        scratch_test(truncation_at_every_length_fails),
        scratch_test(a_file_that_shrinks_while_open_fails),
        scratch_test(content_outranks_the_extension),
        scratch_test(what_is_no_readable_image_is_named),
        scratch_test(a_page_is_read_once_into_a_fitting_buffer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
