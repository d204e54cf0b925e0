/* Chooses a camera's format. */
#ifndef RP_CAPTURE_V4L2_NEGOTIATE_H
#define RP_CAPTURE_V4L2_NEGOTIATE_H

#include "capture/v4l2/device.h"
#include "capture/v4l2/format.h"
#include "core/options.h"

/* Sets what the options ask for, exactly, or refuses with the camera's offers. Without a format it takes the
 * best that has the size and rate, or where the quirks say so the current one; without those, the camera
 * keeps its own. */
int rp_v4l2_negotiate(const rp_v4l2_device *device, const rp_camera_options *wanted, const rp_log *log,
                      rp_v4l2_mode *mode, rp_error *error);

#endif
