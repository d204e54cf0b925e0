#include "formats/calibration/rectification.h"

#include "formats/calibration/intrinsics.h"
#include "formats/calibration/lens_file.h"
#include "formats/calibration/lens_frames.h"
#include "formats/calibration/poses.h"
#include "formats/text/data_file.h"
#include "geometry/matrix.h"
#include "geometry/rectified.h"
#include "geometry/stereo.h"

#include <string.h>

/* Both cameras, in an order that both agree on. */
typedef struct stereo_pair {
    rp_lens lenses[2];
    int own;
    rp_pose pose;
    const rp_node *source; /* of the pose, in the camera's own file; NULL if there is none */
} stereo_pair;

static int read_projection(const rp_node *node, rp_found_lens *found, rp_error *error) {
    rp_numbers numbers;
    RP_TRY(rp_node_numbers(node, &numbers, error));
    if (rp_numbers_fit(&numbers, 3, 4)) {
        found->is_of_pair = numbers.values[3] != 0 || numbers.values[7] != 0;
        rp_centre_of_projection(numbers.values, found->centre);
        for (int i = 0; i < 9; i++)
            numbers.values[i] = numbers.values[i + i / 3];
        numbers.count = 9;
        numbers.columns = 3;
    }
    int status = rp_take_camera_matrix(&numbers, found->lens.new_matrix, error);
    if (status != RP_OK)
        rp_node_locate(node, error);
    return status;
}

/* Unless pairs= or a rig of two says otherwise, a file's cameras pair up in order: cam0 with cam1, cam2 with
 * cam3. */
static int choose_partner(const rp_lens_entries *entries, int index, const rp_lens_request *request,
                          int *other, rp_error *error) {
    const rp_lens_request *partner = request->partner;
    bool shares_file = partner && partner->path && strcmp(partner->path, request->path) == 0;
    if (partner && request->is_pair_named && (shares_file || entries->count > 2)) {
        RP_TRY(rp_lens_entries_choose(entries, partner, other, error));
        if (*other == index && entries->count > 1)
            return rp_fail(error, RP_ERROR_INVALID,
                           "%s takes this camera's entry too; give each its own with entry@CAM=NAME",
                           partner->camera);
    } else if (!shares_file || request->camera_count != 2 ||
               rp_lens_entries_choose(entries, partner, other, &(rp_error){0}) != RP_OK || *other == index) {
        *other = index ^ 1;
    }
    return RP_OK;
}

static int read_pair_in_file(const rp_lens_entries *entries, int index, const rp_lens_request *request,
                             stereo_pair *pair, rp_error *error) {
    int other;
    RP_TRY(choose_partner(entries, index, request, &other, error));
    if (other >= entries->count || other == index)
        return RP_OK;
    pair->own = index > other;
    RP_TRY(rp_read_pair_pose(entries, pair->own ? other : index, pair->own ? index : other, &pair->pose,
                             &pair->source, error));
    return pair->source
               ? rp_lens_entry_read(&entries->items[other], request, &pair->lenses[!pair->own], error)
               : RP_OK;
}

static int read_lone_camera(const rp_lens_request *request, rp_lens *lens, rp_pose *pose, bool *has_pose,
                            rp_error *error) {
    rp_lens_file file;
    const rp_node *source = NULL;
    int status = rp_lens_file_open(request, &file, error);
    if (status == RP_OK && file.entries.count == 1)
        status = rp_read_rig_pose(&file.entries, 0, pose, &source, error);
    if (status == RP_OK && source)
        status = rp_lens_entry_read(file.entries.items, request, lens, error);
    *has_pose = source;
    rp_lens_file_close(&file);
    return rp_name_file(request->path, status, error);
}

/* As EuRoC has them: a file for each camera, with its pose in a body that they share. */
static int read_pair_of_files(const rp_lens_entries *entries, const rp_lens_request *request,
                              stereo_pair *pair, rp_error *error) {
    rp_pose poses[2];
    bool has_pose = false;
    pair->own = request->is_second;
    RP_TRY(rp_read_rig_pose(entries, 0, &poses[pair->own], &pair->source, error));
    if (pair->source)
        RP_TRY(read_lone_camera(request->partner, &pair->lenses[!pair->own], &poses[!pair->own], &has_pose,
                                error));
    if (has_pose)
        pair->pose = rp_pose_between(&poses[0], &poses[1]);
    else
        pair->source = NULL;
    return RP_OK;
}

static int rectify_from_pose(const rp_lens_entries *entries, int index, const rp_lens_request *request,
                             rp_found_lens *found, rp_error *error) {
    const rp_lens_request *partner = request->partner;
    stereo_pair pair = {0};
    RP_TRY(entries->count == 1 && partner && partner->path && strcmp(partner->path, request->path) != 0
               ? read_pair_of_files(entries, request, &pair, error)
               : read_pair_in_file(entries, index, request, &pair, error));
    if (!pair.source && request->alpha > 0)
        return rp_fail(error, RP_ERROR_INVALID,
                       "alpha needs the pose to a second camera; give a stereo calibration, and name the "
                       "pair with pairs=");
    if (!pair.source)
        return rp_fail(
            error, RP_ERROR_INVALID,
            "this camera has neither a rectification (R1 and P1, or rectification_matrix and "
            "projection_matrix) nor a pose to a second camera (R and T, or T_cn_cnm1); add them to "
            "this file from a stereo calibration, name its partner with pairs=, or use undistort");
    if (rp_vector_length(pair.pose.translation) < 1e-9)
        return rp_fail_node(error, pair.source,
                            "the cameras are at one place; calibrate them as a stereo pair");
    pair.lenses[pair.own] = found->lens;
    if (pair.lenses[0].model != pair.lenses[1].model)
        return rp_fail_node(error, pair.source,
                            "it joins a pinhole and a fisheye; calibrate both with one model");
    RP_TRY(rp_choose_lens_frames(pair.lenses, 2, request, &found->is_carried, error));
    if (!rp_stereo_rectify(
            pair.lenses, &pair.pose, found->is_carried ? request->placement.camera_width : request->width,
            found->is_carried ? request->placement.camera_height : request->height, request->alpha))
        return rp_fail_node(error, pair.source,
                            "no rectified view fits this pose and these lenses out to the frame's edges; "
                            "check them, or add R1, P1, R2 and P2");
    found->lens = pair.lenses[pair.own];
    found->is_of_pair = true;
    double first_camera[3];
    rp_matrix_apply(pair.lenses[1].rotation, pair.pose.translation, first_camera);
    for (int axis = 0; pair.own && axis < 2; axis++)
        found->centre[axis] = -first_camera[axis];
    return RP_OK;
}

int rp_read_rectification(const rp_lens_entries *entries, int index, const rp_lens_request *request,
                          rp_found_lens *found, rp_error *error) {
    const rp_node *rotation = rp_lens_entry_array(&entries->items[index], RP_RECTIFICATION_KEYS);
    const rp_node *projection = rp_lens_entry_array(&entries->items[index], RP_PROJECTION_KEYS);
    if (!rotation || !projection || request->alpha > 0)
        return rectify_from_pose(entries, index, request, found, error);
    rp_lens *lens = &found->lens;
    RP_TRY(read_projection(projection, found, error));
    RP_TRY(rp_read_rotation(rotation, lens->rotation, error));
    /* ROS writes a lone camera with the identity. */
    found->is_of_pair |= entries->count > 1 || lens->rotation[0] + lens->rotation[4] + lens->rotation[8] != 3;
    return rp_choose_lens_frames(lens, 1, request, &found->is_carried, error);
}
