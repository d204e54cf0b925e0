/* Arrays, maps and homographies. */
#include "formats/homography.h"
#include "formats/npy.h"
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

static void homographies_in_every_form(void **state) {
    (void)state;
    need_yaml();
    static const char *const forms[] = {
        "# from: a fit\n2 0.5 10\n0\t3 -4\n0 0 1\n",
        "2,0.5,10\r\n0,3,-4",
        "2;0,5;10\n0;3;-4\n;;",
        "[2, 0.5, 10;\n 0, 3, -4;\n 0, 0, 1]",
        "[[ 2.  0.5 10. ]\n [ 0. 3. -4.]\n [0. 0. 1.]]",
        "[[2, 0.5, 10], [0, 3, -4]]",
        "- [2, 0.5, 10]\n- [0, 3, -4]",
        "{\"K\": [1,0,0,0,1,0,0,0,1], \"homography\": [2, 0.5, 10, 0, 3, -4, 0, 0, 1]}",
        "h: 4\nwarp: !!opencv-matrix\n  rows: 2\n  cols: 3\n  data: [2, 0.5, 10, 0, 3, -4]",
        NULL,
    };
    const double expected[] = {2, 0.5, 10, 0, 3, -4, 0, 0, 1};
    write_npy("array", 1, "<f8", false, "3, 3", expected, sizeof expected);
    for (int i = 0; i < RP_COUNT(forms); i++) {
        rp_homography read;
        rp_error error;
        assert_ok(rp_homography_read(forms[i] ? text_file(forms[i]) : "array", &read, &error), &error);
        assert_near(read.matrix, expected, 9, 0);
        assert_int_equal(read.width, 0);
    }
}

static void bad_homographies_are_refused(void **state) {
    (void)state;
    need_yaml();
    static const bad_text cases[] = {
        {"0.1 0.2 0.3\n0.4 0.5 0.6\n0.7 0.8 0.9", "singular"},
        {"nan 0 0\n0 1 0\n0 0 1", "line 1: 'nan'"},
        {"1 0\n0 1\n5 5", "not a homography"},
        {"[[1, 0], [0, 1], [5, 5]]", "not a homography"},
        {"1 0 0\n0 1", "line 2: 2 numbers"},
        {"a: [[1,0,0],[0,1,0]]\nb: [[1,0,0],[0,1,0]]", "line 2: b: this and a could both"},
        {"camera_matrix: [1,0,0,0,1,0,0,0,1]", "use undistort"},
        {"H: [1,0,0,0,1,0]\nwidth: 200000\nheight: 200000", "line 2: width: "},
    };
    for (int i = 0; i < RP_COUNT(cases); i++) {
        rp_homography read;
        rp_error error;
        assert_complaint(rp_homography_read(text_file(cases[i].text), &read, &error), &error,
                         cases[i].complaint);
    }
}

static void written_homographies_lose_nothing(void **state) {
    (void)state;
    need_yaml();
    rp_homography written = {{1.0 / 3, 0.1, -590.05, M_PI, 2, 362, 4e-5 / 7, -1e-300, 1}, 1000, 800}, read;
    rp_error error;
    assert_ok(rp_homography_write("file", &written, false, &error), &error);
    assert_ok(rp_homography_read("file", &read, &error), &error);
    assert_memory_equal(&read, &written, sizeof read);
    assert_complaint(rp_homography_write("file", &written, false, &error), &error, "--overwrite");
    assert_complaint(rp_homography_write("file", &(rp_homography){.matrix = {NAN}}, true, &error), &error,
                     "singular");

    assert_true(rp_matrix_invert(read.matrix, read.matrix));
    rp_matrix_multiply(written.matrix, read.matrix, read.matrix);
    assert_near(read.matrix, (double[])RP_MATRIX_IDENTITY, 9, 1e-12);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(arrays_of_every_type),         scratch_test(bad_arrays_are_refused),
        scratch_test(maps_in_every_arrangement),    scratch_test(homographies_in_every_form),
        scratch_test(bad_homographies_are_refused), scratch_test(written_homographies_lose_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
