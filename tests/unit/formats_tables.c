/* Lists of defects, curves, cubes and colour maps. */
#include "formats/calibration/colour_maps.h"
#include "formats/calibration/defect_list.h"
#include "formats/calibration/lut.h"
#include "formats_text.h"

static void assert_defects(const char *path, const char *expected) {
    rp_defect *defects;
    size_t count;
    rp_error error;
    assert_ok(rp_defect_list_read(path, 2000, 40, &defects, &count, &error), &error);
    char text[100] = "";
    for (size_t i = 0; i < count; i++)
        snprintf(text + strlen(text), sizeof text - strlen(text), "%d,%d%s ", defects[i].x, defects[i].y,
                 defects[i].dead ? " dead" : "");
    free(defects);
    assert_string_equal(text, expected);
}

static void defect_lists_in_every_form(void **state) {
    (void)state;
    static const char *const forms[] = {
        "1999,39\n0,7",
        "\xef\xbb\xbfX;Y\r\n1999;39\r\n;\r\n0;7\r\n",
        "Sensor 4\n\n,\"y\",note,x\n0,39,\"a, b\",1999\n1,7,,0",
        "# y x\n3.9e+01 1.999e+03\n# more\n7 0 # faint",
        "value\tcol\trow\n\t1999\t39\n5\t0\t7",
    };
    for (int i = 0; i < RP_COUNT(forms); i++)
        assert_defects(text_file(forms[i]), "1999,39 0,7 ");
    assert_defects(text_file(""), "");
    rp_error error;
    assert_ok(rp_defect_list_write("file", NULL, 0, RP_ROWS_FROM_TOP, true, &error), &error);
    assert_defects("file", "");
    assert_ok(rp_defect_list_write("file", (rp_defect[]){{1, .y = 2}, {3, 4, .dead = true}}, 2,
                                   RP_ROWS_FROM_TOP, true, &error),
              &error);
    assert_defects("file", "1,2 3,4 dead ");
}

static void bad_defect_lists_are_refused(void **state) {
    (void)state;
    static const bad_text cases[] = {
        {"x,y\n2000,0", "line 2: pixel 2000,0 is outside the 2000x40"},
        {"0,-1", "outside"},
        {"1.5,2", "whole number"},
        {"1,2\n3", "line 2: a pixel needs both"},
        {"u,v\n1,2", "line 1: no columns are named x and y"},
        {"1.000;2", "thousands"},
        {"x,y\n#N/A,2", "line 2: '#N/A'"},
        {"l2,3\n4,5", "line 1: 'l2'"},
    };
    for (int i = 0; i < RP_COUNT(cases); i++) {
        rp_defect *defects;
        size_t count;
        rp_error error;
        assert_complaint(rp_defect_list_read(text_file(cases[i].text), 2000, 40, &defects, &count, &error),
                         &error, cases[i].complaint);
        assert_null(defects);
    }
}

/* As "kind size x channels, domain of blue, units: values". */
static void assert_lut(const char *path, const char *expected) {
    static const char *const kinds[] = {"curve", "points", "cube"}, *const units[] = {"white", "counts",
                                                                                      "doubt"};
    rp_lut_table lut;
    rp_error error;
    assert_ok(rp_lut_read(path, &lut, &error), &error);
    rp_text text = {0};
    rp_text_print(&text, "%s %dx%d, %g..%g, %s to %s:", kinds[lut.kind], lut.size, lut.channels, lut.low[2],
                  lut.high[2], units[lut.input_units], units[lut.output_units]);
    for (size_t i = 0; i < lut.count; i++)
        rp_text_print(&text, " %g", lut.values[i]);
    rp_lut_free(&lut);
    assert_string_equal(text.data, expected);
    free(text.data);
}

