/* Timestamps from a clock of the capture hardware's: the monotonic time that they stand for, and the lost
 * frames that their gaps show. All times are in nanoseconds. */
#ifndef RP_CAPTURE_LIVE_HARDWARE_CLOCK_H
#define RP_CAPTURE_LIVE_HARDWARE_CLOCK_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* One for all cameras that share a clock, so that equal stamps give equal times. Starts zeroed, but for the
 * first two. */
typedef struct rp_hardware_clock {
    pthread_mutex_t lock;
    bool is_private; /* to one camera, so it may jump to the offset of a prompter frame */
    bool is_set;
    int64_t used_at;
    int64_t second;                 /* of the newest stamp */
    int64_t offset, earlier_offset; /* for stamps in that second, and before it */
    int64_t least_age;              /* of that second's frames when they were taken */
} rp_hardware_clock;

/* The monotonic time of a frame that is taken `now`. Safe on any thread. */
int64_t rp_hardware_time(rp_hardware_clock *clock, int64_t stamp, int64_t now);

/* Whether the stamp can be from this clock, which it is not if it is a second off. Such a stamp sets a clock
 * anew that is private or out of use, as the camera's may have been set. */
bool rp_clock_admits(rp_hardware_clock *clock, int64_t stamp, int64_t now);

/* One camera's. Starts zeroed, but for `stated`. */
typedef struct rp_frame_gaps {
    int64_t stated;   /* the interval that the driver states; or 0 */
    int64_t measured; /* the shortest that the stamps bear out; or 0 */
    int64_t last_stamp, last_step;
    int64_t unstamped; /* the frames since the last stamp that came without one, as damaged ones may */
} rp_frame_gaps;

/* How many frames were lost before this one, whose stamp is later than the last. */
int64_t rp_count_lost_frames(rp_frame_gaps *gaps, int64_t stamp);

#endif
