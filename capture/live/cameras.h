/* The source for live cameras. Their kinds may be mixed in one rig. */
#ifndef RP_CAPTURE_LIVE_CAMERAS_H
#define RP_CAPTURE_LIVE_CAMERAS_H

#include "capture/camera.h"

/* Whether the input, with or without NAME=, names a live camera of any kind. */
bool rp_is_live_camera(const char *input);
int rp_live_cameras_open(const rp_capture_request *request, rp_capture **source, rp_error *error);

#endif
