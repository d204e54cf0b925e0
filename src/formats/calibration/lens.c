#include "formats/calibration/lens.h"

#include "core/hash.h"
#include "formats/calibration/intrinsics.h"
#include "formats/calibration/lens_file.h"
#include "formats/calibration/lens_frames.h"
#include "formats/calibration/own_lens.h"
#include "formats/calibration/rectification.h"
#include "formats/image/npy.h"
#include "geometry/matrix.h"
#include "geometry/rectified.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int read_entry(const rp_lens_entries *entries, int index, const rp_lens_request *request,
                      rp_found_lens *found, rp_error *error) {
    RP_TRY(rp_lens_entry_read(&entries->items[index], request, &found->lens, error));
    return request->rectify ? rp_read_rectification(entries, index, request, found, error)
                            : rp_choose_lens_frames(&found->lens, 1, request, &found->is_carried, error);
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
                                const rp_lens_request *request, const rp_found_lens *found) {
    rp_lens_use use = {rp_hash(hash_number(RP_HASH_START, index), source, strlen(source)),
                       .is_for_one_camera = is_exclusive};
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

static int read_file(const rp_lens_request *request, rp_found_lens *found, rp_lens_use *use,
                     rp_error *error) {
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

static int read_arrays(const rp_lens_request *request, rp_found_lens *found, rp_error *error) {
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

static int take_own(const rp_lens_request *request, rp_found_lens *found, rp_lens_use *use, rp_error *error) {
    RP_TRY(rp_take_own_lens(request, &found->lens, error));
    if (request->alpha > 0)
        return rp_fail(error, RP_ERROR_INVALID,
                       "%s states its own rectification; leave out alpha, or give a calibration FILE",
                       request->own->origin);
    memcpy(found->centre, request->own->centre, sizeof found->centre);
    found->is_carried = request->placement.is_moved;
    found->is_of_pair = request->rectify && request->own->is_of_pair;
    *use = describe_use(request->own->origin, 0, false, request, found);
    return RP_OK;
}

int rp_lens_read(const rp_lens_request *request, rp_lens *lens, rp_lens_use *use, rp_error *error) {
    int arrays = !!request->matrix_path + !!request->distortion_path;
    if (arrays && (request->path || arrays != 2))
        return rp_fail(error, RP_ERROR_INVALID, "give either a calibration file, or both K= and D=");
    rp_found_lens found = {0};
    *use = (rp_lens_use){0};
    RP_TRY(arrays ? read_arrays(request, &found, error)
                  : (request->path ? read_file : take_own)(request, &found, use, error));
    *lens = found.lens;
    if (!request->rectify) {
        memcpy(lens->rotation, (double[])RP_MATRIX_IDENTITY, sizeof lens->rotation);
        memcpy(lens->new_matrix, lens->matrix, sizeof lens->new_matrix);
    } else {
        use->rectified = (rp_rectified){RP_HOLDS_IMAGE, .centre = {found.centre[0], found.centre[1]}};
        memcpy(use->rectified.matrix, lens->new_matrix, sizeof lens->new_matrix);
    }
    if (found.is_carried) {
        rp_lens_move(lens, request->placement.to_camera);
        rp_rectified_move(&use->rectified, request->placement.to_camera);
    }
    return RP_OK;
}
