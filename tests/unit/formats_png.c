#include "formats_png.h"

#include <glob.h>

static void extreme_values_round_trip(void **state) {
    (void)state;
    uint16_t values[] = {0, 1, 255, 256, 65535};
    save("a.png",
         &(rp_image){{.width = 5, .height = 1, .channels = 1, .type = RP_U16}, sizeof values, values}, 0);
    assert_samples(load("a.png"), 0, 1, 255, 256, 65535);
}

/* 16-bit grey, with linear gamma and 12 significant bits. Its data is one sample, 32768. */
static void write_by_hand(const char *path, uint32_t side) {
    FILE *file = begin_png(path, side, side, 16, PNG_COLOR_TYPE_GRAY);
    put_chunk(file, "gAMA", "\0\x01\x86\xa0", 4);
    put_chunk(file, "sBIT", "\x0c", 1);
    uint8_t data[64];
    uLongf size = sizeof data;
    assert_int_equal(compress(data, &size, (const Bytef *)"\0\x80\0", 3), Z_OK);
    put_chunk(file, "IDAT", data, size);
    end_png(file);
}

static void gamma_and_significant_bits_are_ignored(void **state) {
    (void)state;
    write_by_hand("a.png", 1);
    assert_samples(load("a.png"), 32768);
}

static void a_header_that_promises_too_much_is_refused(void **state) {
    (void)state;
    write_by_hand("a.png", 1000000);
    assert_refused("a.png", RP_ERROR_UNSUPPORTED, "1000000x1000000 is beyond the limit");
    write_by_hand("a.png", 2);
    assert_refused("a.png", RP_ERROR_DATA, "damaged PNG");
}

static void any_changed_byte_fails(void **state) {
    (void)state;
    write_by_hand("a.png", 1);
    size_t size;
    uint8_t *bytes = file_bytes("a.png", &size);
    for (size_t i = 0; i < size; i++) {
        bytes[i] ^= 4;
        write_bytes("b.png", bytes, size);
        assert_refused("b.png", RP_ERROR_DATA, "");
        bytes[i] ^= 4;
    }
    free(bytes);
}

static void pngsuite_is_read_or_refused(void **state) {
    (void)state;
    char pattern[4096];
    snprintf(pattern, sizeof pattern, "%s/*.png", data_path("pngsuite"));
    glob_t files;
    assert_int_equal(glob(pattern, 0, NULL, &files), 0);
    int invalid = 0;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        if (strrchr(files.gl_pathv[i], '/')[1] == 'x') {
            assert_refused(files.gl_pathv[i], RP_ERROR_DATA, "damaged");
            invalid++;
        } else {
            assert_as_libpng_reads_it(load(files.gl_pathv[i]), files.gl_pathv[i]);
        }
    }
    assert_int_equal(files.gl_pathc, 176);
    assert_int_equal(invalid, 14);
    globfree(&files);
}

static void real_frames_have_their_known_ranges(void **state) {
    (void)state;
    assert_range(load(data_path("tumvi/1.png")), 512, 65520);
    assert_range(load(data_path("bayer-halide/bayer_small.png")), 0, 1053);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(extreme_values_round_trip),
        scratch_test(gamma_and_significant_bits_are_ignored),
        scratch_test(a_header_that_promises_too_much_is_refused),
        scratch_test(any_changed_byte_fails),
        scratch_test(pngsuite_is_read_or_refused),
        scratch_test(real_frames_have_their_known_ranges),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
