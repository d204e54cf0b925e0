/* A file, or a bag's folder, that holds streams of frames. A module reads it. */
#ifndef RP_CAPTURE_FILES_CONTAINER_H
#define RP_CAPTURE_FILES_CONTAINER_H

#include "capture/source.h"

typedef struct rp_container rp_container;

/* One camera's frames. Its container owns all that it points to. */
typedef struct rp_track {
    rp_container *container;
    const char *name;     /* for the camera; NULL to name it as one that is given as a file */
    int64_t frame_count;  /* at least 1 */
    const int64_t *times; /* of each frame, in nanoseconds; they rise, and none is negative */
    double rate;          /* frames a second, on average; 0 if it is not known */
    bool has_clock;       /* the times are on the rig's clock, so frames are matched by them by default */
    rp_layout layout;     /* of its first readable frame, as for rp_file_info */
    int stored_bits;
    rp_coding packet;       /* in which it can give that frame undecoded; RP_PIXELS if it cannot */
    double reading_seconds; /* as in rp_camera */
    int64_t lost; /* the frames that damage has left without a place among the others; they count as failed */
} rp_track;

typedef struct rp_container_ops {
    /* Safe on many threads at once. Frames are mostly asked for in rising order, give or take the sets that
     * are in flight, but any may be asked for at any time. An error fails that frame alone, and the caller
     * puts the path and the frame's number before its message. */
    int (*load)(const rp_track *track, int64_t frame, const rp_frame_target *target, rp_error *error);
    /* Frees all of it, also after a failed open. */
    void (*close)(rp_container *container);
    /* Optional, for a container of several files: the one that holds the frame. */
    const char *(*path_of)(const rp_track *track, int64_t frame);
} rp_container_ops;

/* The first member of each module's own struct. */
struct rp_container {
    const rp_container_ops *ops;
    rp_track *tracks;
    int track_count;    /* at least 1 */
    int camera_count;   /* of the whole rig, which shares the threads; set before the first load */
    rp_container *next; /* the rig's */
};

static inline const char *rp_track_path(const rp_track *track, int64_t frame, const char *sole_path) {
    return track->container->ops->path_of ? track->container->ops->path_of(track, frame) : sole_path;
}

/* A module's entry. It sets `*container` as soon as that can be closed, and the caller puts the path before
 * its message. `path` outlives the container, and `request` does not. */
typedef int rp_open_container(const char *path, const rp_capture_request *request, rp_container **container,
                              rp_error *error);

#endif
