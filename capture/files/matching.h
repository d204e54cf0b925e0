/* Which set each frame belongs to. The numbers rise within a camera. A held camera may have several frames in
 * a set, of which the last is used. */
#ifndef RP_CAPTURE_FILES_MATCHING_H
#define RP_CAPTURE_FILES_MATCHING_H

#include "capture/files/rig.h"

/* Starts zeroed. */
typedef struct rp_matching {
    int64_t set_count;
    int64_t *sets[RP_MAX_CAMERAS]; /* per camera and frame; NULL where the frame's position is its set */
    /* In nanoseconds; NULL unless matched by time. */
    int64_t *times[RP_MAX_CAMERAS], *set_times;
} rp_matching;

static inline int64_t rp_set_of(const rp_matching *matching, int camera, int64_t frame) {
    return matching->sets[camera] ? matching->sets[camera][frame] : frame;
}

#endif
