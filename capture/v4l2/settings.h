/* Reads and sets a camera's format, size and rate, and checks what its driver has made of them. */
#ifndef RP_CAPTURE_V4L2_SETTINGS_H
#define RP_CAPTURE_V4L2_SETTINGS_H

#include "capture/v4l2/device.h"
#include "capture/v4l2/format.h"
#include "core/options.h"

typedef struct rp_v4l2_settings {
    struct v4l2_pix_format_mplane picture; /* also for a single-planar driver */
    double fps;                            /* 0 unless setting a format resets it */
} rp_v4l2_settings;

int rp_v4l2_read_settings(const rp_v4l2_device *device, rp_v4l2_settings *found, rp_error *error);
void rp_v4l2_restore_settings(const rp_v4l2_device *device, rp_v4l2_settings found);

/* Sets `mode->format`, at the size and rate that are wanted or else were found, and fills the rest of `mode`.
 * RP_AGAIN if the camera cannot do this. */
int rp_v4l2_try_format(const rp_v4l2_device *device, const rp_camera_options *wanted,
                       const rp_v4l2_settings *found, const rp_log *log, rp_v4l2_mode *mode, rp_error *error);

#endif
