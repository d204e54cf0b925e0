#include "tools/rig/rig_files.h"

#include "formats/calibration/version.h"
#include "formats/text/encoding.h"
#include "geometry/matrix.h"
#include "geometry/stereo.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* In quotes, and in ASCII where YAML would refuse a character or take it for a line's end. */
static void print_name(const char *name, rp_text *text) {
    rp_text valid = {0};
    rp_text_add_decoded(&valid, name, strlen(name), RP_UTF8);
    text->failed |= valid.failed;
    rp_text_print(text, "\"");
    for (size_t i = 0; i < valid.length; i++) {
        const unsigned char *at = (unsigned char *)valid.data + i;
        if (*at < ' ' || *at == 0x7f)
            rp_text_print(text, "\\u%04x", *at);
        else if (*at == 0xc2 && at[1] < 0xa0)
            rp_text_print(text, "\\u%04x", (unsigned char)valid.data[++i]);
        else
            rp_text_print(text, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
    }
    rp_text_print(text, "\"\n");
    free(valid.data);
}

/* With a point before any exponent, without which YAML 1.1 sees text. */
static void print_list(const char *key, const double *numbers, int count, rp_text *text) {
    rp_text_print(text, "%s: [", key);
    for (int i = 0; i < count; i++)
        rp_text_print(text, numbers[i] == rint(numbers[i]) ? "%s%.1f" : "%s%#.12g", i ? ", " : "",
                      numbers[i] + 0.0);
    rp_text_print(text, "]\n");
}

static rp_lens lens_of(const rp_bundle_camera *camera) {
    rp_lens lens = camera->model.lens;
    lens.width = camera->width;
    lens.height = camera->height;
    memcpy(lens.rotation, (double[])RP_MATRIX_IDENTITY, sizeof lens.rotation);
    memcpy(lens.new_matrix, lens.matrix, sizeof lens.matrix);
    return lens;
}

void rp_print_rig_yaml(const rp_bundle *bundle, rp_text *text) {
    rp_text_print(text,
                  "# x_camera = R x_rig + t, in metres. K and R go by rows; the models are OpenCV's.\n"
                  "rigpipe_format: %d\nrms: %.4f\ncameras:\n",
                  RP_CALIBRATION_VERSION, rp_sum_up(bundle, RP_ALL_CAMERAS).rms);
    for (int i = 0; i < bundle->camera_count; i++) {
        const rp_bundle_camera *camera = &bundle->cameras[i];
        const rp_model_facts *model = &rp_models[camera->model.kind];
        rp_lens lens = lens_of(camera);
        rp_fit_summary fit = rp_sum_up(bundle, i);
        rp_text_print(text, "  - name: ");
        print_name(camera->name, text);
        rp_text_print(text, "    size: [%d, %d]\n    model: %s\n", camera->width, camera->height,
                      model->name);
        print_list("    K", lens.matrix, 9, text);
        print_list("    D", lens.distortion, model->coefficients, text);
        print_list("    R", camera->pose.rotation, 9, text);
        print_list("    t", camera->pose.translation, 3, text);
        rp_text_print(text, "    rms: %.4f\n    corners: %d\n", fit.rms, fit.corners);
    }
}

/* If the rig is a stereo pair, gives the camera's rectified lens, and where the other camera lies from it.
 * ROS has the left or upper one as the origin, whose shift is 0. */
static void rectify(const rp_bundle *bundle, int camera, rp_lens *lens, double shift[3]) {
    if (bundle->camera_count != 2)
        return;
    rp_lens pair[2] = {lens_of(&bundle->cameras[0]), lens_of(&bundle->cameras[1])};
    const rp_pose *pose = &bundle->cameras[1].pose;
    if (pair[0].model != pair[1].model || pair[0].width != pair[1].width ||
        pair[0].height != pair[1].height || !rp_stereo_rectify(pair, pose, pair->width, pair->height, 0))
        return;
    double baseline[3];
    rp_matrix_apply(pair[1].rotation, pose->translation, baseline);
    int axis = fabs(baseline[1]) > fabs(baseline[0]);
    *lens = pair[camera];
    shift[axis] = camera == (baseline[axis] < 0) ? -fabs(baseline[axis]) : 0;
}

static void print_matrix(const char *key, const double *numbers, int rows, int columns, rp_text *text) {
    rp_text_print(text, "%s:\n  rows: %d\n  cols: %d\n", key, rows, columns);
    print_list("  data", numbers, rows * columns, text);
}

void rp_print_ros_yaml(const rp_bundle *bundle, int camera, rp_text *text) {
    const rp_bundle_camera *own = &bundle->cameras[camera];
    const rp_model_facts *model = &rp_models[own->model.kind];
    rp_lens lens = lens_of(own);
    double shift[3] = {0}, projection[12];
    rectify(bundle, camera, &lens, shift);
    rp_matrix_apply(lens.new_matrix, shift, shift);
    for (int i = 0; i < 12; i++)
        projection[i] = i % 4 == 3 ? shift[i / 4] : lens.new_matrix[i - i / 4];
    rp_text_print(text, "image_width: %d\nimage_height: %d\ncamera_name: ", own->width, own->height);
    print_name(own->name, text);
    print_matrix("camera_matrix", lens.matrix, 3, 3, text);
    rp_text_print(text, "distortion_model: %s\n", model->ros_name);
    print_matrix("distortion_coefficients", lens.distortion, 1, model->coefficients, text);
    print_matrix("rectification_matrix", lens.rotation, 3, 3, text);
    print_matrix("projection_matrix", projection, 3, 4, text);
}
