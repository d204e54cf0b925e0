/* Lenses, rigs and homographies, in every syntax and dialect. */
#include "formats/calibration/homography.h"
#include "formats/calibration/lens.h"
#include "formats/calibration/rig.h"
#include "text_files.h"

#define K "[536, 0, 342.3, 0, 535, 235.6, 0, 0, 1]"
#define D "[-0.266, -0.039, 0.0018, -0.0003, 0.238]"

void make_seeds(void) {
    static const char *const texts[] = {
        "1 0.1 5\n0 1 -3\n1e-4 0 1\n",
        "[[ 1.  0.  5.]\n [ 0.  1. -3.]]\n",
        ("[image]\nwidth\n640\nheight\n480\n[stereo/left]\ncamera matrix\n536 0 342\n0 535 235\n0 0 1\n"
         "distortion\n-0.2 0.1 0 0 0\nrectification\n1 0 0\n0 1 0\n0 0 1\n"
         "projection\n500 0 320 -40\n0 501 240 0\n0 0 1 0\n[externals]\ntranslation\n0 0 0\n"),
        ("S_00: 640 480\nK_00: 536 0 342 0 535 235 0 0 1\nD_00: -0.2 0.1 0 0 0\nR_00: 1 0 0 0 1 0 0 0 1\n"
         "T_00: 0 0 0\nS_rect_00: 600 400\nR_rect_00: 1 0 0 0 1 0 0 0 1\n"
         "P_rect_00: 500 0 320 0 0 501 240 0 0 0 1 0\n"),
        "P0: 500 0 320 -40 0 501 240 0 0 0 1 0\nR_rect 1 0 0\n",
#ifdef RP_HAVE_EXPAT
        ("<?xml version=\"1.0\"?>\n<opencv_storage><name>\"a "
         "b\"</name><K><rows>3</rows><cols>3</cols><data>\n"
         "536 0 342 0 535 235 0 0 1</data></K></opencv_storage>\n<a><D/><size><_>1</_></size></a><!-- b -->"),
#endif
#ifdef RP_HAVE_YAML
        ("[cam_0]\nname = \"left\" # a\nsize = [ 640, 480,]\nmatrix = [\n" K ",\n]\ndistortions = " D "\n"
         "rotation = [0, 0.1, 0]\ntranslation = [1, 2, 3]\nfisheye = false\n[[metadata]]\nboard = {a = "
         "'b'}\n"),
        ("[LEFT_CAM_VGA]\nfx=350\nfy=350\ncx=336\ncy=188\nk1=-0.1\n[RIGHT_CAM_VGA]\nfx=351\nfy=351\ncx=330\n"
         "cy=190\n[STEREO]\nBaseline=120\nCV_VGA=0.01\n"),
        "Camera.fx: 500\nCamera.fy: 500\nCamera.cx: 320\nCamera.cy: 240\nCamera.bf: 40\n",
        ("Camera.type: KannalaBrandt8\nCamera1.fx: 300\nCamera1.fy: 300\nCamera1.cx: 320\nCamera1.cy: 240\n"
         "Camera2.fx: 300\nCamera2.fy: 300\nCamera2.cx: 320\nCamera2.cy: 240\nCamera2.k1: 0.01\n"
         "Stereo.T_c1_c2: [1, 0, 0, 0.1, 0, 1, 0, 0, 0, 0, 1, 0]\n"),
        "LEFT.K: " K "\nLEFT.D: " D
        "\nLEFT.R: [0, 0, 0]\nLEFT.P: [500, 0, 320, 0, 0, 501, 240, 0, 0, 0, 1, 0]\n",
        "K: " K
        "\nD: []\nT_BS: {rows: 4, cols: 4, data: [0, -1, 0, 1, 1, 0, 0, 2, 0, 0, 1, 3, 0, 0, 0, 1]}\n",
        ("%YAML:1.0\n---\nimage_width:640\nimage_height: 480\ncamera_matrix: !!opencv-matrix\n\trows: 3\n"
         "\tcols: 3\n\tdt: d\n\tdata:" K "\n---\ndistCoeffs: {rows:5, cols:1, data:" D "} # note\n"),
        "{\n// note\n\"mtx\": [[536,0,342],[0,535,235],[0,0,1]], \"dist\": [" D "], \"fisheye_model\": 0}",
        "M1: " K "\nM2: " K "\nD1: " D "\nD2: []\nR: [0.01, 0.035, -0.02]\nT: [-83.6, 1, 1.3]\n",
        ("cameras:\n- {name: left, K: " K ", D: [], R: [0, 0, 1], P: " K "}\n- {name: b, K: " K "}\n"),
        ("cam0: &lens\n  camera_model: pinhole\n  distortion_model: equidistant\n  name: left\n"
         "  intrinsics: [300, 301, 320, 240]\n  distortion_coeffs: [0.01, 0.001, 0, 0]\n"
         "  resolution: [640, 480]\ncam1:\n  <<: *lens\n  name: right\n  T_cn_cnm1:\n  - [1, 0, 0, -0.1]\n"
         "  - [0, 1, 0, 0]\n  - [0, 0, 1, 0]\n  - [0, 0, 0, 1]\n"),
        "output_size: {width: 64, height: 48}\nH: [[1, 0, 5], [0, 1, -3], [0, 0, 1]]\n",
#endif
    };
    add_text_seeds(texts, RP_COUNT(texts));
}

