/* Turns the frames of live cameras into a queue of sets. The time matcher says which frames belong together;
 * this file decides how long to wait for late frames, and which sets to drop. It takes no lock. */
#ifndef RP_CAPTURE_LIVE_SET_QUEUE_H
#define RP_CAPTURE_LIVE_SET_QUEUE_H

#include "capture/source.h"

enum { RP_MAX_BUFFERS = 32 };

/* Returns a buffer to its camera. It is called under a lock, so it must be quick and must not call back. */
typedef void rp_give_back(rp_capture *source, int camera, int buffer);

typedef struct rp_stream_facts {
    int buffers;
    int64_t interval; /* from frame to frame, in nanoseconds; 0 if it is not known */
    bool zero_copy;
} rp_stream_facts;

typedef struct rp_delivery {
    int buffer;
    int64_t time;   /* of the exposure, by rp_now_ns */
    int64_t missed; /* the frames that the driver has dropped since the last */
    bool corrupt;
    int64_t lost_packets;
} rp_delivery;

typedef struct rp_set_queue rp_set_queue;

/* NULL without memory. Release it with free. */
rp_set_queue *rp_set_queue_new(rp_capture *source, const rp_capture_request *request,
                               rp_give_back *give_back);

/* The cameras' side; live.h describes each call. */
void rp_set_queue_begin(rp_set_queue *queue, int camera, rp_stream_facts facts);
void rp_set_queue_deliver(rp_set_queue *queue, int camera, rp_delivery delivery);
void rp_set_queue_lose(rp_set_queue *queue, int camera, rp_health health);
void rp_set_queue_retire(rp_set_queue *queue, int camera, bool is_cut_short);
void rp_set_queue_pause(rp_set_queue *queue, bool is_paused);
bool rp_set_queue_is_paused(const rp_set_queue *queue);

/* Fills the refs from the oldest set. RP_END once the queue has ended and is empty. With RP_AGAIN, `retry_at`
 * is when an incomplete set stops waiting, or INT64_MAX. */
int rp_set_queue_take(rp_set_queue *queue, rp_frame_ref *refs, int64_t *retry_at);
/* Returns a frame that was taken. True if a set is waiting. */
bool rp_set_queue_release(rp_set_queue *queue, int camera, int buffer);
/* Takes no more frames. Waiting sets can still be taken. */
void rp_set_queue_end(rp_set_queue *queue);
/* Ends the queue, and drops the waiting sets without a warning. */
void rp_set_queue_abandon(rp_set_queue *queue);

int64_t rp_set_queue_interval(const rp_set_queue *queue, int camera);
rp_account rp_set_queue_account(const rp_set_queue *queue, int camera);
int64_t rp_set_queue_dropped_sets(const rp_set_queue *queue);

/* Logs that the pipeline has lost so many sets, if that is a milestone. */
void rp_warn_of_drops(const rp_log *log, const rp_options *options, int64_t sets);

/* Names a frame by its set's number, so a dropped set leaves a gap. */
void rp_live_name_frame(int64_t set, rp_frame_ref *ref);

#endif
