/* A streaming camera's buffers: the driver's own, mapped, or pinned ones of ours that it fills directly.
 * Where the driver's are too few or not safe to keep, each frame is copied to one of ours at once. */
#ifndef RP_CAPTURE_V4L2_STREAM_H
#define RP_CAPTURE_V4L2_STREAM_H

#include "capture/live/device.h"
#include "capture/v4l2/device.h"
#include "capture/v4l2/format.h"

typedef struct rp_v4l2_buffer {
    void *maps[RP_V4L2_PLANES];
    size_t lengths[RP_V4L2_PLANES];
    rp_buffer pinned; /* while it is dequeued, it may be exchanged for another of the same size */
    uint8_t *copies[RP_V4L2_PLANES];
    /* The frame that the buffer holds. */
    const uint8_t *planes[RP_V4L2_PLANES];
    size_t size;
} rp_v4l2_buffer;

/* Starts zeroed, but for the first five. Pinned buffers last from one start to the next. */
typedef struct rp_v4l2_stream {
    const rp_v4l2_device *device;
    const rp_v4l2_mode *mode;
    rp_hardware_clock *clock;
    rp_backend *backend;
    rp_coding packet; /* in which frame sets take its frames */
    uint32_t memory;  /* V4L2_MEMORY_MMAP or _USERPTR; 0 while there are no buffers */
    int count,
        driver_count; /* the buffers that frames are handed out in, and those that the driver has granted */
    bool copies;
    uint32_t with_driver; /* a bit for each of `count` that can be filled */
    bool has_sequence;
    uint32_t sequence;
    rp_frame_gaps gaps;
    int64_t last_time;
    rp_v4l2_buffer buffers[RP_MAX_BUFFERS];
} rp_v4l2_stream;

/* Whether the driver's frames are laid out as a frame set's, so that it could write those. */
bool rp_v4l2_suits_frameset(const rp_v4l2_stream *stream);

/* Queues the buffers and starts. After a failure the stream is stopped. */
int rp_v4l2_stream_start(rp_v4l2_stream *stream, uint32_t memory, rp_error *error);
/* No frame may be in use any more. */
void rp_v4l2_stream_stop(rp_v4l2_stream *stream);
void rp_v4l2_stream_free(rp_v4l2_stream *stream);

/* Takes a frame from the driver; RP_AGAIN if there is none. For a corrupt one `error` says what is wrong. */
int rp_v4l2_stream_take(rp_v4l2_stream *stream, rp_delivery *delivery, rp_stamp *stamp, rp_error *error);
int rp_v4l2_stream_queue(rp_v4l2_stream *stream, int index, rp_error *error);

#endif
