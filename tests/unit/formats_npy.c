/* NumPy's arrays, as numbers and as maps. */
#include "formats/calibration/remap.h"
#include "formats/image/npy.h"
#include "formats_text.h"

static void arrays_of_every_type(void **state) {
    (void)state;
    static const struct {
        const char *type, *bytes;
        double value;
    } cases[] = {
        {"|u1", "\xff", 255},
        {"|i1", "\xff", -1},
        {"|b1", "\1", 1},
        {">u2", "\x04\xf0", 1264},
        {"<i2", "\0\x80", -32768},
        {">i4", "\xff\xff\xff\xfe", -2},
        {"<i8", "\xfd\xff\xff\xff\xff\xff\xff\xff", -3},
        {"<f2", "\0\xbe", -1.5},
        {">f4", "\x3f\xc0\0\0", 1.5},
        {">f8", "\x40\x04\0\0\0\0\0\0", 2.5},
    };
    for (int i = 0; i < RP_COUNT(cases); i++) {
        write_npy("file", i % 3 + 1, cases[i].type, false, "1,", cases[i].bytes, cases[i].type[2] - '0');
        rp_npy_shape shape;
        rp_error error;
        float *values;
        assert_ok(rp_npy_read_floats("file", 1, &shape, &values, &error), &error);
        assert_near(&(double){*values}, &cases[i].value, 1, 0);
        free(values);
    }
}

static void bad_arrays_are_refused(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"<f8", "3,", "data is truncated"},
        {"<c16", "1,", "type '<c16'"},
        {"|O", "", "type '|O'"},
        {"|u1", "11,", "at most 10"},
        {"|u1", "4294967296, 4294967296", "shape is truncated or damaged"},
    };
    for (int i = 0; i < RP_COUNT(cases); i++) {
        write_npy("file", 1, cases[i][0], false, cases[i][1], (double[2]){0}, 16);
        rp_npy_shape shape;
        rp_error error;
        float *values;
        assert_complaint(rp_npy_read_floats("file", 10, &shape, &values, &error), &error, cases[i][2]);
        assert_null(values);
    }
}

static rp_image read_map(const char *path) {
    rp_image map;
    rp_error error;
    assert_ok(rp_remap_read(path, &map, &error), &error);
    return map;
}

static void maps_in_every_arrangement(void **state) {
    (void)state;
    const float counting[] = {0, 1, 2, 3, 4, 5};
    write_npy("file", 1, "<f4", false, "1, 3, 2", counting, sizeof counting);
    assert_samples(read_map("file"), 0, 1, 2, 3, 4, 5);
    write_npy("file", 1, "<f4", false, "2, 1, 3", counting, sizeof counting);
    assert_samples(read_map("file"), 0, 3, 1, 4, 2, 5);
    write_npy("file", 1, "<f4", true, "3, 1, 2", counting, sizeof counting);
    assert_samples(read_map("file"), 0, 3, 1, 4, 2, 5);

    write_npy("file", 1, "<f4", false, "1, 1, 2", (float[]){1, INFINITY}, 8);
    rp_image map = read_map("file");
    assert_true(isnan(sample_at(&map, 0, 0)) && isnan(sample_at(&map, 1, 0)));
    rp_image_free(&map);
    rp_error error;
    write_npy("file", 1, "<f4", false, "2, 3", counting, sizeof counting);
    assert_complaint(rp_remap_read("file", &map, &error), &error, "2 x 3, not H x W x 2");

    need_tiff();
    save("map.tif",
         &(rp_image){{.width = 1, .height = 2, .channels = 3, .type = RP_F32}, 12, (void *)counting}, 0);
    assert_samples(read_map("map.tif"), 0, 1, 3, 4);
    save("map.tif",
         &(rp_image){{.width = 1, .height = 2, .channels = 1, .type = RP_F32}, 4, (void *)counting}, 0);
    assert_int_equal(rp_remap_read("map.tif", &map, &error), RP_ERROR_INVALID);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(arrays_of_every_type),
        scratch_test(bad_arrays_are_refused),
        scratch_test(maps_in_every_arrangement),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
