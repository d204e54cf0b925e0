#include "formats/calibration/homography.h"
#include "formats_text.h"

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
        {"rigpipe_format: new\nH: [1,0,0,0,1,0]", "line 1: rigpipe_format: this is the version"},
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
    rp_homography written = {{1.0 / 3, 0.1, -590.05, M_PI, 2, 362, 4e-5 / 7, -1e-300, 1},
                             1000,
                             800,
                             640,
                             480},
                  read;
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
        scratch_test(homographies_in_every_form),
        scratch_test(bad_homographies_are_refused),
        scratch_test(written_homographies_lose_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
