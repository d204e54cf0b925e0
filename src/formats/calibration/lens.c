/* Reads a lens, and finds or computes the rectification. */
#include "formats/calibration/lens.h"

#include "core/hash.h"
#include "formats/calibration/intrinsics.h"
#include "formats/calibration/lens_file.h"
#include "formats/calibration/lens_frames.h"
#include "formats/calibration/own_lens.h"
#include "formats/calibration/poses.h"
#include "formats/image/npy.h"
#include "geometry/matrix.h"
#include "geometry/stereo.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A lens in the file's terms. */
typedef struct found_lens {
    rp_lens lens;
    bool is_carried; /* it is for the camera's frames, which have been moved since */
    bool is_of_pair; /* it is rectified with another */
} found_lens;

/* Keeps the top left 3x3 of a matrix with four columns. */
static void drop_fourth_column(rp_numbers *numbers) {
    for (int i = 0; i < 9; i++)
        numbers->values[i] = numbers->values[i + i / 3];
    numbers->count = 9;
    numbers->columns = 3;
}

static int read_projection(const rp_node *node, found_lens *found, rp_error *error) {
    rp_numbers numbers;
    RP_TRY(rp_node_numbers(node, &numbers, error));
    if (rp_numbers_fit(&numbers, 3, 4)) {
        found->is_of_pair = numbers.values[3] != 0 || numbers.values[7] != 0;
        drop_fourth_column(&numbers);
    }
    int status = rp_take_camera_matrix(&numbers, found->lens.new_matrix, error);
    if (status != RP_OK)
        rp_node_locate(node, error);
    return status;
}

/* A chain's cameras pair up in order: cam0 with cam1, cam2 with cam3. */
static int rectify_from_pose(const rp_lens_entries *entries, int index, const rp_lens_request *request,
                             found_lens *found, rp_error *error) {
    const rp_lens_entry *first = &entries->items[index & ~1];
    const rp_node *translation = NULL;
    rp_pose pose;
    if ((index | 1) < entries->count)
        RP_TRY(rp_read_pair_pose(entries, index & ~1, index | 1, &pose, &translation, error));
    if (!translation)
        return rp_fail(
            error, RP_ERROR_INVALID,
            "this camera has neither a rectification (R1 and P1, or rectification_matrix and "
            "projection_matrix) nor a pose to a second camera (R and T, or T_cn_cnm1); add them to "
            "this file from a stereo calibration, or use undistort");
    if (rp_vector_length(pose.translation) < 1e-9)
        return rp_fail_node(error, translation,
                            "the cameras are at one place; calibrate them as a stereo pair");
    rp_lens pair[2];
    for (int i = 0; i < 2; i++)
        RP_TRY(rp_lens_entry_read(first + i, request, &pair[i], error));
    if (pair[0].model != pair[1].model)
        return rp_fail_node(error, translation,
                            "it joins a pinhole and a fisheye; calibrate both with one model");
    RP_TRY(rp_choose_lens_frames(pair, 2, request, &found->is_carried, error));
    if (!rp_stereo_rectify(pair, &pose, found->is_carried ? request->placement.camera_width : request->width,
                           found->is_carried ? request->placement.camera_height : request->height))
        return rp_fail_node(error, translation,
                            "no rectified view fits this pose and these lenses out to the frame's edges; "
                            "check them, or add R1, P1, R2 and P2");
    found->lens = pair[index & 1];
    found->is_of_pair = true;
    return RP_OK;
}

static int read_entry(const rp_lens_entries *entries, int index, const rp_lens_request *request,
                      found_lens *found, rp_error *error) {
    const rp_lens_entry *entry = &entries->items[index];
    rp_lens *lens = &found->lens;
    RP_TRY(rp_lens_entry_read(entry, request, lens, error));
    if (request->rectify) {
        const rp_node *rotation = rp_lens_entry_array(entry, RP_RECTIFICATION_KEYS);
        const rp_node *projection = rp_lens_entry_array(entry, RP_PROJECTION_KEYS);
        if (!rotation || !projection)
            return rectify_from_pose(entries, index, request, found, error);
        RP_TRY(read_projection(projection, found, error));
        RP_TRY(rp_read_rotation(rotation, lens->rotation, error));
        /* ROS writes a lone camera with the identity. */
        found->is_of_pair |=
            entries->count > 1 || lens->rotation[0] + lens->rotation[4] + lens->rotation[8] != 3;
    }
    return rp_choose_lens_frames(lens, 1, request, &found->is_carried, error);
}

