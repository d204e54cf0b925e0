/* What all live sources share: a set queue behind a lock. Cameras deliver frames in their own buffers, the
 * frames are matched by time, and the sets wait to be taken. When a camera runs short of buffers, the oldest
 * waiting set is dropped, so memory is fixed and a slow consumer never holds up capture. Every call is safe
 * on any thread. */
#ifndef RP_CAPTURE_LIVE_LIVE_H
#define RP_CAPTURE_LIVE_LIVE_H

#include "capture/live/set_queue.h"
#include "core/system.h"

/* How long `next` waits before it returns, so that its caller can check for a stop. */
#define RP_LONGEST_LIVE_WAIT (100 * RP_MILLISECOND)

typedef struct rp_live rp_live;

/* A live source's struct begins with this. The `index` of its refs is the buffer's number. */
typedef struct rp_live_source {
    rp_capture base;
    rp_live *live;
} rp_live_source;

/* Call it once the source has all of its cameras. */
int rp_live_open(rp_live_source *source, const rp_capture_request *request, rp_give_back *give_back,
                 rp_error *error);
void rp_live_close(rp_live_source *source);

/* Call it before a camera's first frame, and again when the camera restarts. */
void rp_live_begin(rp_live *live, int camera, rp_stream_facts facts);

void rp_live_deliver(rp_live *live, int camera, rp_delivery delivery);
/* Sets go on without the camera until it delivers again. */
void rp_live_lose(rp_live *live, int camera, rp_health health);
/* The camera sends no more frames. The sets end once that is so of all that are not held. */
void rp_live_retire(rp_live *live, int camera, bool is_cut_short);
/* The camera's measured frame interval; 0 if it is not known. */
int64_t rp_live_interval(rp_live *live, int camera);

/* While a source that has just started is paused, its frames form no sets, and count as unmatched. */
void rp_live_pause(rp_capture *source, bool is_paused);
bool rp_live_is_paused(rp_live *live);

/* For the source's tables of operations. */
int rp_live_next(rp_capture *source, rp_frame_ref *refs, rp_error *error);
rp_account rp_live_account(rp_capture *source, int camera);
void rp_live_release(rp_capture *source, int camera, const rp_frame_ref *ref);
void rp_live_finish(rp_capture *source);
int64_t rp_live_dropped_sets(rp_capture *source);
/* For `stop`: finishes, and drops the sets that still wait. */
void rp_live_abandon(rp_capture *source);

#endif
