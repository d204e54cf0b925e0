/* The source for live cameras. Their kinds may be mixed in one rig. */
#ifndef RP_CAPTURE_LIVE_CAMERAS_H
#define RP_CAPTURE_LIVE_CAMERAS_H

#include "capture/camera.h"

/* Whether the input, with or without NAME=, names a live camera of any kind. */
bool rp_is_live_camera(const char *input);
int rp_live_cameras_open(const rp_capture_request *request, rp_capture **source, rp_error *error);

/* The entry `rp_genicam_cameras` of that module: looks on USB and every network, and describes what it finds.
 */
typedef void rp_camera_lister(rp_text *text);

#endif
