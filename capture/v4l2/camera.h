/* One camera, and the thread that takes its frames and brings it back after a fault. Only that thread calls
 * the driver, so a camera that blocks holds up no other. */
#ifndef RP_CAPTURE_V4L2_CAMERA_H
#define RP_CAPTURE_V4L2_CAMERA_H

#include "capture/v4l2/stream.h"

#include <pthread.h>

/* What a rig's cameras share. */
typedef struct rp_v4l2_rig {
    rp_live_source source;
    const rp_options *options;
    rp_log log;
    rp_hardware_clock clock;
    atomic_bool stopping;
    atomic_uint stamps; /* a bit for each rp_v4l2_stamp that has been seen */
} rp_v4l2_rig;

typedef struct rp_v4l2_camera {
    rp_v4l2_rig *rig;
    int index, rank;
    rp_v4l2_device device;
    rp_v4l2_mode mode;
    rp_v4l2_stream stream;
    pthread_t thread;
    bool has_thread;
    int wake_up;          /* an eventfd that wakes the thread */
    atomic_uint returned; /* a bit for each buffer that has been given back */

    /* Only the camera's thread uses these. */
    uint32_t lent;
    rp_health health;
    bool has_delivered, is_stamped_by_us;
    int64_t corrupt_frames, last_frame_at, last_pause, restart_after;
} rp_v4l2_camera;

/* Opens the node, and changes nothing on it. Close the camera also after a failure. */
int rp_v4l2_camera_open(rp_v4l2_camera *camera, rp_v4l2_rig *rig, int index, const char *path,
                        rp_error *error);
/* Sets format, size, rate and controls, and describes the source's camera. */
int rp_v4l2_camera_configure(rp_v4l2_camera *camera, rp_error *error);
int rp_v4l2_camera_start(rp_v4l2_camera *camera, rp_backend *backend, rp_error *error);
void rp_v4l2_camera_give_back(rp_v4l2_camera *camera, int buffer);
/* Call it once the rig is stopping and no frame is in use. May be repeated. */
void rp_v4l2_camera_close(rp_v4l2_camera *camera);

#endif
