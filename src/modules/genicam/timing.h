/* A frame's time on our clock, and the frames that were lost before it. Times are in nanoseconds. */
#ifndef RP_MODULES_GENICAM_TIMING_H
#define RP_MODULES_GENICAM_TIMING_H

#include "capture/live/hardware_clock.h"

/* Starts zeroed. */
typedef struct rp_frame_ids {
    bool has_last;
    uint64_t last;
    int64_t unnumbered; /* the frames since then that came without an id, as their first packet was lost */
} rp_frame_ids;

int64_t rp_count_skipped_ids(rp_frame_ids *ids, uint64_t id);

/* `begun` is when the frame's exposure began, as far as its arrival shows: never too early. `shared` is the
 * rig's clock if the camera says that it keeps PTP time, or else NULL. */
int64_t rp_genicam_time(rp_hardware_clock *own, rp_hardware_clock *shared, int64_t stamp, int64_t begun);

#endif
