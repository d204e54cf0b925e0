/* Private to live.c, which takes the lock, and live_sets.c, whose functions all run under it. */
#ifndef RP_CAPTURE_LIVE_STATE_H
#define RP_CAPTURE_LIVE_STATE_H

#include "capture/live/live.h"
#include "capture/time_matcher.h"

#include <pthread.h>

enum { RP_NO_BUFFER = -1 };

typedef struct rp_live_frame {
    int64_t time, arrival;
    int users; /* its place in the queue, its sets, and --hold */
    bool handed_out, dropped;
} rp_live_frame;

typedef struct rp_live_camera {
    rp_live_frame frames[RP_MAX_BUFFERS];
    int buffers, buffers_in_use, loading;
    int queue[RP_MAX_BUFFERS], queued; /* the frames that have no set yet, oldest first */
    int held;
    int members[RP_MAX_BUFFERS]; /* its buffer in each of the waiting sets */
    bool running, heard_from;
    int64_t last_time, interval;
    rp_account account;
} rp_live_camera;

typedef struct rp_waiting_set {
    int64_t number, time;
} rp_waiting_set;

struct rp_live {
    rp_capture *source;
    rp_give_back *give_back;
    const rp_options *options;
    rp_log log;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    rp_time_matcher matcher;
    rp_waiting_set sets[RP_MAX_BUFFERS];
    int oldest, waiting;
    int64_t formed, dropped_sets, last_set_time, shortest_interval;
    int trial_sets; /* left until the run begins even without a whole set */
    bool finished;
    rp_live_camera cameras[];
};

/* One user fewer. With the last, the frame's fate is counted and its buffer goes back. */
void rp_live_let_go(rp_live *live, int camera, int buffer);
void rp_live_unhold(rp_live *live, int camera);
/* Forms the sets that need no more waiting. Returns when to try again, or RP_NEVER. */
int64_t rp_live_form_sets(rp_live *live);
void rp_live_drop_oldest(rp_live *live);
void rp_live_end(rp_live *live);

#endif
