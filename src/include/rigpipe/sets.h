/* Frame sets that a program holds. It reads them from a source, or wraps its own memory in one and submits
 * that to a pipeline.
 *
 * A `stream` is a cudaStream_t or CUstream of the device's primary context; NULL is CUDA's legacy default
 * stream. The CPU back end ignores it, and has finished its work when a call returns. */
#ifndef RIGPIPE_SETS_H
#define RIGPIPE_SETS_H

#include <rigpipe/jobs.h>
#include <rigpipe/lists.h>
#include <rigpipe/table.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Sets ---- */

/* One frame of each camera, and the lists that stages made of them. The handle is the only owner: tables and
 * views are plain values, copying or dropping them frees nothing, and they are valid until the set is
 * released. Any number of sets may be held, also after their source, pipeline and context have gone. */
typedef struct rp_set rp_set;

typedef enum rp_location { RP_IN_HOST, RP_IN_DEVICE } rp_location;

/* One camera's frame. */
typedef struct rp_view {
    size_t size;
    const char *camera; /* for rp_set_wrap, NULL means cam0, cam1, ... */
    const char *key;    /* the frame's {frame}; for rp_set_wrap, NULL means none */
    void *data;         /* NULL if the set has no frame of this camera */
    int location;       /* an rp_location; the host must not dereference device memory */
    int width, height, channels;
    int type;     /* an rp_type */
    int bayer;    /* an rp_bayer */
    double white; /* for rp_set_wrap, 0 takes it from the options, or else from the type */
    /* Bytes to the next row, pixel and channel. Any values will do, but rp_set_wrap reads them only if
     * `strided`. */
    int strided;
    ptrdiff_t strides[3];
} rp_view;

/* Makes a set of the caller's frames, ordered after the work on `stream`. The options bayer, bits, white and
 * shift apply, and 8-bit samples become RP_U16. Memory that is not where its view says is refused.
 *
 * Frames are copied, except where the passes can read them in place: in the back end's memory, dense, aligned
 * to 16 bytes, and a multiple of 32 pixels wide. Host memory is free again when the call returns, unless the
 * back end is the CPU. Other memory must stay as it is until the last submission of the set is complete,
 * which rp_set_poll and rp_set_wait on this set tell. */
RP_API int rp_set_wrap(rp_context *context, const rp_view *views, int count, void *stream, rp_set **set);

/* Does not wait. The memory is reused only after the device has finished all work queued so far, on any
 * stream. Safe on any thread. */
RP_API void rp_set_release(rp_set *set);

/* A set's samples are complete once the host has waited, or for work that is queued on `stream` after
 * rp_set_order. rp_set_poll gives RP_AGAIN instead of waiting. */
RP_API int rp_set_wait(rp_set *set);
RP_API int rp_set_poll(rp_set *set);
RP_API int rp_set_order(rp_set *set, void *stream);

/* The number of the GPU that has the frames; -1 on the CPU back end. */
RP_API int rp_set_device(const rp_set *set);
RP_API int rp_set_camera_count(const rp_set *set);
/* RP_END past the last camera. Does not wait. */
RP_API int rp_set_view(rp_set *set, int camera, rp_view *view);
/* 1 if somebody stated the frame's white; 0 if it is only the container's, or if there is no such frame. */
RP_API int rp_set_has_white(rp_set *set, int camera);
/* Who says where a frame's white is. */
typedef enum rp_stated_by {
    RP_STATED_BY_NOBODY, /* it is only the top of the samples' container */
    RP_STATED_BY_SOURCE, /* the file, the pixel format or the camera; or the first frames showed it */
    RP_STATED_BY_USER,   /* an option, a view or a stage's option */
} rp_stated_by;

/* What a frame's samples mean, beside its view's white and pattern, and how it was taken. */
typedef struct rp_frame_description {
    size_t size;
    int white_stated_by; /* an rp_stated_by */
    int is_picture;      /* a curve or colour map has made it fit for viewing; else it holds counts */
    int is_srgb;         /* a picture's curve is sRGB's */
    int has_time;        /* live frames have one, and those that are matched by time */
    int64_t time;        /* in nanoseconds, on the clock that its set was matched by */
    double exposure;     /* in seconds; 0 if the frame does not say */
    double iso;          /* likewise */
    /* Leads to what the frame says for `develop`. It holds while the set that gave it is held; else NULL. */
    const void *origin;
} rp_frame_description;

