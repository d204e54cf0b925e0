/* A camera's lens and its pose in the rig, from any calibration file that has poses. Messages start with the
 * path. */
#ifndef RP_FORMATS_CALIBRATION_RIG_H
#define RP_FORMATS_CALIBRATION_RIG_H

#include "formats/calibration/lens.h"
#include "geometry/rig.h"

/* The camera is as the file has it, without a rectification. `*is_carried` says that it is for the camera's
 * frames, which have been moved since: rp_rig_camera_move then takes it to the stage's input. */
int rp_rig_camera_read(const rp_lens_request *request, rp_rig_camera *camera, bool *is_carried,
                       rp_lens_use *use, rp_error *error);

#endif
