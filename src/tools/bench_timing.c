#include "tools/bench_timing.h"

#include "core/system.h"

#include <stdlib.h>
#include <string.h>

static int time_batch(rp_backend *backend, rp_timed_work *work, void *user, int calls, double *seconds,
                      rp_error *error) {
    double start = rp_now();
    for (int i = 0; i < calls; i++)
        RP_TRY(work(user, error));
    RP_TRY(backend->ops->finish(backend, error));
    *seconds = (rp_now() - start) / calls;
    return RP_OK;
}

static int compare_times(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int rp_time_work(rp_backend *backend, rp_timed_work *work, void *user, double *seconds, rp_error *error) {
    enum { BATCHES = 11 };
    const double batch_seconds = 0.02;
    double times[BATCHES];
    RP_TRY(time_batch(backend, work, user, 2, seconds, error));
    RP_TRY(time_batch(backend, work, user, *seconds > batch_seconds ? 1 : 2, seconds, error));
    /* Slow work varies less, and would make the whole benchmark take an hour. */
    const int batches = *seconds > 5 * batch_seconds ? 3 : BATCHES;
    for (int i = 0; i < batches; i++)
        RP_TRY(time_batch(backend, work, user, 1 + (int)(batch_seconds / *seconds), &times[i], error));
    qsort(times, batches, sizeof *times, compare_times);
    *seconds = times[batches / 2];
    return RP_OK;
}

/* Up to two copies, each with a queue of its own. */
typedef struct copies {
    rp_backend *backend;
    rp_pool *pool;
    rp_buffer from[2], to[2];
} copies;

static int queue_copies(void *user, rp_error *error) {
    const copies *job = user;
    for (int i = 0; i < 2 && job->to[i].size; i++) {
        const rp_buffer *from = &job->from[i], *to = &job->to[i];
        RP_TRY(job->backend->ops->copy(job->backend, i ? RP_QUEUE_DOWNLOAD : RP_QUEUE_UPLOAD,
                                       to->host ? to->host : to->device,
                                       from->host ? from->host : from->device, to->size, error));
    }
    return RP_OK;
}

static void copy_share(void *user, int64_t index, int worker) {
    (void)worker;
    const copies *job = user;
    size_t share = job->to[0].size / rp_pool_threads(job->pool);
    memcpy((char *)job->to[0].device + index * share, (char *)job->from[0].device + index * share, share);
}

static int copy_on_all_cores(void *user, rp_error *error) {
    (void)error;
    copies *job = user;
    rp_pool_loop(job->pool, rp_pool_threads(job->pool), copy_share, job);
    return RP_OK;
}

static int add_copy(copies *job, int i, rp_memory from, rp_memory to, size_t size, rp_error *error) {
    RP_TRY(rp_buffer_reserve(job->backend, &job->from[i], from, size, error));
    return rp_buffer_reserve(job->backend, &job->to[i], to, size, error);
}

static int time_copies(copies *job, int status, rp_timed_work *work, double *seconds, rp_error *error) {
    if (status == RP_OK)
        status = rp_time_work(job->backend, work, job, seconds, error);
    for (int i = 0; i < 2; i++) {
        rp_buffer_release(job->backend, &job->from[i]);
        rp_buffer_release(job->backend, &job->to[i]);
    }
    return status;
}

int rp_time_copied_byte(rp_backend *backend, rp_pool *pool, double *seconds, rp_error *error) {
    const size_t size = (size_t)1 << 30; /* far beyond any cache */
    bool on_cpu = strcmp(backend->name, "cpu") == 0;
    copies job = {.backend = backend, .pool = pool};
    int status = add_copy(&job, 0, RP_MEMORY_DEVICE, RP_MEMORY_DEVICE, size, error);
    /* Pages that were never written all show one cached page of zeros. */
    if (status == RP_OK && on_cpu)
        memset(job.from[0].device, 0x5a, size);
    RP_TRY(time_copies(&job, status, on_cpu ? copy_on_all_cores : queue_copies, seconds, error));
    *seconds /= 2.0 * (double)size;
    return RP_OK;
}

int rp_time_bus_limit(rp_backend *backend, size_t up, size_t down, double *seconds, rp_error *error) {
    copies job = {.backend = backend};
    int status = add_copy(&job, 0, RP_MEMORY_HOST, RP_MEMORY_DEVICE, up, error);
    if (status == RP_OK)
        status = add_copy(&job, 1, RP_MEMORY_DEVICE, RP_MEMORY_HOST, down, error);
    return time_copies(&job, status, queue_copies, seconds, error);
}
