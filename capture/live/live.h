/* What all live sources share. Cameras announce frames in their own buffers; these are matched by time, and
 * the sets wait to be taken. When a camera runs short of buffers the oldest waiting set is dropped, so memory
 * is fixed and a slow consumer never holds up capture. Every call is safe on any thread. */
#ifndef RP_CAPTURE_LIVE_LIVE_H
#define RP_CAPTURE_LIVE_LIVE_H

#include "capture/source.h"

enum { RP_MAX_BUFFERS = 32 };

typedef struct rp_live rp_live;

/* A live source's struct begins with this. The `index` of its refs is the buffer's number. */
typedef struct rp_live_source {
    rp_capture base;
    rp_live *live;
} rp_live_source;

/* The buffer is the camera's again. Called under a lock, so it must be quick and not call back. */
typedef void rp_give_back(rp_capture *source, int camera, int buffer);

/* Once the source has all of its cameras. */
int rp_live_open(rp_live_source *source, const rp_capture_request *request, rp_give_back *give_back,
                 rp_error *error);
void rp_live_close(rp_live_source *source);

typedef struct rp_stream_facts {
    int buffers;
    int64_t interval; /* from frame to frame, in nanoseconds; 0 if it is not known */
    bool zero_copy;
} rp_stream_facts;

/* Before a camera's first frame, and again when it restarts. */
void rp_live_begin(rp_live *live, int camera, rp_stream_facts facts);

typedef struct rp_delivery {
    int buffer;
    int64_t time;   /* of the exposure, by rp_now_ns */
    int64_t missed; /* the frames that the driver has dropped since the last */
    bool corrupt;
} rp_delivery;

void rp_live_deliver(rp_live *live, int camera, rp_delivery delivery);
/* Sets go on without the camera until it delivers again. */
void rp_live_lose(rp_live *live, int camera, rp_health health);
/* As measured; 0 if it is not known. */
int64_t rp_live_interval(rp_live *live, int camera);

/* Frames go by their set's number, so a dropped set leaves a gap. */
void rp_live_name_frame(int64_t set, rp_frame_ref *ref);

/* For the source's tables of operations. */
int rp_live_next(rp_capture *source, rp_frame_ref *refs, rp_error *error);
rp_account rp_live_account(rp_capture *source, int camera);
void rp_live_release(rp_capture *source, int camera, const rp_frame_ref *ref);
void rp_live_finish(rp_capture *source);
int64_t rp_live_dropped_sets(rp_capture *source);
/* For `stop`: finishes, and drops the sets that still wait. */
void rp_live_abandon(rp_capture *source);

#endif
