/* Patterns, NAME=PATH and plain files. */
#include "capture_rig.h"

static void patterns_find_cameras_and_keys(void **state) {
    (void)state;
    write_frames("s/front_left_9.png", "s/front_left_10.PNG", "s/rear_9.png", "s/rear_9.txt",
                 "s/x/rear_8.png");
    assert_sets("front_left rear: 9 9, 10 -", "s/{cam}_{frame}.png");
    assert_sets("front_left rear: 9 9, 10 -", "s//{cam}_{frame}.*");
    assert_sets("front_left_ rear_: 9 9, 10 -", "s/{cam}{frame}.png");
    assert_sets("cam0: 9, 10", "s/front*{frame}.png");
    assert_sets("cam0 cam1: 9 9, 10 -", "s/front*", "s/rear*");
    assert_refused("no image fits", "s/REAR*.png");
}

static void patterns_span_folders(void **state) {
    (void)state;
    write_frames("s/10/left.png", "s/10/right.png", "s/9/left.png");
    assert_sets("left right: 9 -, 10 10", "s/{frame}/{cam}.png");
    write_frames("t/a/data/a_1.png", "t/a/data/b_2.png", "t/b/data/b_1.png", "t/c/other/c_1.png");
    assert_sets("a b: 1 1", "t/{cam}/data/{cam}_{frame}.png");
    assert_sets("a b: 1 1, 2 -", "t/{cam}/data");
}

static void frame_is_text_only_where_no_file_has_a_number(void **state) {
    (void)state;
    write_frames("s/kitchen_l.png", "s/kitchen_r.png", "s/hall_l.png");
    assert_sets("l r: hall -, kitchen kitchen", "s/{frame}_{cam}.png");
    write_frames("s/1_l.png");
    assert_sets("l: 1", "s/{frame}_{cam}.png");
    assert_contains(rig.log.message, "passing over 3 files with no number");
}

static void a_pattern_of_cameras_alone_is_one_set(void **state) {
    (void)state;
    write_frames("IMG_0007_1.tif", "IMG_0007_2.tif", "shot1.png", "shot2.png");
    assert_sets("1 2: 0007 0007", "IMG_0007_{cam}.tif");
    assert_sets("1 2: 1 2", "shot{cam}.png");
}

static void a_spelt_out_extension_need_not_be_an_images(void **state) {
    (void)state;
    write_frames("s/1.dump", "s/2.dump");
    assert_refused("no image fits", "s/*");
    assert_sets("cam0: 1, 2", "s/*.dump");
}

static void named_inputs_keep_their_order(void **state) {
    (void)state;
    write_frames("z/data/left1.png", "z/data/left2.png", "y1.png", "y2.png", "x2.png");
    assert_sets("zed why ex: 1 1 -, 2 2 2", "zed=z", "why=y{frame}.png", "ex=x2.png");
    assert_sets("only: 2", "only=x2.png");
}

static void a_named_folder_prefers_its_own_images(void **state) {
    (void)state;
    write_frames("s/100/1.png", "s/101/2.png");
    assert_sets("a: 1, 2", "a=s");
    write_frames("s/5.png");
    assert_sets("a: 5", "a=s");
    assert_contains(rig.log.message, "passing over 2 images in its sub-folders");
}

static void files_are_cameras_and_form_one_set(void **state) {
    (void)state;
    write_frames("b7.png", "a.png", "d/a.png");
    assert_sets("b7 a: 7 0", "b7.png", "a.png");
    assert_sets("cam0: 7", "b7.png");
    assert_int_equal(next_set(), RP_OK);
    assert_string_equal(rig.refs[0].name, "b7");
    assert_refused("two cameras are called 'a': a.png and d/a.png", "a.png", "d/a.png");
}

static void what_exists_is_literal(void **state) {
    (void)state;
    write_frames("gain=2/1.png", "a*{cam}.png", "ab.png");
    assert_sets("cam0: 1", "gain=2");
    assert_sets("x: 1", "x=gain=2");
    assert_sets("cam0: 1", "./gain=2/*.png");
    assert_sets("cam0: 0", "a*{cam}.png");
}

static void bad_inputs_are_refused(void **state) {
    (void)state;
    write_frames("s/1.png", "t/a...png");
    assert_refused("nowhere: No such file", "nowhere");
    assert_refused("nowhere/*.png: no image fits", "nowhere/*.png");
    assert_refused("{cam}, {frame} or *", "s/{camera}.png");
    assert_refused("two cameras are called 'a'", "a=s", "a=s/1.png");
    assert_refused("'' cannot name a camera", "=s");
    assert_refused("'..' cannot name a camera", "..=s");
    assert_refused("'..' cannot name a camera", "t/a{cam}.png");
    assert_refused("names its cameras twice", "a=s/{cam}.png");
    assert_refused("no input", "--frames", "1");
    assert_refused("there is no camera 'cam1'", "s", "--bits", "cam1=12");
    assert_refused("/dev/null: pipes, and devices other than V4L2 cameras, are not supported", "a=/dev/null");
}

static const char *in_data(const char *folder, const char *rest) {
    static rp_error path;
    rp_error_set(&path, "%s%s", data_path(folder), rest);
    return path.message;
}

static void micasense_needs_no_pattern(void **state) {
    (void)state;
    assert_sets("1 2 3 4 5: 0001 0001 0001 0001 0001", data_path("micasense-rededge"));
    assert_sets("1 2 3 4 5: 0001 0001 0001 0001 0001",
                in_data("micasense-rededge", "/*/*/IMG_{frame}_{cam}.tif"), "--shift", "4");
    assert_ok(load_next(3), &rig.error);
    assert_string_equal(rp_layout_describe(&rig.image.layout).text, "1280x960 mono");
    int darkest = UINT16_MAX;
    for (int y = 0; y < 960; y++)
        for (int x = 0; x < 1280; x++)
            darkest = sample_at(x, y) < darkest ? sample_at(x, y) : darkest;
    assert_int_equal(darkest, 8224 >> 4);
}

static void the_stereo_folder_holds_13_pairs(void **state) {
    (void)state;
    assert_sets("left right: 01 01, 02 02, 03 03, 04 04, 05 05, 06 06, 07 07, 08 08, 09 09, 11 11, 12 12, 13 "
                "13, 14 14",
                data_path("opencv-stereo"));
    assert_ptr_equal(rig.source->cameras[1].format, &rp_format_jpeg);
    assert_int_equal(rig.source->cameras[1].stored_bits, 8);
}

static void the_surround_view_is_one_set(void **state) {
    (void)state;
    assert_sets("back front left right: 0 0 0 0", data_path("surround-view"));
    assert_ok(load_next(1), &rig.error);
    assert_string_equal(rig.refs[1].name, "front");
    assert_string_equal(rp_layout_describe(&rig.image.layout).text, "1280x1024 RGB");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rig_test(patterns_find_cameras_and_keys),
        rig_test(patterns_span_folders),
        rig_test(frame_is_text_only_where_no_file_has_a_number),
        rig_test(a_pattern_of_cameras_alone_is_one_set),
        rig_test(a_spelt_out_extension_need_not_be_an_images),
        rig_test(named_inputs_keep_their_order),
        rig_test(a_named_folder_prefers_its_own_images),
        rig_test(files_are_cameras_and_form_one_set),
        rig_test(what_exists_is_literal),
        rig_test(bad_inputs_are_refused),
        rig_test(micasense_needs_no_pattern),
        rig_test(the_stereo_folder_holds_13_pairs),
        rig_test(the_surround_view_is_one_set),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