/* Several folders of one camera's frames may well share the entry that entry= names. */
static bool is_for_one_camera(const rp_lens_entries *entries, int index, const rp_lens_request *request,
                              bool is_of_pair) {
    if (!is_of_pair && entries->count == 1)
        return false;
    if (!request->entry || (is_of_pair && request->camera_count == 2))
        return true;
    return !request->is_own_entry && (request->camera_count == entries->count ||
                                      rp_lens_entries_name_another(entries, index, request->camera));
}

static uint64_t hash_number(uint64_t hash, double number) {
    number += 0.0; /* so that zero has one sign */
    return rp_hash(hash, &number, sizeof number);
}

static rp_lens_use describe_use(const char *source, int index, bool is_exclusive,
                                const rp_lens_request *request, const found_lens *found) {
    rp_lens_use use = {rp_hash(hash_number(RP_HASH_START, index), source, strlen(source)), is_exclusive, 0,
                       0};
    if (!found->is_of_pair)
        return use;
    static const double unmoved[2][3] = {{1, 0, 0}, {0, 1, 0}};
    const double(*moved)[3] = found->is_carried ? request->placement.to_camera : unmoved;
    use.pair = hash_number(hash_number(RP_HASH_START, found->lens.new_matrix[4]), found->lens.new_matrix[5]);
    use.rows = RP_HASH_START;
    for (int i = 0; i < 4; i++)
        use.rows = hash_number(use.rows, moved[i / 2][i % 2]);
    use.rows = hash_number(use.rows, moved[1][2]);
    return use;
}

static int read_file(const rp_lens_request *request, found_lens *found, rp_lens_use *use, rp_error *error) {
    int index = 0;
    rp_lens_file file;
    const rp_lens_entries *entries = &file.entries;
    int status = rp_lens_file_open(request, &file, error);
    if (status == RP_OK)
        status = rp_lens_entries_choose(entries, request, &index, error);
    if (status == RP_OK)
        status = read_entry(entries, index, request, found, error);
    if (status == RP_OK)
        *use = describe_use(request->path, index,
                            is_for_one_camera(entries, index, request, found->is_of_pair), request, found);
    rp_lens_file_close(&file);
    return rp_name_file(request->path, status, error);
}

static int read_array(const char *path, bool is_matrix, rp_lens *lens, rp_error *error) {
    rp_grid grid = {0};
    char *text = NULL;
    int status =
        rp_is_npy_file(path) ? rp_grid_read_npy(path, &grid, error) : rp_read_text_file(path, &text, error);
    if (text)
        status = rp_grid_parse(&text, NULL, &grid, error);
    free(text);
    if (status == RP_OK) {
        rp_numbers numbers = rp_numbers_of_grid(&grid);
        status = is_matrix ? rp_take_camera_matrix(&numbers, lens->matrix, error)
                           : rp_take_distortion(&numbers, lens, error);
    }
    free(grid.values);
    return rp_name_file(path, status, error);
}

static int read_arrays(const rp_lens_request *request, found_lens *found, rp_error *error) {
    if (request->rectify || request->entry)
        return rp_fail(error, RP_ERROR_INVALID, "%s: K= and D= describe one camera and no pose; %s",
                       request->matrix_path,
                       request->rectify ? "give a stereo calibration file, or use undistort"
                                        : "leave out entry=");
    rp_lens *lens = &found->lens;
    lens->model = request->model;
    RP_TRY(read_array(request->matrix_path, true, lens, error));
    RP_TRY(read_array(request->distortion_path, false, lens, error));
    return rp_name_file(request->matrix_path,
                        rp_choose_lens_frames(lens, 1, request, &found->is_carried, error), error);
}

static int take_own(const rp_lens_request *request, found_lens *found, rp_lens_use *use, rp_error *error) {
    RP_TRY(rp_take_own_lens(request, &found->lens, error));
    found->is_carried = request->placement.is_moved;
    found->is_of_pair = request->rectify && request->own->is_of_pair;
    *use = describe_use(request->own->origin, 0, false, request, found);
    return RP_OK;
}

int rp_lens_read(const rp_lens_request *request, rp_lens *lens, rp_lens_use *use, rp_error *error) {
    int arrays = !!request->matrix_path + !!request->distortion_path;
    if (arrays && (request->path || arrays != 2))
        return rp_fail(error, RP_ERROR_INVALID, "give either a calibration file, or both K= and D=");
    found_lens found = {0};
    *use = (rp_lens_use){0};
    RP_TRY(arrays ? read_arrays(request, &found, error)
                  : (request->path ? read_file : take_own)(request, &found, use, error));
    *lens = found.lens;
    if (!request->rectify) {
        memcpy(lens->rotation, (double[])RP_MATRIX_IDENTITY, sizeof lens->rotation);
        memcpy(lens->new_matrix, lens->matrix, sizeof lens->new_matrix);
    }
    if (found.is_carried)
        rp_lens_move(lens, request->placement.to_camera);
    return RP_OK;
}
