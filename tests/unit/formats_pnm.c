#include "formats_support.h"

#define load_literal(bytes) (write_literal("a.pnm", bytes), load("a.pnm"))
#define assert_literal_refused(bytes, status, part)                                                          \
    (write_literal("a.pnm", bytes), assert_refused("a.pnm", status, part))

static void wide_samples_are_big_endian(void **state) {
    (void)state;
    rp_image image = load_literal("P5 1 1 4095\n\x04\xf0");
    assert_int_equal(image.layout.white, 4095);
    save("b.pgm", &image, 0);
    assert_samples(image, 1264);
    size_t size;
    uint8_t *bytes = file_bytes("b.pgm", &size);
    assert_int_equal(size, 36);
    assert_memory_equal(bytes, "P5\n# rigpipe white=4095\n1 1\n65535\n\x04\xf0", size);
    free(bytes);
}

static void all_six_kinds_are_read(void **state) {
    (void)state;
    assert_samples(load_literal("P1\n3 2\n10 1\n# note\n001"), 0, 255, 0, 255, 255, 0);
    assert_samples(load_literal("P2 2 1 1000 7\t1000"), 7, 1000);
    assert_samples(load_literal("P3\r\n1 1\r\n15\r\n1 2 15\r\n"), 1, 2, 15);
    assert_samples(load_literal("P4 9 1\n\x80\x80"), 0, 255, 255, 255, 255, 255, 255, 255, 0);
    assert_samples(load_literal("P4 2 2\n\x80\x40"), 0, 255, 255, 0);
    assert_samples(load_literal("P5 3 1 255\n\n #"), '\n', ' ', '#');
    assert_samples(load_literal("P6#a\n1 #b 9\n1#c\n255\nabc\n"), 'a', 'b', 'c');
}

static void bad_files_are_explained(void **state) {
    (void)state;
    assert_literal_refused("P5 1 1 0\n.", RP_ERROR_DATA, "maximum value is 0");
    assert_literal_refused("P5 1 1 65536\n..", RP_ERROR_DATA, "exceeds 65535");
    assert_literal_refused("P5 0 1 255\n.", RP_ERROR_DATA, "no samples");
    assert_literal_refused("P5 -1 1 255\n.", RP_ERROR_DATA, "expected a number at byte 3");
    assert_literal_refused("P5 99999999999999999999 1 255\n.", RP_ERROR_DATA, "exceeds");
    assert_literal_refused("P5 300000 1 255\n.", RP_ERROR_UNSUPPORTED, "limit");
    assert_literal_refused("P2 2 1 255 1.5 2", RP_ERROR_DATA, "expected a digit");
    assert_literal_refused("P2 2 1 255 100 ", RP_ERROR_DATA, "truncated");
    assert_literal_refused("P2 1 1 255 256", RP_ERROR_DATA, "exceeds 255");
    assert_literal_refused("P1 2 1 02", RP_ERROR_DATA, "0 or 1");
}

static void a_real_file_has_its_known_range(void **state) {
    (void)state;
    assert_range(load(data_path("libjpeg-turbo/monkey16.pgm")), 0, 56271);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(wide_samples_are_big_endian),
        scratch_test(all_six_kinds_are_read),
        scratch_test(bad_files_are_explained),
        scratch_test(a_real_file_has_its_known_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
