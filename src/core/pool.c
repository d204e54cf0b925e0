#include "core/pool.h"

#include "core/system.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef struct loop {
    rp_loop_body *body;
    void *user;
    int64_t count;
    atomic_int_fast64_t next;
    int joined, working;
} loop;

typedef struct share {
    rp_share_body *body;
    void *user;
    int64_t count, started, ended;
    struct share *next;
} share;

struct rp_pool {
    pthread_mutex_t lock;
    pthread_cond_t work_arrived, loop_left, share_ended;
    rp_task *first, *last;
    loop *loop;
    share *shares; /* those with indices left to start, the oldest first */
    bool closing;
    int thread_count, seats_taken;
    pthread_t threads[];
};

static void run_loop(loop *shared, int worker) {
    for (int64_t index; (index = atomic_fetch_add(&shared->next, 1)) < shared->count;)
        shared->body(shared->user, index, worker);
}

static bool loop_wants_help(const rp_pool *pool) {
    return pool->loop && pool->loop->joined < pool->thread_count &&
           atomic_load(&pool->loop->next) < pool->loop->count;
}

static void help_loop(rp_pool *pool) {
    loop *shared = pool->loop;
    int worker = shared->joined++;
    shared->working++;
    pthread_mutex_unlock(&pool->lock);
    run_loop(shared, worker);
    pthread_mutex_lock(&pool->lock);
    if (--shared->working == 0)
        pthread_cond_signal(&pool->loop_left);
}

static void run_first_task(rp_pool *pool) {
    rp_task *task = pool->first;
    pool->first = task->next;
    pthread_mutex_unlock(&pool->lock);
    task->run(task);
    pthread_mutex_lock(&pool->lock);
}

/* The link that points at `wanted`, or with NULL the one at the list's end. */
static share **find_share(rp_pool *pool, const share *wanted) {
    share **link = &pool->shares;
    while (*link != wanted)
        link = &(*link)->next;
    return link;
}

/* Only one index, so that a worker soon looks for more pressing work. */
static void run_share(rp_pool *pool, share *shared, int seat) {
    int64_t index = shared->started++;
    if (shared->started == shared->count)
        *find_share(pool, shared) = shared->next;
    pthread_mutex_unlock(&pool->lock);
    shared->body(shared->user, index, seat);
    pthread_mutex_lock(&pool->lock);
    if (++shared->ended == shared->count)
        pthread_cond_broadcast(&pool->share_ended);
}

static void *work(void *argument) {
    rp_pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    int seat = ++pool->seats_taken;
    while (pool->first || !pool->closing) {
        if (loop_wants_help(pool))
            help_loop(pool);
        else if (pool->first)
            run_first_task(pool);
        else if (pool->shares)
            run_share(pool, pool->shares, seat);
        else
            pthread_cond_wait(&pool->work_arrived, &pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

int rp_pool_open(int threads, rp_pool **pool, rp_error *error) {
    int wanted = threads > 0 ? threads : rp_usable_cores();
    rp_pool *opened = calloc(1, sizeof *opened + wanted * sizeof(pthread_t));
    if (!opened)
        return rp_fail_memory(error);
    pthread_mutex_init(&opened->lock, NULL);
    pthread_cond_init(&opened->work_arrived, NULL);
    pthread_cond_init(&opened->loop_left, NULL);
    pthread_cond_init(&opened->share_ended, NULL);
    for (; opened->thread_count < wanted; opened->thread_count++) {
        int status = rp_start_thread(&opened->threads[opened->thread_count], work, opened, error);
        if (status != RP_OK) {
            rp_pool_close(opened);
            return status;
        }
    }
    *pool = opened;
    return RP_OK;
}

void rp_pool_close(rp_pool *pool) {
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->work_arrived);
    pthread_mutex_unlock(&pool->lock);
    for (int i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i], NULL);
    pthread_cond_destroy(&pool->share_ended);
    pthread_cond_destroy(&pool->loop_left);
    pthread_cond_destroy(&pool->work_arrived);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

int rp_pool_threads(const rp_pool *pool) {
    return pool->thread_count;
}

void rp_pool_submit(rp_pool *pool, rp_task *task) {
    task->next = NULL;
    pthread_mutex_lock(&pool->lock);
    *(pool->first ? &pool->last->next : &pool->first) = task;
    pool->last = task;
    pthread_cond_signal(&pool->work_arrived);
    pthread_mutex_unlock(&pool->lock);
}

void rp_pool_loop(rp_pool *pool, int64_t count, rp_loop_body *body, void *user) {
    loop shared = {.body = body, .user = user, .count = count, .joined = 1};
    pthread_mutex_lock(&pool->lock);
    pool->loop = &shared;
    if (count > 1)
        pthread_cond_broadcast(&pool->work_arrived);
    pthread_mutex_unlock(&pool->lock);

    run_loop(&shared, 0);

    pthread_mutex_lock(&pool->lock);
    pool->loop = NULL;
    while (shared.working)
        pthread_cond_wait(&pool->loop_left, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

void rp_pool_share(rp_pool *pool, int64_t count, rp_share_body *body, void *user) {
    if (!pool || count < 2) {
        for (int64_t index = 0; index < count; index++)
            body(user, index, 0);
        return;
    }
    share shared = {.body = body, .user = user, .count = count};
    pthread_mutex_lock(&pool->lock);
    *find_share(pool, NULL) = &shared;
    for (int64_t helpers = 0; helpers < count - 1 && helpers < pool->thread_count; helpers++)
        pthread_cond_signal(&pool->work_arrived);
    while (shared.started < count)
        run_share(pool, &shared, 0);
    while (shared.ended < count)
        pthread_cond_wait(&pool->share_ended, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}
