/* A fixed number of entries circle through four steps. Each step has a thread, which takes the entries in
 * order. It knows nothing of frames. */
#ifndef RP_RING_ROTATION_H
#define RP_RING_ROTATION_H

#include "core/error.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { RP_STEP_COUNT = 4 };

/* An error fails the rotation. From the first step, anything but RP_OK also means that no more rounds begin.
 */
typedef int rp_ring_step(void *user, int entry, rp_error *error);

typedef struct rp_rotation {
    rp_ring_step *const *steps;
    void *user;
    int count;
    struct rp_step_thread {
        struct rp_rotation *rotation;
        int step;
        pthread_t thread;
    } threads[RP_STEP_COUNT];
    int thread_count;
    bool has_started;
    atomic_bool is_stopping, has_failed; /* the steps heed them; entries go round regardless */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct rp_entry_place {
        int step, holds;
    } * places;
    int64_t rounds, completed; /* the first is INT64_MAX until it is known */
    double started_at, seconds;
    int status; /* of the first failure */
    rp_error error;
} rp_rotation;

/* Close it also after a failure. */
int rp_rotation_init(rp_rotation *rotation, rp_ring_step *const *steps, void *user, int count,
                     rp_error *error);
/* Stops it, and waits for the entries under way. A zeroed one is allowed. */
void rp_rotation_close(rp_rotation *rotation);

/* The first call starts the threads. RP_AGAIN after `seconds`; then RP_END, or the first failure. */
int rp_rotation_wait(rp_rotation *rotation, double seconds, rp_error *error);
void rp_rotation_fail(rp_rotation *rotation, int status, const rp_error *error);

/* A step holds its entry for each task that it starts. The entry moves on once all have released it. */
void rp_rotation_hold(rp_rotation *rotation, int entry);
void rp_rotation_release(rp_rotation *rotation, int entry);

#endif
