#include "tools/rig/camera_model.h"

#include <math.h>
#include <string.h>

const rp_model_facts rp_models[RP_MODEL_KINDS] = {
    [RP_PINHOLE] = {"pinhole", "plumb_bob", 5, {1, 0.5, 0.02, 0.02, 0.2}},
    [RP_RATIONAL] = {"rational", "rational_polynomial", 8, {1, 1, 0.02, 0.02, 0.5, 1, 1, 0.5}},
    [RP_FISHEYE] = {"fisheye", "equidistant", 4, {0.5, 0.2, 0.1, 0.05}},
};

rp_camera_model rp_plain_model(rp_model_kind kind, const double matrix[9]) {
    rp_camera_model model = {kind, {.model = kind == RP_FISHEYE ? RP_LENS_FISHEYE : RP_LENS_PINHOLE}};
    memcpy(model.lens.matrix, matrix, sizeof model.lens.matrix);
    return model;
}

bool rp_model_project(const rp_camera_model *model, const double point[3], double pixel[2]) {
    const rp_lens *lens = &model->lens;
    rp_lens_project(lens, point, pixel);
    return isfinite(pixel[0] + pixel[1]) && lens->matrix[0] > 0 && lens->matrix[4] > 0;
}
