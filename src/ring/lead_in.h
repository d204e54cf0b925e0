/* Stages over time remember earlier sets. A job that jumps to a set first runs those through, writing
 * nothing.
 */
#ifndef RP_RING_LEAD_IN_H
#define RP_RING_LEAD_IN_H

#include "capture/source.h"
#include "plan/plan.h"

/* How many of a camera's earlier frames can bear on a result. */
typedef struct rp_reach {
    int64_t total;                   /* RP_ENDLESS if all; */
    const char *endless_stage;       /* then the first stage that makes it so, and no stage is listed */
    int64_t by_stage[RP_MAX_STAGES]; /* of those that remember */
    int stage_count;
} rp_reach;

/* Reads the files of users' kernels. */
void rp_find_reach(const rp_script *script, rp_reach *reach);

typedef struct rp_lead_in rp_lead_in;

/* `reach` must outlive it. Leaves the source at its first set. Close it also after a failure. */
int rp_lead_in_open(const rp_reach *reach, const rp_plan *plan, rp_capture *source, rp_pool *pool,
                    rp_lead_in **lead_in, rp_error *error);
void rp_lead_in_close(rp_lead_in *lead_in); /* NULL is allowed */

/* From which set to feed, for `set` and all later ones to come out right. The stages are as they should be at
 * `position`, and the answer is not before that. Reads frames, since a damaged one does not count. */
int64_t rp_lead_in_start(rp_lead_in *lead_in, int64_t position, int64_t set);

#endif
