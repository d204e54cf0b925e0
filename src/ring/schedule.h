/* For a ring that does not simply take every set of its files: says which sets to take, and gets a record of
 * each. It only goes forward, so the stages' history never has to be undone. */
#ifndef RP_RING_SCHEDULE_H
#define RP_RING_SCHEDULE_H

#include "core/shard.h"
#include "ring/set_record.h"
#include "ring/warm_up.h"

typedef struct rp_schedule {
    /* On the thread that feeds the ring. RP_AGAIN if no range came for a moment; RP_END if there are no more.
     */
    int (*take_range)(void *user, rp_range *range);
    /* On one thread, in the order of the sets. May be NULL. */
    int (*keep_record)(void *user, const rp_set_record *record, rp_error *error);
    void *user;
    rp_warm_up *warm_up; /* NULL if the ranges leave no gaps */
    bool defers;         /* outputs that need the sets in order are written at the end, from the records */

    int64_t position; /* the source's next set */
    int64_t fed_from; /* where the range's warm-up begins */
    rp_range range;
} rp_schedule;

/* As the source's `next`, but it may give RP_AGAIN. `has_first` is for rp_warm_up_wants. */
int rp_schedule_next(rp_schedule *schedule, rp_capture *source, const atomic_bool *has_first,
                     rp_frame_ref *refs, int64_t *set, bool *is_warm_up, rp_error *error);

#endif
