#include "capture/live/hardware_clock.h"

#include "core/system.h"

#include <stdlib.h>

/* The clocks drift apart, so the offset follows the promptest frames, by up to SLEW each second. A frame from
 * farther in the future than LEAP shows that the monotonic clock has paused, as in a suspend. */
#define SLEW RP_MILLISECOND
#define LEAP (5 * RP_SECOND)

int64_t rp_hardware_time(rp_hardware_clock *clock, int64_t stamp, int64_t now) {
    int64_t second = stamp / RP_SECOND, age = now - stamp;
    pthread_mutex_lock(&clock->lock);
    if (!clock->is_set || age < clock->offset - LEAP) {
        clock->is_set = true;
        clock->second = second;
        clock->offset = clock->earlier_offset = clock->least_age = age;
    } else if (second > clock->second) {
        int64_t drift = clock->least_age - clock->offset;
        int64_t slew = clock->is_private ? (second - clock->second) * SLEW : SLEW;
        clock->second = second;
        clock->earlier_offset = clock->offset;
        clock->offset += drift > slew ? slew : drift < -slew ? -slew : drift;
        clock->least_age = age;
    } else if (age < clock->least_age) {
        clock->least_age = age;
    }
    if (clock->is_private && age < clock->offset)
        clock->offset = age;
    clock->used_at = now;
    int64_t time = stamp + (second < clock->second ? clock->earlier_offset : clock->offset);
    pthread_mutex_unlock(&clock->lock);
    return time;
}

bool rp_clock_admits(rp_hardware_clock *clock, int64_t stamp, int64_t now) {
    pthread_mutex_lock(&clock->lock);
    bool fits = clock->is_set && llabs(now - stamp - clock->offset) < RP_SECOND;
    if (!fits && (clock->is_private || now - clock->used_at > LEAP))
        clock->is_set = false;
    bool admits = fits || !clock->is_set;
    pthread_mutex_unlock(&clock->lock);
    return admits;
}

/* A triggered camera need not run at the stated rate. Another takes two steps to show, so that one stray
 * stamp does not set it. */
static void measure_interval(rp_frame_gaps *gaps, int64_t step) {
    bool is_as_stated = gaps->stated ? llabs(step - gaps->stated) < gaps->stated / 32 : !gaps->last_step;
    int64_t shown = is_as_stated || (gaps->last_step && step > gaps->last_step) ? step : gaps->last_step;
    if (!gaps->measured || shown < gaps->measured)
        gaps->measured = shown;
    gaps->last_step = step;
}

int64_t rp_count_lost_frames(rp_frame_gaps *gaps, int64_t stamp) {
    int64_t lost = 0;
    if (gaps->last_stamp) {
        int64_t step = stamp - gaps->last_stamp;
        measure_interval(gaps, step);
        int64_t interval = gaps->measured ? gaps->measured : gaps->stated;
        lost = (step + interval / 2) / interval - 1 - gaps->unstamped;
    }
    gaps->last_stamp = stamp;
    gaps->unstamped = 0;
    return lost > 0 ? lost : 0;
}