static void curves_and_cubes(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"gain\n0\n0.25\n1", "curve 3x1, 0..1, white to white: 0 0.25 1"},
        {"0, 10, 20, 255", "curve 4x1, 0..1, white to counts: 0 10 20 255"},
        {"B,G,R\n0,0,1\n1,2,3", "curve 2x3, 0..1, white to counts: 1 0 0 3 2 1"},
        {"64;0,5\n4095;1", "points 2x1, 64..4095, counts to white: 64 0.5 4095 1"},
        {"# out in\n9 0\n3 1", "points 2x1, 0..1, white to counts: 0 9 1 3"},
        {"TITLE \"a, b\"\nLUT_1D_SIZE\t2\nDOMAIN_MIN 0 0 -1\nDOMAIN_MAX 1 1 2\n0 0 0\n1 2 3",
         "curve 2x3, -1..2, white to white: 0 0 0 1 2 3"},
        {"# note\nLUT_3D_SIZE 2\nLUT_3D_INPUT_RANGE 0 4\n0 0 0\n1 0 0\n0 1 0\n1 1 0\n0 0 1\n1 0 1\n0 1 1\n1 "
         "1 1\n",
         "cube 2x3, 0..4, white to white: 0 0 0 1 0 0 0 1 0 1 1 0 0 0 1 1 0 1 0 1 1 1 1 1"},
    };
    for (int i = 0; i < RP_COUNT(cases); i++)
        assert_lut(text_file(cases[i][0]), cases[i][1]);
    write_npy("file", 1, "|u1", false, "2, 4", "\0\1\2\3\0\1\1\0", 8);
    assert_lut("file", "points 4x1, 0..3, counts to white: 0 0 1 1 2 1 3 0");
}

static void bad_curves_are_refused(void **state) {
    (void)state;
    static const bad_text cases[] = {
        {"", "no numbers"},
        {"5", "is no curve"},
        {"0,0\n0,5\n1,0", "point 2 is not above"},
        {"0\n1e60", "entry 2 is too large"},
        {"0\ninf", "line 2: 'inf'"},
        {"input,output\n0,\n1,", "line 2: column 2 is empty"},
        {"input\n0\n1", "no outputs"},
        {"LUT_3D_SIZE 2\n0 0 0", "needs 8 entries, not 1"},
        {"LUT_3D_SIZE 257", "from 2 to 256"},
        {"LUT_1D_SIZE 2\nLUT_3D_SIZE 2", "line 2: LUT_3D_SIZE follows another"},
        {"LUT_1D_SIZE 2\nLUT_IN_VIDEO_RANGE", "is not supported"},
        {"LUT_1D_SIZE 2\n0 0", "line 2: an entry needs three"},
        {"LUT_1D_SIZE 2\nDOMAIN_MAX 1 0 1\n0 0 0\n1 1 1", "span no range"},
    };
    for (int i = 0; i < RP_COUNT(cases); i++) {
        rp_lut_table lut;
        rp_error error;
        assert_complaint(rp_lut_read(text_file(cases[i].text), &lut, &error), &error, cases[i].complaint);
    }
}

/* Matplotlib's entry 100 of each, but for jet, where it differs from the classic ramps. */
static void colour_maps_match_their_sources(void **state) {
    (void)state;
    static const struct {
        const char *name;
        double rgb[3];
    } cases[] = {
        {"gray", {0.392, 0.392, 0.392}},      {"Viridis", {0.167, 0.464, 0.558}},
        {"magma", {0.538, 0.157, 0.507}},     {"inferno", {0.566, 0.144, 0.408}},
        {"plasma", {0.684, 0.156, 0.572}},    {"turbo", {0.248, 0.964, 0.543}},
        {"jet", {0.069, 1, 0.931}},           {"hot", {1, 0.071, 0}},
        {"cubehelix", {0.307, 0.474, 0.185}}, {"coolwarm", {0.744, 0.825, 0.966}},
        {"rdylgn", {0.996, 0.863, 0.532}},    {"ndvi", {0.996, 0.863, 0.532}},
    };
    float rgb[3 * RP_COLOUR_MAP_SIZE];
    rp_error error;
    for (int i = 0; i < RP_COUNT(cases); i++) {
        assert_ok(rp_colour_map(cases[i].name, rgb, &error), &error);
        assert_near((double[]){rgb[300], rgb[301], rgb[302]}, cases[i].rgb, 3, 0.03);
        for (int j = 0; j < RP_COUNT(rgb); j++)
            assert_true(rgb[j] >= 0 && rgb[j] <= 1);
    }
    assert_int_equal(rp_colour_map("grey", rgb, &error), RP_ERROR_INVALID);
    assert_contains(error.message, "did you mean 'gray'");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(defect_lists_in_every_form),
        scratch_test(bad_defect_lists_are_refused),
        scratch_test(curves_and_cubes),
        scratch_test(bad_curves_are_refused),
        cmocka_unit_test(colour_maps_match_their_sources),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
