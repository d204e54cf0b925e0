#ifndef RP_KERNELS_WARP_H
#define RP_KERNELS_WARP_H

#include "kernels/parts/projection.h"

enum { RP_WARP_AFFINE, RP_WARP_ONE_SIDE, RP_WARP_BOTH_SIDES };

typedef struct rp_warp_values {
    rp_bounds bounds;
    rp_projection to_source; /* relative to the source's centre; positive on the side that is kept */
    float source_x, source_y;
} rp_warp_values;

RP_MATHS void rp_warp(const rp_warp_values *values, int mode, rp_vf *x, rp_vf *y) {
    rp_vf u = rp_project(&values->to_source, 0, *x, *y), v = rp_project(&values->to_source, 1, *x, *y);
    if (mode != RP_WARP_AFFINE) {
        rp_vf w = rp_project(&values->to_source, 2, *x, *y);
        rp_vf inverse = mode == RP_WARP_BOTH_SIDES ? 1.0f / w : rp_inverse_ahead(w);
        u *= inverse;
        v *= inverse;
    }
    *x = u + values->source_x;
    *y = v + values->source_y;
}

#ifdef RP_HOST_HALF
#include "formats/calibration/homography.h"

/* A matrix that was fitted to the camera's frames takes the moved ones to the same output. */
static int fit_to_input(rp_homography *file, const char *path, const rp_layout *input, rp_error *error) {
    const rp_placement *place = &input->placement;
    if (!file->input_width || (file->input_width == input->width && file->input_height == input->height))
        return RP_OK;
    if (!place->is_moved || file->input_width != place->camera_width ||
        file->input_height != place->camera_height)
        return rp_fail(
            error, RP_ERROR_INVALID,
            "%s: the matrix is for frames of %dx%d, but these are %dx%d; put the stages before it that "
            "it was fitted after, or fit it again",
            path, file->input_width, file->input_height, input->width, input->height);
    double to_camera[9] = RP_MATRIX_IDENTITY;
    memcpy(to_camera, place->to_camera, sizeof place->to_camera);
    rp_matrix_multiply(file->matrix, to_camera, file->matrix);
    return RP_OK;
}

static int set_up_warp(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    enum { CENTRE, OTHER, BOTH };
    rp_warp_values *values = phase->values;
    rp_layout *layout = &phase->layout;
    rp_homography file;
    RP_TRY(rp_refuse_mosaic(layout, error));
    RP_TRY(rp_homography_read(rp_option(setup, "value")->text, &file, error));
    RP_TRY(fit_to_input(&file, rp_option(setup, "value")->text, layout, error));

    /* A point and its image have last coordinates of one sign, whichever way the matrix is scaled. */
    const double *horizon = &file.matrix[6];
    double at_centre =
        horizon[0] * (layout->width - 1) / 2 + horizon[1] * (layout->height - 1) / 2 + horizon[2];
    int side = rp_option(setup, "side")->choice;
    double sign = (at_centre < 0) == (side == OTHER) ? 1 : -1;
    bool affine = horizon[0] == 0 && horizon[1] == 0 && side != OTHER;
    phase->mode = affine ? RP_WARP_AFFINE : side == BOTH ? RP_WARP_BOTH_SIDES : RP_WARP_ONE_SIDE;

    int source_x = layout->width / 2, source_y = layout->height / 2;
    values->source_x = (float)source_x;
    values->source_y = (float)source_y;
    double inverse[9];
    if (!rp_matrix_invert(file.matrix, inverse))
        return rp_fail(error, RP_ERROR_INVALID, "%s: the matrix has no inverse",
                       rp_option(setup, "value")->text);
    rp_matrix_multiply((const double[9]){sign, 0, -sign * source_x, 0, sign, -sign * source_y, 0, 0, sign},
                       inverse, inverse);
    layout->width = file.width ? file.width : layout->width;
    layout->height = file.height ? file.height : layout->height;
    rp_take_size(rp_option(setup, "size"), layout);
    values->to_source = rp_make_projection(inverse, layout);
    return RP_OK;
}

static const rp_stage rp_warp_stage = {
    .group = RP_GROUP_GEOMETRY,
    .summary = "Warps by a 3x3 homography from input to output.",
    .details = "For the files, see calibration-files.md#homographies.",
    .options = {{"value", "FILE", "the matrix, as YAML, text or .npy", .text = RP_TEXT_PATH},
                {"size", "WxH", "the result's size; the file's, or else the input's, unless given",
                 .optional = true, RP_SIZE},
                {"side", "centre|other|both",
                 "the side of the horizon to keep; centre is the one that holds the input's centre",
                 .fallback = "centre", .choices = "centre|other|both"}},
    .values_size = sizeof(rp_warp_values),
    .effect = RP_MOVES_PIXELS,
    .set_up = set_up_warp,
};
#endif

#endif
