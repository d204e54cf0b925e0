/* The worker threads that read, write and compute. */
#ifndef RP_CORE_POOL_H
#define RP_CORE_POOL_H

#include "core/error.h"

#include <stdint.h>

typedef struct rp_pool rp_pool;

/* The caller owns it, and keeps it alive until `run` is called. */
typedef struct rp_task {
    void (*run)(struct rp_task *task);
    struct rp_task *next;
} rp_task;

/* With 0 threads, takes as many as the process may use cores. */
int rp_pool_open(int threads, rp_pool **pool, rp_error *error);
/* Finishes the queued tasks first. NULL is allowed. */
void rp_pool_close(rp_pool *pool);
int rp_pool_threads(const rp_pool *pool);

/* Tasks start in the order of their submission. */
void rp_pool_submit(rp_pool *pool, rp_task *task);

/* `worker` is below rp_pool_threads, and no two calls at one time share it. */
typedef void rp_loop_body(void *user, int64_t index, int worker);
/* Runs `body` for each index below `count`, on the calling thread and on idle workers, ahead of queued
 * tasks. One loop at a time, and not from a task. */
void rp_pool_loop(rp_pool *pool, int64_t count, rp_loop_body *body, void *user);

/* `seat` is at most rp_pool_threads, and no two calls at one time share it. */
typedef void rp_share_body(void *user, int64_t index, int seat);
/* Runs `body` for each index below `count`, on the calling thread and on workers that have nothing else to
 * do. Any number may run at once, also from tasks. Calls start in order, so one may wait for a lower index.
 * With a NULL pool the caller runs them all, in seat 0. */
void rp_pool_share(rp_pool *pool, int64_t count, rp_share_body *body, void *user);

#endif
