#include "formats/calibration/rig.h"

#include "core/hash.h"
#include "formats/calibration/intrinsics.h"
#include "formats/calibration/lens_file.h"
#include "formats/calibration/lens_frames.h"
#include "formats/calibration/poses.h"
#include "geometry/matrix.h"

#include <math.h>
#include <string.h>

static int read_camera(const rp_lens_entries *entries, const rp_lens_request *request, int *index,
                       rp_rig_camera *camera, bool *is_carried, rp_error *error) {
    rp_lens *lens = &camera->lens;
    const rp_node *source;
    RP_TRY(rp_lens_entries_choose(entries, request, index, error));
    RP_TRY(rp_read_rig_pose(entries, *index, &camera->pose, &source, error));
    if (!source)
        return rp_fail(error, RP_ERROR_INVALID,
                       "it does not say where this camera is (R and t, T_cn_cnm1 or T_cam_imu); give a "
                       "calibration of the whole rig, as from rigpipe calibrate --board");
    if (!isfinite(rp_vector_length(camera->pose.translation) + camera->pose.rotation[0]))
        return rp_fail_node(error, source, "the pose's numbers are too large; check them");
    RP_TRY(rp_lens_entry_read(&entries->items[*index], request, lens, error));
    memcpy(lens->rotation, (double[])RP_MATRIX_IDENTITY, sizeof lens->rotation);
    memcpy(lens->new_matrix, lens->matrix, sizeof lens->new_matrix);
    camera->name = request->camera;
    return rp_choose_lens_frames(lens, 1, request, is_carried, error);
}

int rp_rig_camera_read(const rp_lens_request *request, rp_rig_camera *camera, bool *is_carried,
                       rp_lens_use *use, rp_error *error) {
    int index = 0;
    rp_lens_file file;
    int status = rp_lens_file_open(request, &file, error);
    if (status == RP_OK)
        status = read_camera(&file.entries, request, &index, camera, is_carried, error);
    rp_lens_file_close(&file);
    uint64_t entry = rp_hash(RP_HASH_START, &index, sizeof index);
    *use = (rp_lens_use){rp_hash(entry, request->path, strlen(request->path)), .is_for_one_camera = true};
    return rp_name_file(request->path, status, error);
}