static int read_lens(const char *path, bool rectify, rp_text *result, rp_error *error) {
    rp_lens_request request = {path, .camera = "left", .width = 640, .height = 480, .rectify = rectify};
    rp_lens lens;
    RP_TRY(rp_lens_read(&request, &lens, &(rp_lens_use){0}, error));
    require(lens.matrix[0] > 0 && lens.matrix[4] > 0 && lens.new_matrix[0] > 0 && lens.new_matrix[4] > 0,
            "a focal length is not above zero");
    require(fabs(rp_matrix_determinant(lens.rotation) - 1) < 0.02, "the rotation is none");
    add_finite(result, lens.matrix, 9);
    add_finite(result, lens.distortion, 8);
    add_finite(result, lens.rotation, 9);
    add_finite(result, lens.new_matrix, 9);
    return RP_OK;
}

static int read_for_undistort(const char *path, rp_text *result, rp_error *error) {
    return read_lens(path, false, result, error);
}

static int read_for_rectify(const char *path, rp_text *result, rp_error *error) {
    return read_lens(path, true, result, error);
}

/* At a ZED's size, which a file without one takes too. */
static int read_for_rig(const char *path, rp_text *result, rp_error *error) {
    rp_lens_request request = {path, .camera = "left", .width = 672, .height = 376};
    rp_rig_camera camera;
    RP_TRY(rp_rig_camera_read(&request, &camera, &(bool){false}, &(rp_lens_use){0}, error));
    add_finite(result, camera.lens.matrix, 9);
    add_finite(result, camera.pose.rotation, 9);
    add_finite(result, camera.pose.translation, 3);
    return RP_OK;
}

static int read_for_warp(const char *path, rp_text *result, rp_error *error) {
    rp_homography homography;
    RP_TRY(rp_homography_read(path, &homography, error));
    double inverse[9];
    require(rp_matrix_invert(homography.matrix, inverse), "the homography is singular");
    add_finite(result, homography.matrix, 9);
    return RP_OK;
}

bool try_input(const char *bytes, size_t size) {
    bool is_lens = try_text_file(read_for_undistort, bytes, size);
    if (is_lens)
        try_text_file(read_for_rectify, bytes, size);
    is_lens |= try_text_file(read_for_rig, bytes, size);
    return try_text_file(read_for_warp, bytes, size) || is_lens;
}
