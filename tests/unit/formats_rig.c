#include "formats/calibration/rig.h"
#include "formats_text.h"

#define MATRIX "[536, 0, 342.3, 0, 535, 235.6, 0, 0, 1]"
#define LENS "K: " MATRIX ", D: []"
#define CAMERA(name, pose) "- {name: " name ", size: [640, 480], model: rational, " LENS ", " pose "}\n"
#define AT_ORIGIN "R: [1, 0, 0, 0, 1, 0, 0, 0, 1], t: [0, 0, 0]"
#define TURNED "R: [0, -1, 0, 1, 0, 0, 0, 0, 1], t: [1, 2, 3]"

static int try_camera(const char *text, const char *name, rp_rig_camera *camera, rp_error *error) {
    need_yaml();
    rp_lens_request request = {text_file(text), .camera = name, .width = 640, .height = 480};
    return rp_rig_camera_read(&request, camera, &(bool){false}, &(rp_lens_use){0}, error);
}

static void assert_pose(const char *text, const char *name, const rp_pose *expected) {
    rp_rig_camera camera;
    rp_error error;
    assert_ok(try_camera(text, name, &camera, &error), &error);
    assert_near(camera.pose.rotation, expected->rotation, 9, 1e-12);
    assert_near(camera.pose.translation, expected->translation, 3, 1e-12);
}

static void every_form_gives_one_pose(void **state) {
    (void)state;
    static const char *const forms[] = {
        "rigpipe_format: 1\ncameras:\n" CAMERA("cam0", AT_ORIGIN) CAMERA("cam1", TURNED),
        "{M1: " MATRIX ", D1: [], M2: " MATRIX ", D2: [], " TURNED "}",
        "cam0: {" LENS "}\ncam1: {" LENS ", T_cn_cnm1: [0,-1,0,1, 1,0,0,2, 0,0,1,3, 0,0,0,1]}",
        "cam0: {" LENS ", T_cam_imu: [1,0,0,5, 0,1,0,0, 0,0,1,0, 0,0,0,1]}\n"
        "cam1: {" LENS ", T_cam_imu: [0,-1,0,1, 1,0,0,7, 0,0,1,3, 0,0,0,1]}",
        "cam0: {" LENS ", T_imu_cam: [1,0,0,-5, 0,1,0,0, 0,0,1,0, 0,0,0,1]}\n"
        "cam1: {" LENS ", T_imu_cam: [0,1,0,-7, -1,0,0,1, 0,0,1,-3, 0,0,0,1]}",
        /* A rectification turns the camera's coordinates, and P's last column is K t. */
        "LEFT.K: " MATRIX "\nLEFT.D: []\nLEFT.R: [0, 0, 0]\nLEFT.P: [2,0,5,0, 0,2,4,0, 0,0,1,0]\n"
        "RIGHT.K: " MATRIX
        "\nRIGHT.D: []\nRIGHT.R: [0,1,0, -1,0,0, 0,0,1]\nRIGHT.P: [2,0,5,19, 0,2,4,10, 0,0,1,3]",
    };
    for (int i = 0; i < RP_COUNT(forms); i++) {
        assert_pose(forms[i], "cam0", &(rp_pose)RP_POSE_IDENTITY);
        assert_pose(forms[i], "cam1", &(rp_pose){{0, -1, 0, 1, 0, 0, 0, 0, 1}, {1, 2, 3}});
    }
}

static void a_chain_is_followed_to_its_end(void **state) {
    (void)state;
    assert_pose("cam0: {" LENS "}\ncam1: {" LENS ", T_cn_cnm1: [1,0,0,1, 0,1,0,0, 0,0,1,0, 0,0,0,1]}\n"
                "cam2: {" LENS ", T_cn_cnm1: [0,-1,0,0, 1,0,0,0, 0,0,1,2, 0,0,0,1]}",
                "cam2", &(rp_pose){{0, -1, 0, 1, 0, 0, 0, 0, 1}, {0, 1, 2}});
}

static void a_file_of_one_camera_keeps_its_origin(void **state) {
    (void)state;
    assert_pose("{" LENS ", T_BS: {rows: 4, cols: 4, data: [0,1,0,-2, -1,0,0,1, 0,0,1,-3, 0,0,0,1]}}", "a",
                &(rp_pose){{0, -1, 0, 1, 0, 0, 0, 0, 1}, {1, 2, 3}});
}

static void caliscope_gives_its_own_poses(void **state) {
    (void)state;
    need_yaml();
    rp_lens_request request = {data_path("caliscope-4cam/camera_array.toml"), .camera = "cam_2",
                               .width = 1280, .height = 720};
    rp_rig_camera camera;
    rp_error error;
    assert_ok(rp_rig_camera_read(&request, &camera, &(bool){false}, &(rp_lens_use){0}, &error), &error);
    assert_near((double[]){camera.lens.matrix[0], camera.pose.rotation[5], camera.pose.translation[1]},
                (double[]){637.2293, -0.7869, 0.6726}, 3, 1e-4);
}

static void unusable_rigs_are_refused(void **state) {
    (void)state;
    static const bad_text cases[] = {
        {"{" LENS "}", "does not say where this camera is"},
        {CAMERA("a", AT_ORIGIN) CAMERA("b", "rms: 1"), "does not say where this camera is"},
        {CAMERA("b", "R: " MATRIX ", t: [0, 0, 0]"), "R: this is not a rotation"},
        {CAMERA("b", "R: [0, 0, 0], t: [0, 0]"), "t: these 2 numbers are not a translation"},
        {CAMERA("b", "T_BS: [1,0,0,0, 0,1,0,0, 0,0,1,0, 5,0,0,1]"), "T_BS: its last row"},
        {"- {size: [320, 240], " LENS ", " AT_ORIGIN "}", "size: the calibration is for 320x240"},
        {"rigpipe_format: 2\ncameras:\n" CAMERA("b", AT_ORIGIN), "use a newer rigpipe"},
    };
    for (int i = 0; i < RP_COUNT(cases); i++) {
        rp_rig_camera camera;
        rp_error error;
        assert_complaint(try_camera(cases[i].text, "b", &camera, &error), &error, cases[i].complaint);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(every_form_gives_one_pose),
        scratch_test(a_chain_is_followed_to_its_end),
        scratch_test(a_file_of_one_camera_keeps_its_origin),
        scratch_test(caliscope_gives_its_own_poses),
        scratch_test(unusable_rigs_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
