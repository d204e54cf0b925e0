/* A run's counts, what became of each camera's frames, and how long the sets took. Every call is
 * safe on any thread. */
#ifndef RP_RING_STATISTICS_H
#define RP_RING_STATISTICS_H

#include "capture/source.h"
#include "ring/latency.h"
#include "ring/set_record.h"

typedef struct rp_statistics rp_statistics;

typedef struct rp_camera_statistics {
    rp_account account;
    int64_t in_incomplete_sets; /* of those written */
    int64_t repeats;
    int64_t timed, skew, largest_skew; /* the latest skew, and the farthest from 0 */
    double skew_sum;
} rp_camera_statistics;

typedef struct rp_recording_counts {
    int64_t sets, dropped;
    int64_t encoded_on_gpu; /* frames */
} rp_recording_counts;

/* `recording` is NULL, or outlives it. NULL if memory ran out. */
rp_statistics *rp_statistics_new(rp_capture *source, const rp_recording_counts *recording);
void rp_statistics_free(rp_statistics *statistics);

/* For a job that takes fewer sets than the source has. */
void rp_statistics_expect(rp_statistics *statistics, int64_t sets);
/* Adds the counts and times that a set's record holds. */
void rp_counts_add(rp_counts *sum, const rp_counts *more);
/* A live set's result is in host memory. */
void rp_statistics_add_latency(rp_statistics *statistics, const rp_frame_ref *refs);
/* A resumed set adds its counts, but not its times. */
void rp_statistics_add_set(rp_statistics *statistics, const rp_set_record *record, bool is_resumed);

/* Both include what the source has counted. */
rp_counts rp_statistics_counts(rp_statistics *statistics);
rp_camera_statistics rp_statistics_camera(rp_statistics *statistics, int camera);
/* Both only once the run has ended. */
rp_recording_counts rp_statistics_recording(const rp_statistics *statistics);
const rp_latency *rp_statistics_latency(const rp_statistics *statistics);

#endif
