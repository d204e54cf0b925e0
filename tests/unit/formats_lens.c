#include "formats/calibration/lens.h"
#include "formats_text.h"

#define MATRIX "[536, 0, 342.3, 0, 535, 235.6, 0, 0, 1]"
#define OTHER_MATRIX "[542, 0, 328.3, 0, 541.5, 247, 0, 0, 1]"
#define DISTORTION "[-0.266, -0.039, 0.0018, -0.0003, 0.238]"
#define LENS "K: " MATRIX "\nD: " DISTORTION "\n"
#define MATRICES "M1: " MATRIX "\nM2: " OTHER_MATRIX "\n"
#define PAIR MATRICES "D1: " DISTORTION "\nD2: [-0.281, 0.104, -0.0006, 0.0013, -0.024, 0.01, 0.02, 0.003]\n"
#define TURN "R: [0.01, 0.035, -0.02]\n"
#define INI_CAMERA(name, focal)                                                                              \
    "# oST version 5.0 parameters\n\n[image]\n\nwidth\n640\n\nheight\n480\n\n[" name                         \
    "]\n\ncamera matrix\n" focal                                                                             \
    " 0 342.3\n0 535 235.6\n0 0 1\n\ndistortion\n-0.266 -0.039 0.0018 -0.0003 0.238 \n\nrectification\n0 1 " \
    "0\n-1 0 0\n0 0 1\n\nprojection\n500 0 320 -40\n0 501 240 0\n0 0 1 0\n"

static int try_lens(const char *text, rp_lens_request request, rp_lens *lens, rp_error *error) {
    need_yaml();
    request.path = text ? text_file(text) : request.path;
    request.camera = request.camera ? request.camera : "cam0";
    request.width = request.width ? request.width : 640;
    request.height = request.height ? request.height : 480;
    return rp_lens_read(&request, lens, &(rp_lens_use){0}, error);
}

static rp_lens read_lens(const char *text, rp_lens_request request) {
    rp_lens lens;
    rp_error error;
    assert_ok(try_lens(text, request, &lens, &error), &error);
    return lens;
}

static void refuse(const char *text, rp_lens_request request, const char *complaint) {
    rp_lens lens;
    rp_error error;
    assert_complaint(try_lens(text, request, &lens, &error), &error, complaint);
}

#define lens_of(text, ...) read_lens((text), (rp_lens_request){__VA_ARGS__})

static void dialects_give_one_lens(void **state) {
    (void)state;
    static const char *const dialects[] = {
        LENS,
        "%YAML:1.0\n# caf\xe9\nimage_width:640\nimage_height:480\ncamera_matrix: "
        "!!opencv-matrix\n\trows:3\n\tcols:3\n\tdt:d\n\tdata:" MATRIX
        "\ndistortion_coefficients: {rows:5, cols:1, data:" DISTORTION "}",
        "\xef\xbb\xbf%YAML 1.2\r\n---\r\ncameraMatrix: " MATRIX "\r\n...\r\n---\r\ndistCoeffs: " DISTORTION
        "\r\n---\r\n",
        "{\n\t// it's \"a\" note\n\t\"url\": \"a // "
        "b\",\"mtx\":[[536,0,342.3],[0,535,235.6],[0,0,1]],\"dist\":[" DISTORTION "]}",
        "camera_name: x\ndistortion_model: plumb_bob\nK: " MATRIX
        "\nD: [-0.266, -0.039, 0.0018, -0.0003, 0.238, 0, 0, 0, 0, 0, 0, 0, 0, 0]",
        "base: &base {camera_model: pinhole, distortion_model: radtan, distortion_coeffs: " DISTORTION
        "}\ncam0:\n  <<: *base\n  intrinsics: [536, 535, 342.3, 235.6]\n  resolution: [640, 480]\n",
        INI_CAMERA("narrow_stereo", "536"),
    };
    for (int i = 0; i < RP_COUNT(dialects); i++) {
        rp_lens lens = lens_of(dialects[i], .rectify = false);
        assert_near(lens.matrix, (double[]){536, 0, 342.3, 0, 535, 235.6, 0, 0, 1}, 9, 0);
        assert_near(lens.distortion, (double[8]){-0.266, -0.039, 0.0018, -0.0003, 0.238}, 8, 0);
        assert_near(lens.rotation, (double[]){1, 0, 0, 0, 1, 0, 0, 0, 1}, 9, 0);
        assert_near(lens.new_matrix, lens.matrix, 9, 0);
        assert_int_equal(lens.model, RP_LENS_PINHOLE);
    }
}

