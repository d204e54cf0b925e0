#include "formats/calibration/intrinsics.h"

#include "formats/calibration/lens_frames.h"

#include <math.h>
#include <string.h>

#define DISTORTION_KEYS                                                                                      \
    "distortioncoefficients|distortioncoeffs|distcoeffs|distcoeff|distcoefs|distortioncoefficient|"          \
    "distortionmatrix|distortions|distortion|dist|d"
#define PINHOLE_MODELS                                                                                       \
    "plumbbob|rational|rationalpolynomial|radtan|radialtangential|brownconrady|pinhole|none"
#define FISHEYE_MODELS "equidistant|equi|fisheye|kannalabrandt|kb4"

rp_lens_model rp_find_lens_model(const char *name) {
    rp_folded_key folded = rp_fold_key(name);
    return rp_choice_index(FISHEYE_MODELS, folded.text) >= 0   ? RP_LENS_FISHEYE
           : rp_choice_index(PINHOLE_MODELS, folded.text) >= 0 ? RP_LENS_PINHOLE
                                                               : RP_LENS_UNSTATED;
}

int rp_take_camera_matrix(const rp_numbers *numbers, double matrix[9], rp_error *error) {
    const double *m = numbers->values;
    if (!rp_numbers_fit(numbers, 3, 3))
        return rp_fail(error, RP_ERROR_INVALID, "these %d numbers are not a camera matrix; give 3 rows of 3",
                       numbers->count);
    if (m[0] <= 0 || m[4] <= 0)
        return rp_fail(
            error, RP_ERROR_INVALID,
            "the focal length is not above zero, which marks an uncalibrated camera; calibrate it");
    if (m[3] != 0 || m[6] != 0 || m[7] != 0 || fabs(m[8] - 1) > 1e-9)
        return rp_fail(error, RP_ERROR_INVALID, "this is not of the form [fx s cx; 0 fy cy; 0 0 1]; %s",
                       m[2] == 0 && m[5] == 0 ? "transpose it, if it comes from MATLAB" : "check the key");
    memcpy(matrix, m, 9 * sizeof *matrix);
    return RP_OK;
}

int rp_take_distortion(const rp_numbers *numbers, rp_lens *lens, rp_error *error) {
    int count = numbers->count;
    if (numbers->columns ||
        (count != 0 && count != 4 && count != 5 && count != 8 && count != 12 && count != 14))
        return rp_fail(error, RP_ERROR_INVALID,
                       "these %d numbers fit no distortion model; give one row or column of 4, 5 or 8",
                       count);
    if (count == 4 && lens->model == RP_LENS_UNSTATED)
        return rp_fail(
            error, RP_ERROR_INVALID,
            "four coefficients fit two models; add model=pinhole (k1 k2 p1 p2) or model=fisheye (k1 to k4)");
    if (lens->model == RP_LENS_UNSTATED)
        lens->model = RP_LENS_PINHOLE;
    bool fisheye = lens->model == RP_LENS_FISHEYE;
    for (int i = 0; i < count; i++) {
        if (i < (fisheye ? 4 : 8))
            lens->distortion[i] = numbers->values[i];
        else if (numbers->values[i] != 0)
            return rp_fail(error, RP_ERROR_INVALID, "coefficient %d is not zero, but %s", i + 1,
                           fisheye ? "a fisheye has only four; check the model"
                                   : "thin prism and tilt terms are not supported; calibrate without them");
    }
    return RP_OK;
}

static int locate(const rp_node *node, int status, rp_error *error) {
    if (status != RP_OK)
        rp_node_locate(node, error);
    return status;
}

static int state_model(const rp_node *node, rp_lens_model stated, const rp_lens_request *request,
                       rp_lens *lens, rp_error *error) {
    if (lens->model != RP_LENS_UNSTATED && lens->model != stated)
        return rp_fail_node(error, node, "'%.60s' contradicts %s", node->text,
                            request->model ? "model=; leave that out, or correct the file"
                                           : "another key; correct the file");
    lens->model = stated;
    return RP_OK;
}

