/* Where frame sets come from. A source first says which frames form the next set, in order and cheaply;
 * the frames are then loaded on any threads, straight into the caller's buffers. */
#ifndef RP_CAPTURE_SOURCE_H
#define RP_CAPTURE_SOURCE_H

#include "core/frameset.h"
#include "core/options.h"
#include "formats/image/format.h"

typedef struct rp_camera {
    char *name;
    rp_camera_options options;
    /* Of its first readable frame, with the options applied. The width is 0 if no frame is readable. */
    rp_layout layout;
    bool is_recorded; /* the white in `options` is a recording's, and `layout` says who stated it */
    int stored_bits;
    /* What its first file shows; see rp_examine_first_file. */
    double stated_white; /* 0 if it states none */
    rp_bayer stated_bayer;
    bool is_left_aligned;   /* --shift drops only zeros, so the samples fill their container */
    bool drops_bits;        /* --shift drops others too */
    float shifted_mean;     /* of its samples under --shift; else 0 */
    rp_coding packet;       /* in which it can give its frames undecoded; RP_PIXELS if it cannot */
    double reading_seconds; /* of that frame, as in codecs/catalogue.h; 0 unless the device may decode it */
    const struct rp_device_codec *decoder; /* for that frame; NULL if there is none, or it is not known */
    const rp_format *format;               /* NULL unless its frames are files */
    const char *part;                      /* of its files, if they have parts; else NULL */
    rp_parts parts;                        /* of those files */
    int64_t frame_count;                   /* within --frames; -1 if there is no end */
    double rate;         /* frames a second, as its file or its driver says; 0 if neither does */
    int column, columns; /* it is that one of its frames' equal columns, by --split; else both are 0 */
    char origin[96];     /* of a live camera, for people: "/dev/video0, RG12 at 30 fps" */
} rp_camera;

enum { RP_NAME_SIZE = 256 };

/* One camera's part in a set. */
typedef struct rp_frame_ref {
    int64_t index;           /* the source's own handle for the frame */
    const char *path;        /* NULL unless it is a file; lives as long as the source */
    rp_page page;            /* within that file */
    char key[RP_NAME_SIZE];  /* {frame}, spelt as in this frame's own name */
    char name[RP_NAME_SIZE]; /* {name}: the file's stem, or the key for pages and where there is no file */
    bool present;
    bool repeat;        /* --hold has used it in an earlier set */
    bool timed;         /* it has a time and a skew, in nanoseconds */
    int64_t time, skew; /* the skew is from its set's time */
    int64_t arrival;    /* of a live frame, by rp_now_ns */
    const rp_frame_series
        *series; /* if it is merged from several, of which `path` and `page` name the first */
} rp_frame_ref;

typedef enum rp_health { RP_CAMERA_WELL, RP_CAMERA_STALLED, RP_CAMERA_LOST } rp_health;

/* What became of a camera's frames. Once a run has ended, the five counts after `frames` add up to it. */
typedef struct rp_account {
    int64_t frames;
    int64_t written, dropped_by_driver, dropped, unmatched, corrupt;
    int64_t faults;       /* how often it stalled, failed or went away */
    int64_t lost_packets; /* of its corrupt frames, on a network */
    rp_health health;
    bool is_cut_short; /* its stream ended with an error, and cannot be taken up again */
    bool zero_copy;    /* its frames arrive in the memory that is uploaded */
} rp_account;

/* Where a load puts its frame. It calls `reserve` for the buffer once it knows the layout. */
typedef struct rp_frame_target {
    int (*reserve)(void *owner, int camera, const rp_layout *layout, rp_image *image, rp_error *error);
    void *owner;
    rp_tags *tags;            /* may be NULL; a load sets what the frame says of its exposure and ISO */
    bool takes_packets;       /* a load may reserve one instead of pixels */
    rp_shading_map **shading; /* goes with `tags`; see rp_keep_shading */
    /* If this is not NULL, a load may leave the decoding to the device; see on_device.h. */
    struct rp_device_target *device;
    double *reading_seconds; /* may be NULL; a load that the device could do sets it, as in rp_camera */
} rp_frame_target;

/* --shift is applied as a frame is read, so a camera with one gives no packets. */
static inline rp_coding rp_packet_of(const rp_camera *camera, rp_coding stored) {
    return camera->options.shift ? RP_PIXELS : stored;
}