static void entries_match_by_name(void **state) {
    (void)state;
    static const char sides[] = "K_right: " OTHER_MATRIX "\nleftCameraMatrix: " MATRIX "\ndistL: []\nD2: []";
    static const char nested[] =
        "cameras:\n- {name: a, K: " MATRIX ", D: []}\n- {name: b, K: " OTHER_MATRIX ", D: []}";
    static const char ini[] = INI_CAMERA("stereo/left", "536") INI_CAMERA("stereo/right", "542");
    static const struct {
        const char *text, *camera, *entry;
        int focal;
    } cases[] = {
        {PAIR, "left", NULL, 536},  {PAIR, "Right", NULL, 542}, {PAIR, "cam1", NULL, 542},
        {PAIR, "right", "1", 536},  {PAIR, "a", "2", 542},      {PAIR, "a", "M2", 542},
        {sides, "cam0", NULL, 536}, {sides, "a", "2", 542},     {nested, "b", NULL, 542},
        {nested, "b", "a", 536},    {ini, "right", NULL, 542},
    };
    for (int i = 0; i < RP_COUNT(cases); i++)
        assert_int_equal(lens_of(cases[i].text, .camera = cases[i].camera, .entry = cases[i].entry).matrix[0],
                         cases[i].focal);
    refuse(PAIR, (rp_lens_request){.camera = "front"},
           "entry=NAME, or entry@CAM=NAME for one camera, from: 1, 2");
    refuse(nested, (rp_lens_request){.camera = "left"}, "from: a, b");
    refuse(LENS, (rp_lens_request){.entry = "2"}, "leave out entry=");
}

static void four_coefficients_need_a_model(void **state) {
    (void)state;
#define FOUR "K: " MATRIX "\nD: [0.1, 0.2, 0.3, 0.4]\n"
    refuse(FOUR "camera_model: pinhole", (rp_lens_request){0}, "line 2: D: four coefficients fit two models");
    assert_int_equal(lens_of(FOUR, .model = RP_LENS_PINHOLE).model, RP_LENS_PINHOLE);
    assert_int_equal(lens_of(FOUR, .model = RP_LENS_FISHEYE).model, RP_LENS_FISHEYE);
    assert_int_equal(lens_of(FOUR "fisheye_model: 1", .entry = NULL).model, RP_LENS_FISHEYE);
    refuse(FOUR "distortion_model: radtan", (rp_lens_request){.model = RP_LENS_FISHEYE},
           "contradicts model=");
    refuse(LENS, (rp_lens_request){.model = RP_LENS_FISHEYE}, "a fisheye has only four");
}

static void unusable_files_are_refused(void **state) {
    (void)state;
    static const bad_text cases[] = {
        {"", "no camera matrix"},
        {"K: [0, 0, 0, 0, 0, 0, 0, 0, 0]\nD: []", "line 1: K: the focal length"},
        {"K: [500, 0, 0, 0, 500, 0, 320, 240, 1]\nD: []", "transpose"},
        {"K: " MATRIX "\nD: [.Nan, 0, 0, 0, 0]", "line 2: D: '.Nan' is not a finite"},
        {"K: " MATRIX "\nD: [1, 2, 3]", "fit no distortion model"},
        {"K: " MATRIX "\nD: [0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0]", "thin prism"},
        {"K: " MATRIX, "no list of distortion"},
        {"K: {rows: 3, cols: 4, data: " MATRIX "}", "make them agree"},
        {LENS "K: " MATRIX, "line 3: K: this key is already on line 1"},
        {LENS "---\nD: []", "line 4: D: this key is already on line 2"},
        {LENS "camera_matrix: " MATRIX, "already has a camera matrix"},
        {LENS "a: &a [*a]", "line 3: the alias *a is inside"},
        {LENS "image_width: 320\nimage_height: 240", "image_width: the calibration is for 320x240"},
        {LENS "image_width: 640", "give both"},
        {LENS "a: [1, 2\nb: 3", "line 4: this is not valid YAML"},
        {"cam0: {camera_model: omni, intrinsics: [1, 500, 500, 320, 240]}", "camera_model: the model 'omni'"},
        {LENS "xi: 1.2", "omnidirectional"},
        {"[image]\nwidth=640", "line 2: 'width=640' is no label"},
    };
    for (int i = 0; i < RP_COUNT(cases); i++)
        refuse(cases[i].text, (rp_lens_request){0}, cases[i].complaint);
}

static void rectification_comes_from_the_file_first(void **state) {
    (void)state;
    static const char *const texts[] = {
        INI_CAMERA("right", "536"), PAIR TURN
        "T: [1, 0, 0]\nR2: [0, 1, 0, -1, 0, 0, 0, 0, 1]\nP2: [500, 0, 320, -40, 0, 501, 240, 0, 0, 0, 1, 0]"};
    for (int i = 0; i < RP_COUNT(texts); i++) {
        rp_lens lens = lens_of(texts[i], .camera = "right", .rectify = true);
        assert_near(lens.rotation, (double[]){0, 1, 0, -1, 0, 0, 0, 0, 1}, 9, 0);
        assert_near(lens.new_matrix, (double[]){500, 0, 320, 0, 501, 240, 0, 0, 1}, 9, 0);
    }
    static const bad_text cases[] = {
        {PAIR, "neither a rectification"},
        {PAIR TURN "T: [0, 0, 0]", "T: the cameras are at one place"},
        {PAIR TURN "T: [0, 0, 1]", "T: no rectified view"},
        {PAIR "R: " MATRIX "\nT: [1, 0, 0]", "R: this is not a rotation"},
        {MATRICES "model: fisheye\nD1: [-2, 0, 0, 0]\nD2: []\n" TURN "T: [1, 0, 0]", "T: no rectified view"},
    };
    for (int i = 0; i < RP_COUNT(cases); i++)
        refuse(cases[i].text, (rp_lens_request){.rectify = true}, cases[i].complaint);
}

