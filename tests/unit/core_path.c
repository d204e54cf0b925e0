#include "core/path.h"
#include "support.h"

#include <stdlib.h>
#include <unistd.h>

static void fields_are_not_expanded_again(void **state) {
    (void)state;
    char *path =
        rp_path_expand("{x}/{cam}_{frame}{name}{set}{", &(rp_path_fields){"{frame}", "7", NULL, "12"});
    assert_string_equal(path, "{x}/{frame}_7{name}12{");
    free(path);
}

static void a_field_matches_within_one_name(void **state) {
    (void)state;
    assert_true(rp_path_fits("/o/{cam}_{frame}.tif", "/o/left_eye_01.tif"));
    assert_true(rp_path_fits("/o/{cam}/{name}.png", "/o/a/b.png.png"));
    assert_false(rp_path_fits("/o/{cam}.png", "/o/a/b.png"));
    assert_false(rp_path_fits("/o/{name}_x.png", "/o/_x.png"));
    assert_false(rp_path_fits("/o/*.png", "/o/a.png"));
}

static void a_set_matches_only_digits(void **state) {
    (void)state;
    assert_true(rp_path_fits("/o/{set}.png", "/o/120.png"));
    assert_true(rp_path_fits("/o/{cam}_{set}.png", "/o/a_1_b_2.png"));
    assert_true(rp_path_fits("/o/{cam}{set}.png", "/o/1a2.png"));
    assert_false(rp_path_fits("/o/{set}.png", "/o/IMG_1.png"));
    assert_false(rp_path_fits("/o/{cam}{set}.png", "/o/1.png"));
}

static void spellings_of_one_place_resolve_alike(void **state) {
    (void)state;
    write_bytes("real/deep/file", "", 0);
    assert_int_equal(symlink("real/deep", "link"), 0);
    char *plain = rp_path_resolve("real/new/x"), *winding = rp_path_resolve("./link/..//gone/../new/./x");
    assert_string_equal(plain, winding);
    free(plain);
    free(winding);
    char *root = rp_path_resolve("/..");
    assert_string_equal(root, "/");
    free(root);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_are_not_expanded_again),
        cmocka_unit_test(a_field_matches_within_one_name),
        cmocka_unit_test(a_set_matches_only_digits),
        scratch_test(spellings_of_one_place_resolve_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
