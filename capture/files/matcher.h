/* Decides which frames form a set. A way of matching does no more than give each frame the number of its
 * set, rising within a camera (a held one may have several in a set, of which the last serves); walking the
 * sets is the same for all. */
#ifndef RP_CAPTURE_FILES_MATCHER_H
#define RP_CAPTURE_FILES_MATCHER_H

#include "capture/files/rig.h"

/* Starts zeroed. */
typedef struct rp_matching {
    int64_t set_count;
    int64_t *sets[RP_MAX_CAMERAS]; /* per camera and frame; NULL where the frame's position is its set */
    /* In nanoseconds; NULL unless matched by time. */
    int64_t *times[RP_MAX_CAMERAS], *set_times;
} rp_matching;

/* Matches a keyed rig as its options ask, and warns of cameras that never meet another. */
int rp_match_frames(const rp_rig *rig, rp_matching *matching, rp_error *error);
void rp_matching_free(rp_matching *matching);

static inline int64_t rp_set_of(const rp_matching *matching, int camera, int64_t frame) {
    return matching->sets[camera] ? matching->sets[camera][frame] : frame;
}

#endif
