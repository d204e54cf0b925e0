/* Steers a ring that does not simply take every set of its files: it says which to take, and gets a receipt
 * for each. A course only ever goes forward, so the stages' history never has to be undone. */
#ifndef RP_RING_COURSE_H
#define RP_RING_COURSE_H

#include "ring/lead_in.h"
#include "ring/receipt.h"

/* Consecutive sets, up to but without `end`. */
typedef struct rp_run {
    int64_t first, end;
} rp_run;

typedef struct rp_course {
    /* On the feeder's thread. RP_AGAIN if none came for a moment; RP_END if there are no more. */
    int (*take_run)(void *user, rp_run *run);
    /* On one thread, in the order of the sets. May be NULL. */
    int (*hand_in)(void *user, const rp_receipt *receipt, rp_error *error);
    void *user;
    rp_lead_in *lead_in; /* NULL if the runs leave no gaps */
    bool defers_rows;    /* they go only into the receipts, not into the lists' files */
    bool tidies;         /* a killed run may have left fragments of the files */
    bool is_trial;       /* it writes only files that exist, which is to compare them */

    int64_t position; /* the source's next set */
    int64_t fed_from;
    rp_run run;
} rp_course;

/* As the source's `next`, but it may give RP_AGAIN. */
int rp_course_next(rp_course *course, rp_capture *source, rp_frame_ref *refs, int64_t *set, bool *is_lead_in,
                   rp_error *error);

#endif
