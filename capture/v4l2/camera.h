/* Live cameras through the kernel's V4L2 interface. */
#ifndef RP_CAPTURE_V4L2_CAMERA_H
#define RP_CAPTURE_V4L2_CAMERA_H

#include "capture/live/device.h"

/* Whether the path is a video node, or is spelt like one. */
bool rp_is_v4l2(const char *path);

extern const rp_device_ops rp_v4l2_camera;

#endif
