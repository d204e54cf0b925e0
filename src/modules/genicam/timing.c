#include "modules/genicam/timing.h"

/* GigE Vision's 16-bit ids go from 65535 to 1. Those of 64 bits never wrap, and any may start again. */
int64_t rp_count_skipped_ids(rp_frame_ids *ids, uint64_t id) {
    bool wraps = ids->last <= UINT16_MAX && id + INT16_MAX < ids->last;
    uint64_t step = id - ids->last + (wraps ? UINT16_MAX : 0);
    int64_t skipped = ids->has_last && step <= INT32_MAX ? (int64_t)step - 1 - ids->unnumbered : 0;
    *ids = (rp_frame_ids){true, .last = id};
    return skipped > 0 ? skipped : 0;
}

int64_t rp_genicam_time(rp_hardware_clock *own, rp_hardware_clock *shared, int64_t stamp, int64_t begun) {
    /* Its own clock is followed in any case, as PTP may be lost. */
    int64_t time = rp_clock_admits(own, stamp, begun) ? rp_hardware_time(own, stamp, begun) : begun;
    return shared && rp_clock_admits(shared, stamp, begun) ? rp_hardware_time(shared, stamp, begun) : time;
}