/* RP_END if there is no such frame. Does not wait. */
RP_API int rp_set_description(rp_set *set, int camera, rp_frame_description *description);
/* Describes a frame of a set that rp_set_wrap has made, for the stages that it is then submitted to.
 * RP_STATED_BY_NOBODY leaves that as the view and the options have it. */
RP_API int rp_set_describe(rp_set *set, int camera, const rp_frame_description *description);

/* The table for a kernel. Refused unless the samples of all frames are of `type`, and they lie in `location`.
 * Does not wait. */
RP_API int rp_set_table(rp_set *set, int type, int location, rp_table *table);
/* Waits, and copies a frame to the host without its padding. `size` must be exactly the samples' bytes. */
RP_API int rp_set_read(rp_set *set, int camera, void *to, size_t size);

/* The batch of the stage `tensor`: dense floats, with the last index fastest. */
typedef struct rp_tensor {
    size_t size;
    void *data;
    size_t bytes;
    int location;      /* an rp_location */
    int bits;          /* 16 or 32 */
    int channels_last; /* the shape is N, H, W, C; else N, C, H, W */
    size_t shape[4];
    const int *cameras; /* N numbers, as rp_set_view takes them */
} rp_tensor;

/* Refused unless the set's pipeline ends with `tensor`. Does not wait. */
RP_API int rp_set_tensor(rp_set *set, rp_tensor *tensor);
/* Waits, and copies the batch to the host. `size` must be exactly its bytes. */
RP_API int rp_set_read_tensor(rp_set *set, void *to, size_t size);

/* What a stage found in one camera's frame. "points" are of the whole set, and their camera is "combined". */
typedef struct rp_list_view {
    size_t size;
    const char *name; /* "stats", "histogram", "spots", "points" or "kernel" */
    int stage;        /* its place in the pipeline, from 0 */
    const char *camera;
    const char *columns; /* as "x:f64,area:i64", laid out as in a C struct; lists.h has the built-in ones */
    const void *records; /* in host memory */
    size_t record_size;
    int64_t count;
    int64_t found; /* more than `count` if the list was full */
} rp_list_view;

/* Waits. Counts from 0, by stage and then by camera; RP_END past the last. */
RP_API int rp_set_list(rp_set *set, int index, rp_list_view *list);

/* ---- Sources: a job whose results come to the caller ---- */

typedef struct rp_source rp_source;

/* As rp_job_open, with the context's pipeline and all of its other options. The results stay on the device
 * unless "output" is set too, and stages that make lists need no file. */
RP_API int rp_source_open(rp_context *context, const char *const *inputs, int input_count,
                          rp_source **source);
/* The first call starts reading, a few sets ahead of the caller. RP_OK gives a set, which is complete;
 * RP_AGAIN if none came within `milliseconds` (negative: no limit). After the last set, the result is
 * rp_job_wait's. Live cameras drop whole sets behind a slow caller, and count them. */
RP_API int rp_source_read(rp_source *source, int milliseconds, rp_set **set);
/* For rp_job_counts, rp_job_change and rp_job_stop. The source owns the job. */
RP_API rp_job *rp_source_job(rp_source *source);
/* Stops the source, finishes the sets in flight unread, and writes the report. */
RP_API void rp_source_close(rp_source *source);

/* ---- Pipelines over the caller's sets ---- */

typedef struct rp_pipeline rp_pipeline;

/* `text` is as for -p; NULL takes the context's. It writes no files, so `save`, `integrate` and files for
 * lists are refused. What depends on the frames is checked and compiled at the first submission. */
RP_API int rp_pipeline_open(rp_context *context, const char *text, rp_pipeline **pipeline);
/* Queues the passes on `stream`, after the work that produces `set`, and returns. `set` stays the caller's,
 * and may be released at once. Frames may change size; with other cameras, stages over time start afresh. */
RP_API int rp_pipeline_submit(rp_pipeline *pipeline, rp_set *set, void *stream, rp_set **result);
/* As rp_job_change. */
RP_API int rp_pipeline_change(rp_pipeline *pipeline, const char *stage, const char *settings);
/* Waits for the submissions, and gives sets, frames_read and samples_clipped. */
RP_API int rp_pipeline_counts(rp_pipeline *pipeline, rp_counts *counts);
RP_API void rp_pipeline_close(rp_pipeline *pipeline);

#ifdef __cplusplus
}
#endif

#endif
