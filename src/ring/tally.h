/* A run's books: its counts, what became of each camera's frames, and how long the sets took. Every call is
 * safe on any thread. */
#ifndef RP_RING_TALLY_H
#define RP_RING_TALLY_H

#include "capture/source.h"
#include "ring/latency.h"
#include "ring/receipt.h"

typedef struct rp_tally rp_tally;

typedef struct rp_camera_tally {
    rp_account account;
    int64_t in_incomplete_sets; /* of those written */
    int64_t repeats;
    int64_t timed, skew, largest_skew; /* the latest skew, and the farthest from 0 */
    double skew_sum;
} rp_camera_tally;

rp_tally *rp_tally_new(rp_capture *source); /* NULL if memory ran out */
void rp_tally_free(rp_tally *tally);

/* Fewer than the source has. */
void rp_tally_expect(rp_tally *tally, int64_t sets);
/* Adds what belongs to single sets. */
void rp_counts_add(rp_counts *sum, const rp_counts *more);
/* A live set's result is in host memory. */
void rp_tally_result(rp_tally *tally, const rp_frame_ref *refs);
/* A set leaves. The time of one that an earlier run did is not this run's. */
void rp_tally_receipt(rp_tally *tally, const rp_receipt *receipt, bool is_resumed);

/* Both include what the source has counted. */
rp_counts rp_tally_counts(rp_tally *tally);
rp_camera_tally rp_tally_camera(rp_tally *tally, int camera);
/* Only once the run has ended. */
const rp_latency *rp_tally_latency(const rp_tally *tally);

#endif
