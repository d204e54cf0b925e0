/* The thread that takes one camera's frames, and brings the camera back after a fault. */
#ifndef RP_CAPTURE_LIVE_CAMERA_THREAD_H
#define RP_CAPTURE_LIVE_CAMERA_THREAD_H

#include "capture/live/device.h"

/* Starts zeroed, but for the first two. */
typedef struct rp_camera_thread {
    const rp_device_ops *ops;
    rp_device *device;
    pthread_t thread;
    bool is_running;
    atomic_uint returned; /* a bit for each buffer that has been given back */

    /* Only the thread uses these. */
    uint32_t lent;
    rp_health health;
    bool has_delivered, is_stamped_by_us, was_slow;
    int64_t corrupt_frames, last_frame_at, last_pause, restart_after;
} rp_camera_thread;

/* Starts the configured camera, and the thread. */
int rp_camera_thread_start(rp_camera_thread *self, rp_backend *backend, rp_error *error);
void rp_camera_thread_give_back(rp_camera_thread *self, int buffer);
/* Call it once the rig is stopping. May be repeated. */
void rp_camera_thread_join(rp_camera_thread *self);

#endif
