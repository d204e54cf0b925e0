/* The sets that callers hold come from a pool, and return to it. It makes more when all are out, so holding
 * sets never stalls anything. */
#ifndef RP_API_SETS_SET_POOL_H
#define RP_API_SETS_SET_POOL_H

#include "api/context.h"
#include "exec/slot.h"

typedef struct rp_set_pool rp_set_pool;

struct rp_set {
    rp_set_pool *pool;
    rp_set *next;
    rp_slot slot; /* the last port has the images; RP_COMPLETE follows all work on it */
    /* The rig's cameras, each as its name and its frame's key, and after them the merged camera. */
    rp_text labels;
    size_t *label_offsets;
    int rig_count;
    rp_text *joined; /* by port: the lists of the whole set, each made when it is first asked for */
    bool was_shown;  /* the caller has its addresses, and may have queued work on them */
};

/* It shares the back end and the context until it is closed and its last set is released. `plan` is NULL for
 * sets that are no engine's results. */
int rp_set_pool_open(rp_context *context, rp_backend *backend, const rp_plan *plan, rp_set_pool **pool,
                     rp_error *error);
void rp_set_pool_close(rp_set_pool *pool); /* NULL is allowed */

struct rp_set_pool {
    rp_context *context;
    rp_backend *backend;
    /* By port. They are copies, as the plan may be replaced. */
    rp_list_form *forms;
    bool *merged;
    rp_batch batch;     /* of the port before the last; it has no cameras if there is none */
    atomic_int sharers; /* the sets that are out */

    pthread_mutex_t lock;
    rp_set *oldest, *newest; /* those that were released */
    int spares;
    bool closed;
};

/* A set on which the device has finished. A new one's slot is zeroed. */
int rp_set_pool_take(rp_set_pool *pool, rp_set **set, rp_error *error);
/* For a set that could not be filled. NULL is allowed. */
void rp_set_discard(rp_set *set);

#endif