/* Reserves a packet of this coding if the target takes packets, and else pixels. */
static inline int rp_reserve_frame(const rp_frame_target *target, int camera, rp_layout layout,
                                   rp_coding packet, rp_image *image, rp_error *error) {
    layout.coding = target->takes_packets ? packet : RP_PIXELS;
    return target->reserve(target->owner, camera, &layout, image, error);
}

/* For tags that may have a shading map. */
static inline int rp_give_tags(const rp_frame_target *target, const rp_tags *tags, rp_error *error) {
    if (!target->tags)
        return RP_OK;
    *target->tags = *tags;
    return rp_keep_shading(&target->tags->colour, target->shading, error);
}

typedef struct rp_capture rp_capture;

typedef struct rp_capture_ops {
    /* Fills one ref per camera, at least one of them present. RP_END after the last set. A live source gives
     * RP_AGAIN if no set came within a short wait. */
    int (*next)(rp_capture *source, rp_frame_ref *refs, rp_error *error);
    /* Back to the first set, so that a run can check its outputs up front. NULL if there is no end. */
    void (*rewind)(rp_capture *source);
    /* Safe on many threads at once, and beside `next`. An error fails that frame alone. */
    int (*load)(rp_capture *source, int camera, const rp_frame_ref *ref, const rp_frame_target *target,
                rp_error *error);
    /* For rp_capture_close alone. NULL if there is nothing to release. */
    void (*close)(rp_capture *source);

    /* Optional: counts the frames that `next` will never hand out; the caller counts the others. For a live
     * source, `frames` includes both. Safe on any thread. */
    rp_account (*account)(rp_capture *source, int camera);
    /* Optional: as `load`, but at once and without a copy. RP_AGAIN if this frame needs `load`. */
    int (*place)(rp_capture *source, int camera, const rp_frame_ref *ref, rp_frameset *set, rp_error *error);
    const struct rp_live_ops *live; /* NULL unless the source is live */
} rp_capture_ops;

typedef struct rp_live_ops {
    /* Starts the cameras. Without a back end, `place` is never possible. */
    int (*start)(rp_capture *source, rp_backend *backend, rp_error *error);
    /* Call it once for every present ref, loaded or not. Until then the frame occupies one of its camera's
     * buffers. */
    void (*release)(rp_capture *source, int camera, const rp_frame_ref *ref);
    /* Takes no more frames; `next` gives the sets that wait, and then RP_END. */
    void (*finish)(rp_capture *source);
    /* Once no set is in flight: releases the cameras and the back end's memory. May be repeated. */
    void (*stop)(rp_capture *source);
    int64_t (*dropped_sets)(rp_capture *source);
} rp_live_ops;

struct rp_capture {
    const rp_capture_ops *ops;
    rp_camera *cameras;
    const char **names; /* the cameras' names again, as a list */
    int camera_count;
    int64_t set_count; /* within --frames; -1 if there is no end */
    /* The path of the pipe that it reads, or NULL. Each frame must then be loaded once and soon, `next` may
     * give RP_AGAIN, and `rewind` works only until the second set has been asked for. */
    const char *stream;
    rp_capture *inner; /* the source that it wraps and owns, or NULL */
    char **inputs;     /* rp_capture_open's copies, up to a NULL; the source may point into them */
    bool reads_bag;    /* for some camera, at least */
    bool can_wait;     /* it is live in form, but waits for whoever takes its sets, so none may be dropped */
    bool places_packets; /* set before a live source starts: the sets that it places frames in take packets */
};

/* Whether its sets can be gone through before the run, and again. */
static inline bool rp_lists_sets(const rp_capture *source) {
    return !source->ops->live && !source->stream;
}

typedef struct rp_capture_request {
    const char *const *inputs; /* if there are none, those of the options */
    int input_count;
    const rp_options *options; /* must outlive the source */
    const rp_log *log;         /* what it writes to must outlive the source */
    /* Says whether a file or folder that a scan came upon is the run's own output. May be NULL. */
    bool (*is_own_output)(void *user, const char *path, bool is_folder);
    void *user;
} rp_capture_request;

/* A recurring problem is logged only the 1st, 10th, 100th, ... time, as a run may last for days. */
static inline bool rp_is_milestone(int64_t count) {
    while (count >= 10 && count % 10 == 0)
        count /= 10;
    return count == 1;
}

/* Chooses the kind of source from the inputs. Refuses options that name a camera which is not there. */
int rp_capture_open(const rp_capture_request *request, rp_capture **source, rp_error *error);
void rp_capture_close(rp_capture *source); /* NULL is allowed */

#endif