/* Focal length and centre; then, for each camera, the three numbers above its rotation's diagonal. */
typedef struct rectification {
    double camera[3], turns[2][3];
} rectification;

static void assert_rectified(const char *text, rp_lens_request request, const rectification *expected) {
    request.rectify = true;
    for (int i = 0; i < 2; i++) {
        request.camera = i ? "cam1" : "cam0";
        rp_lens lens = read_lens(text, request);
        const double *m = lens.new_matrix, *r = lens.rotation;
        assert_near((double[]){m[0], m[2], m[5]}, expected->camera, 3, 2e-4);
        assert_near((double[]){r[1], r[2], r[5]}, expected->turns[i], 3, 1e-8);
        assert_true(m[0] == m[4]);
    }
}

/* The expected numbers here and below are OpenCV 5.1's. */
static void poses_rectify_as_in_opencv(void **state) {
    (void)state;
    rectification level = {
        {512.980715, 339.422756, 243.331848},
        {{0.008058926, 0.019470036, -0.005050305}, {-0.011959421, -0.015547248, 0.004879173}}};
    assert_rectified(PAIR TURN "T: [-83.6, 1, 1.3]", (rp_lens_request){0}, &level);
    rectification upright = {
        {516.400581, 340.802292, 264.192478},
        {{-0.013745086, 0.017940463, -0.034137896}, {-0.033741495, -0.017284984, -0.024978327}}};
    assert_rectified(PAIR "%YAML:1.0\n---\n" TURN "T: [2, 60, -1.5]", (rp_lens_request){0}, &upright);
    memcpy(level.camera, (double[]){500.158593, 336.615923, 241.425610}, sizeof level.camera);
    assert_rectified(MATRICES "D1: [0.02, -0.005, 0.002, -0.0003]\nD2: [0.01, 0.004, -0.002, 0.0002]\n" TURN
                              "T: [-83.6, 1, 1.3]",
                     (rp_lens_request){.model = RP_LENS_FISHEYE}, &level);
}

static void real_files_read(void **state) {
    (void)state;
    rp_lens lens = lens_of(NULL, .path = data_path("opencv-stereo/left_intrinsics.yml"));
    assert_near((double[]){lens.width, lens.matrix[0], lens.distortion[4]}, (double[]){640, 535.916, 0.238},
                3, 1e-3);
    lens = lens_of(NULL, .path = data_path("opencv-stereo/intrinsics.yml"), .camera = "right");
    assert_near((double[]){lens.width, lens.distortion[0]}, (double[]){0, -0.169}, 2, 1e-3);
    lens = lens_of(NULL, .path = data_path("ros-camera-info/test_calibration.yaml"), .rectify = true);
    assert_true(lens.new_matrix[4] == 1169.01);
    rectification chain = {
        {61.754340, 240.230041, 255.732218},
        {{0.019252719, 0.010044293, -0.023548674}, {0.019551994, 0.011629976, 0.023338053}}};
    const char *path = data_path("tumvi/pinhole-equi-512/camchain-imucam-imucalib.yaml");
    assert_rectified(NULL, (rp_lens_request){.path = path, .width = 512, .height = 512}, &chain);
}

static void arrays_make_a_lens(void **state) {
    (void)state;
    write_npy("k.npy", 1, "<f8", true, "3, 3", (double[]){350, 0, 0, 0, 351, 0, 640, 512, 1}, 72);
    write_npy("file", 1, "<f4", false, "4, 1", (float[]){0.5f, 0.25f, 0, 1}, 16);
    rp_lens_request request = {
        .matrix_path = "k.npy", .distortion_path = "file", .width = 1280, .height = 1024};
    rp_lens lens;
    rp_error error;
    assert_complaint(rp_lens_read(&request, &lens, &(rp_lens_use){0}, &error), &error, "model=fisheye");
    request.model = RP_LENS_FISHEYE;
    assert_ok(rp_lens_read(&request, &lens, &(rp_lens_use){0}, &error), &error);
    assert_near(lens.matrix, (double[]){350, 0, 640, 0, 351, 512, 0, 0, 1}, 9, 0);
    assert_near(lens.distortion, (double[8]){0.5, 0.25, 0, 1}, 8, 0);
    assert_complaint(rp_lens_read(&(rp_lens_request){.path = "file"}, &lens, &(rp_lens_use){0}, &error),
                     &error, "give K=FILE");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(dialects_give_one_lens),
        scratch_test(entries_match_by_name),
        scratch_test(four_coefficients_need_a_model),
        scratch_test(unusable_files_are_refused),
        scratch_test(rectification_comes_from_the_file_first),
        scratch_test(poses_rectify_as_in_opencv),
        scratch_test(real_files_read),
        scratch_test(arrays_make_a_lens),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
