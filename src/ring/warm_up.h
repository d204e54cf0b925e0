/* Stages over time remember earlier sets. A job that jumps to a set first computes those, and writes
 * nothing of them. */
#ifndef RP_RING_WARM_UP_H
#define RP_RING_WARM_UP_H

#include "capture/source.h"
#include "plan/plan.h"

/* How many of a camera's earlier frames can bear on a result. */
typedef struct rp_history {
    int64_t total;             /* RP_ENDLESS if all of them can */
    const char *endless_stage; /* the first stage that makes it endless, or NULL; with it none is listed */
    int64_t by_stage[RP_MAX_STAGES]; /* of those that remember */
    int stage_count;
    bool needs_first; /* each camera's first frame does too */
} rp_history;

/* Reads the files of users' kernels. */
void rp_find_history(const rp_script *script, rp_history *history);

typedef struct rp_warm_up rp_warm_up;

/* `history` must outlive it. Leaves the source at its first set. Close it also after a failure. */
int rp_warm_up_open(const rp_history *history, const rp_plan *plan, rp_capture *source, rp_pool *pool,
                    rp_warm_up **warm_up, rp_error *error);
void rp_warm_up_close(rp_warm_up *warm_up); /* NULL is allowed */

/* The set at which to start computing, so that `set` and all later ones come out right. The stages have their
 * true history at `position`, so the answer is never before that. Reads frames, as a damaged one gives no
 * history. */
int64_t rp_warm_up_start(rp_warm_up *warm_up, int64_t position, int64_t set);

/* Whether a set before that start must be computed too, as it may hold a camera's first frame. `has_first`
 * says which cameras have had one. A frame may fail anywhere, so only the ring knows, and a few sets late. */
bool rp_warm_up_wants(const rp_warm_up *warm_up, const rp_frame_ref *refs, const atomic_bool *has_first);

#endif
