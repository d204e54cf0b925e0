/* Forms sets by time, for live cameras and for timestamps in names alike. The first camera that has a frame
 * near the earliest one gives the set its time, and each other camera adds the frame nearest to that. So
 * cameras that run freely at one rate always form whole sets, whatever their phases. All times are in
 * nanoseconds. */
#ifndef RP_CAPTURE_TIME_MATCHER_H
#define RP_CAPTURE_TIME_MATCHER_H

#include "core/image.h"

#define RP_NEVER INT64_MAX

typedef struct rp_timeline {
    /* Set by the caller: the times of the camera's earliest two unmatched frames, or RP_NEVER. A held camera
     * has none. If a live camera has fewer than two, `second` is when its next frame is expected. */
    int64_t first, second;
    bool joins; /* `first` belongs to the proposed set */
    bool has_joined;
    int64_t last_joined;
} rp_timeline;

/* Starts zeroed, but for the count and the tolerance. */
typedef struct rp_time_matcher {
    int count;
    int64_t tolerance;
    bool is_tolerance_given;                /* by the user, so it holds to the letter */
    int64_t unmatched_frames, nearest_miss; /* over the sets that lacked a running camera */
    int64_t tolerance_at_miss;
    rp_timeline lines[RP_MAX_CAMERAS];
} rp_time_matcher;

/* Marks the members of the earliest set, and gives its time; RP_NEVER if no camera has a frame. */
int64_t rp_time_propose(rp_time_matcher *matcher);
/* Records that the proposed set is used. */
void rp_time_accept(rp_time_matcher *matcher, int64_t time);
/* Whether a held camera's frame at `next` should serve the set at `time`, in place of the one at `held`,
 * which may be RP_NEVER. */
bool rp_time_supersedes(const rp_time_matcher *matcher, int64_t time, int64_t held, int64_t next);
/* Warns of frames that found no partner, with the remedy. */
void rp_time_warn_unmatched(const rp_time_matcher *matcher, const rp_log *log);

#endif
