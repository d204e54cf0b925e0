#include "ring/rotation.h"

#include "core/system.h"

#include <math.h>
#include <stdlib.h>

int rp_rotation_init(rp_rotation *rotation, rp_ring_step *const *steps, void *user, int count,
                     rp_error *error) {
    *rotation = (rp_rotation){.steps = steps,
                              .user = user,
                              .count = count,
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .changed = PTHREAD_COND_INITIALIZER,
                              .places = calloc(count, sizeof *rotation->places),
                              .rounds = INT64_MAX};
    return rotation->places ? RP_OK : rp_fail_memory(error);
}

void rp_rotation_fail(rp_rotation *rotation, int status, const rp_error *error) {
    pthread_mutex_lock(&rotation->lock);
    if (!rotation->has_failed) {
        rotation->status = status;
        rotation->error = *error;
    }
    rotation->has_failed = rotation->is_stopping = true;
    pthread_mutex_unlock(&rotation->lock);
}

void rp_rotation_hold(rp_rotation *rotation, int entry) {
    pthread_mutex_lock(&rotation->lock);
    rotation->places[entry].holds++;
    pthread_mutex_unlock(&rotation->lock);
}

void rp_rotation_release(rp_rotation *rotation, int entry) {
    struct rp_entry_place *place = &rotation->places[entry];
    pthread_mutex_lock(&rotation->lock);
    if (--place->holds == 0) {
        place->step = (place->step + 1) % RP_STEP_COUNT;
        rotation->completed += place->step == 0;
        pthread_cond_broadcast(&rotation->changed);
    }
    pthread_mutex_unlock(&rotation->lock);
}

static void end_at(rp_rotation *rotation, int64_t rounds) {
    pthread_mutex_lock(&rotation->lock);
    rotation->rounds = rounds;
    pthread_cond_broadcast(&rotation->changed);
    pthread_mutex_unlock(&rotation->lock);
}

/* Waits until the round's entry is at the step, and holds it. False if there is no such round. */
static bool await_entry(rp_rotation *rotation, int64_t round, int step) {
    struct rp_entry_place *place = &rotation->places[round % rotation->count];
    pthread_mutex_lock(&rotation->lock);
    while (round < rotation->rounds && (place->step != step || place->holds))
        pthread_cond_wait(&rotation->changed, &rotation->lock);
    bool exists = round < rotation->rounds;
    if (exists)
        place->holds = 1;
    pthread_mutex_unlock(&rotation->lock);
    return exists;
}

static void *run_step(void *argument) {
    const struct rp_step_thread *self = argument;
    rp_rotation *rotation = self->rotation;
    for (int64_t round = 0; await_entry(rotation, round, self->step); round++) {
        int entry = (int)(round % rotation->count);
        rp_error error;
        int status = rotation->steps[self->step](rotation->user, entry, &error);
        if (status < 0)
            rp_rotation_fail(rotation, status, &error);
        if (self->step == 0 && status != RP_OK)
            end_at(rotation, round);
        else
            rp_rotation_release(rotation, entry);
    }
    return NULL;
}

/* The first step starts last, so that no round begins while a step lacks its thread. */
static void start(rp_rotation *rotation) {
    rotation->has_started = true;
    rotation->started_at = rp_now();
    for (; rotation->thread_count < RP_STEP_COUNT; rotation->thread_count++) {
        struct rp_step_thread *next = &rotation->threads[rotation->thread_count];
        *next =
            (struct rp_step_thread){.rotation = rotation, .step = RP_STEP_COUNT - 1 - rotation->thread_count};
        rp_error error;
        int status = rp_start_thread(&next->thread, run_step, next, &error);
        if (status != RP_OK) {
            rp_rotation_fail(rotation, status, &error);
            end_at(rotation, 0);
            return;
        }
    }
}

static void join(rp_rotation *rotation) {
    while (rotation->thread_count)
        pthread_join(rotation->threads[--rotation->thread_count].thread, NULL);
}

int rp_rotation_wait(rp_rotation *rotation, double seconds, rp_error *error) {
    if (!rotation->has_started)
        start(rotation);
    int64_t deadline = rp_now_ns() + llround(1e9 * seconds);
    pthread_mutex_lock(&rotation->lock);
    while (rotation->completed < rotation->rounds &&
           rp_wait_until(&rotation->changed, &rotation->lock, deadline))
        continue;
    bool has_ended = rotation->completed == rotation->rounds;
    rotation->seconds = rp_now() - rotation->started_at;
    pthread_mutex_unlock(&rotation->lock);
    if (!has_ended)
        return RP_AGAIN;
    join(rotation);
    if (!rotation->has_failed)
        return RP_END;
    *error = rotation->error;
    return rotation->status;
}

void rp_rotation_close(rp_rotation *rotation) {
    rotation->is_stopping = true;
    join(rotation);
    free(rotation->places);
}
