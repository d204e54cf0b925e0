/* The source for live cameras, through the kernel's V4L2 interface. */
#ifndef RP_CAPTURE_V4L2_SOURCE_H
#define RP_CAPTURE_V4L2_SOURCE_H

#include "capture/camera.h"

/* Whether the input, with or without NAME=, is a video node or is spelt like one. */
bool rp_is_v4l2(const char *input);
int rp_v4l2_open(const rp_capture_request *request, rp_capture **source, rp_error *error);

#endif
