/* What the stages that need a camera's pose share. */
#ifndef RP_KERNELS_PARTS_RIG_H
#define RP_KERNELS_PARTS_RIG_H

#include "kernels/parts/lens.h"

#ifdef RP_HOST_HALF
#include "core/hash.h"
#include "formats/calibration/rig.h"

/* clang-format off */
#define RP_RIG_OPTION_ROWS \
    {"value", "RIG", "a calibration with poses, such as rig.yaml; see calibration-files.md#poses", \
     .text = RP_TEXT_PATH}, \
    {"entry", "NAME", "which of the file's cameras; that of the camera's name unless given", .optional = true}, \
    {"model", "pinhole|fisheye", "as for `undistort`", .optional = true, .choices = "pinhole|fisheye"}, \
    {"frames", "camera|input", "as for `undistort`", .optional = true, .choices = "camera|input"}
/* clang-format on */

/* The camera, with its lens and pose carried to `frame`. */
static int rp_take_rig_camera(const rp_setup *setup, const rp_layout *frame, rp_phase *phase,
                              rp_rig_camera *camera, rp_error *error) {
    rp_lens_request request = rp_ask_for_lens(setup, frame);
    if (frame->placement.is_warped && request.frames != RP_FRAMES_OF_INPUT)
        return rp_fail(
            error, RP_ERROR_INVALID,
            "it allows for the lens itself, but an earlier stage has warped the frames; leave that "
            "out, or add frames=input if the calibration is for its result");
    bool is_carried;
    rp_lens_use use;
    RP_TRY(rp_rig_camera_read(&request, camera, &is_carried, &use, error));
    phase->claim.item = rp_hash(RP_HASH_START, &camera->pose, sizeof camera->pose);
    if (is_carried)
        rp_rig_camera_move(camera, request.placement.to_camera);
    return RP_OK;
}

static int rp_check_poses(const rp_claim *a, const rp_claim *b, const char *file, rp_error *error) {
    if (a->item == b->item)
        return rp_fail(error, RP_ERROR_INVALID,
                       "%s gives both the same pose; give each its own entry with entry@CAM=NAME, or "
                       "calibrate them together",
                       file);
    return RP_OK;
}
#endif

#endif
