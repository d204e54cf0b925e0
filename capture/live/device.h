/* What a kind of live camera must offer, and what it is given. Each kind fills rp_device_ops. */
#ifndef RP_CAPTURE_LIVE_DEVICE_H
#define RP_CAPTURE_LIVE_DEVICE_H

#include "capture/live/hardware_clock.h"
#include "capture/live/live.h"

#include <limits.h>

/* What a rig's cameras share. */
typedef struct rp_live_rig {
    rp_live_source source;
    const rp_options *options;
    rp_log log;
    rp_hardware_clock board_clock;   /* of this machine's capture hardware */
    rp_hardware_clock network_clock; /* of the cameras that share PTP time */
    int64_t started_at;
    atomic_bool stopping;
    atomic_uint stamps; /* a bit for each rp_stamp that has been seen */
} rp_live_rig;

/* The first member of each kind's own struct, which starts zeroed. */
typedef struct rp_device {
    rp_live_rig *rig;
    rp_camera *camera;
    const char *address; /* the input, less NAME= and the kind's prefix; for `open` alone */
    int wake_up;         /* an eventfd that ends rp_device_wait */

    /* The kind sets these. */
    char label[PATH_MAX];    /* for messages; it holds no secret */
    char identity[PATH_MAX]; /* equal for two names of one camera; empty if it is not known */
    rp_stream_facts facts;   /* whenever its stream starts */
    bool can_wait;           /* it is a file or the like, which would begin again if it were restarted */
    bool is_triggered;       /* it reports its own loss, so silence is no reason to restart it */
} rp_device;

typedef enum rp_stamp {
    RP_STAMPED_AT_END,
    RP_STAMPED_AT_START,
    RP_STAMPED_BY_US,
    RP_STAMPED_SOMEHOW
} rp_stamp;

/* How far an attempt to reopen a camera got. */
typedef enum rp_reopen_step {
    RP_NOT_TRIED,
    RP_FINDING,
    RP_SETTING_UP,
    RP_COMPARING,
    RP_STARTING
} rp_reopen_step;

/* Between `start` and `close` only the camera's own thread calls these, but for `load` and `pinned`. So a
 * camera that blocks holds up no other. Messages begin with the label. */
typedef struct rp_device_ops {
    size_t size; /* of the kind's struct */
    /* Finds the camera, and changes nothing on it. */
    int (*open)(rp_device *device, rp_error *error);
    /* Sets format, size, rate and controls, and calls rp_describe_device. */
    int (*configure)(rp_device *device, rp_error *error);
    /* The back end may be NULL. */
    int (*start)(rp_device *device, rp_backend *backend, rp_error *error);
    /* Gives a frame, or RP_AGAIN after one rp_device_wait, or RP_END if the stream is over for good. For a
     * corrupt frame `error` says what is wrong. */
    int (*take)(rp_device *device, rp_delivery *delivery, rp_stamp *stamp, rp_error *error);
    /* The buffer may be filled again. */
    int (*queue)(rp_device *device, int buffer, rp_error *error);
    /* On any thread: reserves the target, and decodes a taken frame into it, or copies it as a packet. The
     * caller applies --shift to the image, which stays empty if the GPU decodes. */
    int (*load)(const rp_device *device, int buffer, const rp_frame_target *target, rp_image *image,
                rp_error *error);
    /* Optional: the pinned memory in which a taken frame lies ready for upload, in that coding; else NULL. */
    rp_buffer *(*pinned)(rp_device *device, int buffer, rp_coding *coding);
    /* Stops the stream and lets go of the camera, in whatever state. No frame is in use. */
    void (*disconnect)(rp_device *device);
    /* Finds a disconnected camera, sets it up as it was, and starts it. */
    int (*reopen)(rp_device *device, rp_reopen_step *step, rp_error *error);
    /* Optional: after the last `disconnect`, frees what lasts from one start to the next. */
    void (*close)(rp_device *device);
} rp_device_ops;

static inline int rp_device_index(const rp_device *device) {
    return (int)(device->camera - device->rig->source.base.cameras);
}

/* Completes the camera, whose layout as stored and `stored_bits` are set. The interval may be 0. */
int rp_describe_device(rp_device *device, const char *format, int64_t interval, rp_error *error);

/* Enough for the driver, for matching and for a short delay. */
int rp_choose_buffer_count(size_t frame_bytes);

/* Waits for a wake-up or for input on `descriptor`, which may be -1, until `time` or for 100 ms at most.
 * Returns the descriptor's poll events. */
int rp_device_wait(const rp_device *device, int descriptor, int64_t time);

#endif