static int read_model(const rp_lens_entry *entry, const rp_lens_request *request, rp_lens *lens,
                      rp_error *error) {
    static const char *const keys[] = {"cameramodel", "distortionmodel|distortiontype", "model|modeltype"};
    lens->model = request->model;
    for (int i = 0; i < RP_COUNT(keys); i++) {
        const rp_node *node = rp_lens_entry_value(entry, keys[i]);
        rp_folded_key name = rp_fold_key(node ? node->text : "");
        /* Kalibr calls the projection pinhole whatever the distortion. */
        if (!node || !*name.text || (i == 0 && strcmp(name.text, "pinhole") == 0))
            continue;
        rp_lens_model model = rp_find_lens_model(name.text);
        if (!model)
            return rp_fail_node(
                error, node,
                "the model '%.60s' is not supported; calibrate as a pinhole camera with "
                "radial-tangential (plumb_bob, rational_polynomial) or equidistant distortion",
                node->text);
        RP_TRY(state_model(node, model, request, lens, error));
    }
    const rp_node *mirror = rp_lens_entry_value(entry, "xi");
    if (mirror)
        return rp_fail_node(error, mirror,
                            "the omnidirectional model is not supported; calibrate as a fisheye");
    const rp_node *flag = rp_lens_entry_value(entry, "fisheyemodel|fisheye");
    int choice = flag ? rp_choice_index("0|1|false|true", flag->text) : -1;
    return choice < 0
               ? RP_OK
               : state_model(flag, choice % 2 ? RP_LENS_FISHEYE : RP_LENS_PINHOLE, request, lens, error);
}

static int read_matrix(const rp_node *node, rp_lens *lens, rp_error *error) {
    rp_numbers numbers;
    RP_TRY(rp_node_numbers(node, &numbers, error));
    const double *v = numbers.values;
    if (numbers.count == 4 && !numbers.columns && strcmp(rp_fold_key(node->key).text, "intrinsics") == 0)
        numbers = (rp_numbers){.count = 9, .values = {v[0], 0, v[2], 0, v[1], v[3], 0, 0, 1}};
    return locate(node, rp_take_camera_matrix(&numbers, lens->matrix, error), error);
}

static int read_distortion(const rp_lens_entry *entry, const rp_node *matrix, rp_lens *lens,
                           rp_error *error) {
    const rp_node *node = rp_lens_entry_array(entry, DISTORTION_KEYS);
    const rp_node *model = rp_lens_entry_value(entry, "distortionmodel");
    if (model && strcasecmp(model->text, "none") == 0)
        return RP_OK;
    if (!node)
        return rp_fail_node(error, matrix,
                            "no list of distortion coefficients goes with it; add one as D%s, empty ([]) for "
                            "a lens without distortion",
                            entry->label);
    rp_numbers numbers;
    RP_TRY(rp_node_numbers(node, &numbers, error));
    return locate(node, rp_take_distortion(&numbers, lens, error), error);
}

static int read_size(const rp_lens_entry *entry, const rp_lens_request *request, rp_lens *lens,
                     rp_error *error) {
    const rp_node *both =
        rp_lens_entry_value(entry, "resolution|cameraresolution|imagesize|imgsize|framesize|dim");
    if (!both && entry->mapping != entry->root) /* at the top, it could be a board's */
        both = rp_lens_entry_array(entry, "size");
    const rp_node *width = rp_lens_entry_value(entry, both ? "imagewidth" : "imagewidth|imgwidth|width");
    const rp_node *height = rp_lens_entry_value(entry, both ? "imageheight" : "imageheight|imgheight|height");
    rp_stated_size size;
    RP_TRY(rp_node_size(width, height, both, &size, error));
    lens->width = size.width;
    lens->height = size.height;
    return size.source ? locate(size.source, rp_check_lens_size(lens, request, error), error) : RP_OK;
}

int rp_lens_entry_read(const rp_lens_entry *entry, const rp_lens_request *request, rp_lens *lens,
                       rp_error *error) {
    const rp_node *matrix = rp_lens_entry_array(entry, RP_CAMERA_MATRIX_KEYS);
    *lens = (rp_lens){0};
    RP_TRY(read_model(entry, request, lens, error));
    RP_TRY(read_matrix(matrix, lens, error));
    RP_TRY(read_distortion(entry, matrix, lens, error));
    return read_size(entry, request, lens, error);
}
