/* Stands between live cameras and the pipeline, for a client that must see every set. A thread of its own
 * takes each set at once, returns the cameras' buffers, and shows the frames to the client. The pipeline gets
 * the same sets from a short queue, without a copy; when it is slow it loses the oldest, and nobody else
 * notices. */
#ifndef RP_CAPTURE_LIVE_TAP_H
#define RP_CAPTURE_LIVE_TAP_H

#include "capture/source.h"
#include "core/pool.h"
#include "core/system.h"

/* Valid during one call. A frame that is absent or has failed has an image without data. */
typedef struct rp_tapped_set {
    const rp_frame_ref *refs;
    const rp_image *images;
    rp_pool *pool; /* idle, and free to help with the copying */
} rp_tapped_set;

typedef struct rp_tap_client {
    /* Slow work that must wait until the cameras have started. Their frames count once it is done. May be
     * NULL. */
    rp_callback *prepare;
    /* Must not wait, unless the cameras can. False ends the capture. */
    bool (*take)(void *user, const rp_tapped_set *set);
    void *user;
} rp_tap_client;

typedef struct rp_tap_request {
    rp_capture
        *cameras; /* an rp_live_source or its wrapper; the tap starts and stops, but does not close it */
    const rp_tap_client *client;
    const rp_options *options;
    const rp_log *log;
    const atomic_bool *is_stopping; /* ends the capture, also while the pipeline takes nothing */
} rp_tap_request;

/* A live source with the same cameras. It needs a back end to start, and its frames are placed, never loaded.
 * All that the request names must outlive it. NULL if memory ran out. */
rp_capture *rp_tap_new(const rp_tap_request *request);
void rp_tap_free(rp_capture *source); /* NULL is allowed */

#endif
