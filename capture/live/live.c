#include "capture/live/state.h"

#include "core/system.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* How long `next` waits before it lets its caller look up. */
#define MOMENT (100 * RP_MILLISECOND)

int rp_live_open(rp_live_source *source, const rp_capture_request *request, rp_give_back *give_back,
                 rp_error *error) {
    const rp_options *options = request->options;
    if (options->match != RP_MATCH_AUTO && options->match != RP_MATCH_TIME)
        return rp_fail(error, RP_ERROR_INVALID, "live cameras are matched by time; leave out --match");
    int count = source->base.camera_count;
    rp_live *live = calloc(1, sizeof *live + count * sizeof *live->cameras);
    if (!live)
        return rp_fail_memory(error);
    live->source = &source->base;
    live->give_back = give_back;
    live->options = options;
    live->log = request->log ? *request->log : (rp_log){0};
    pthread_mutex_init(&live->lock, NULL);
    pthread_cond_init(&live->changed, NULL);
    live->matcher.count = count;
    live->trial_sets = 2 * count;
    source->base.set_count = options->frames ? options->frames : -1;
    for (int i = 0; i < count; i++) {
        live->cameras[i].held = RP_NO_BUFFER;
        source->base.cameras[i].frame_count = -1;
    }
    source->live = live;
    return RP_OK;
}

void rp_live_close(rp_live_source *source) {
    if (!source->live)
        return;
    pthread_cond_destroy(&source->live->changed);
    pthread_mutex_destroy(&source->live->lock);
    free(source->live);
}

static rp_live *lock(rp_capture *source) {
    rp_live *live = ((rp_live_source *)source)->live;
    pthread_mutex_lock(&live->lock);
    return live;
}

static void unlock(rp_live *live, bool wake) {
    pthread_mutex_unlock(&live->lock);
    if (wake)
        pthread_cond_broadcast(&live->changed);
}

void rp_live_begin(rp_live *live, int camera, rp_stream_facts facts) {
    lock(live->source);
    live->cameras[camera].buffers = facts.buffers;
    live->cameras[camera].interval = facts.interval;
    live->cameras[camera].account.zero_copy = facts.zero_copy;
    unlock(live, false);
}

/* Cameras change their rate by themselves, as with automatic exposure. One long pause moves the estimate
 * little. */
static void follow_rate(rp_live_camera *camera, int64_t time, int64_t missed) {
    if (camera->running) {
        int64_t step = (time - camera->last_time) / (missed + 1), known = camera->interval;
        camera->interval = known ? known + ((step < 3 * known ? step : 3 * known) - known) / 8 : step;
    }
    camera->last_time = time;
    camera->running = camera->heard_from = true;
    camera->account.health = RP_CAMERA_WELL;
}

static void take_in(rp_live *live, int index, rp_delivery delivery) {
    rp_live_camera *camera = &live->cameras[index];
    camera->account.frames += 1 + delivery.missed;
    camera->account.dropped_by_driver += delivery.missed;
    camera->account.corrupt += delivery.corrupt;
    follow_rate(camera, delivery.time > camera->last_time ? delivery.time : camera->last_time + 1,
                delivery.missed);
    if (delivery.corrupt)
        return;
    camera->frames[delivery.buffer] =
        (rp_live_frame){.time = camera->last_time, .arrival = rp_now_ns(), .users = 1};
    camera->queue[camera->queued++] = delivery.buffer;
    camera->buffers_in_use++;
    rp_live_form_sets(live);
    /* The driver needs one buffer to fill, and one to go on with. */
    while (camera->buffers_in_use > camera->buffers - 2 && live->waiting > 1 && !live->finished)
        rp_live_drop_oldest(live);
}

void rp_live_deliver(rp_live *live, int camera, rp_delivery delivery) {
    lock(live->source);
    if (live->finished || delivery.corrupt)
        live->give_back(live->source, camera, delivery.buffer);
    if (!live->finished)
        take_in(live, camera, delivery);
    unlock(live, true);
}

void rp_live_lose(rp_live *live, int camera, rp_health health) {
    lock(live->source);
    rp_live_camera *lost = &live->cameras[camera];
    lost->account.faults += lost->account.health == RP_CAMERA_WELL;
    lost->account.health = health;
    lost->heard_from = true;
    lost->running = false;
    rp_live_unhold(live, camera);
    unlock(live, true);
}

int64_t rp_live_interval(rp_live *live, int camera) {
    lock(live->source);
    int64_t interval = live->cameras[camera].interval;
    unlock(live, false);
    return interval;
}

/* A set that has been taken can no longer be dropped, so few may wait for a thread to load them. */
static bool can_hand_out(const rp_live *live) {
    for (const rp_live_camera *camera = live->cameras; camera < live->cameras + live->matcher.count; camera++)
        if (camera->loading > camera->buffers / 4)
            return false;
    return live->waiting > 0;
}

void rp_live_name_frame(int64_t set, rp_frame_ref *ref) {
    snprintf(ref->key, sizeof ref->key, "%08" PRId64, set);
    memcpy(ref->name, ref->key, sizeof ref->name);
}

static void hand_out(rp_live *live, rp_frame_ref *refs) {
    const rp_waiting_set *set = &live->sets[live->oldest];
    for (int i = 0; i < live->matcher.count; i++) {
        rp_live_camera *camera = &live->cameras[i];
        rp_frame_ref *ref = &refs[i];
        *ref = (rp_frame_ref){.index = camera->members[live->oldest]};
        if (ref->index == RP_NO_BUFFER)
            continue;
        rp_live_frame *frame = &camera->frames[ref->index];
        ref->present = ref->timed = true;
        ref->repeat = frame->handed_out;
        ref->time = frame->time;
        ref->skew = frame->time - set->time;
        ref->arrival = frame->arrival;
        rp_live_name_frame(set->number, ref);
        frame->handed_out = true;
        camera->loading++;
    }
    live->oldest = (live->oldest + 1) % RP_MAX_BUFFERS;
    live->waiting--;
}

int rp_live_next(rp_capture *source, rp_frame_ref *refs, rp_error *error) {
    (void)error;
    int64_t until = rp_now_ns() + MOMENT;
    rp_live *live = lock(source);
    int status = RP_AGAIN;
    while (status == RP_AGAIN && rp_now_ns() < until) {
        int64_t deadline = rp_live_form_sets(live);
        if (can_hand_out(live)) {
            hand_out(live, refs);
            status = RP_OK;
        } else if (live->finished && !live->waiting) {
            status = RP_END;
        } else {
            rp_wait_until(&live->changed, &live->lock, deadline < until ? deadline : until);
        }
    }
    unlock(live, false);
    return status;
}

void rp_live_release(rp_capture *source, int camera, const rp_frame_ref *ref) {
    rp_live *live = lock(source);
    live->cameras[camera].loading--;
    rp_live_let_go(live, camera, (int)ref->index);
    unlock(live, live->waiting > 0);
}

rp_account rp_live_account(rp_capture *source, int camera) {
    rp_live *live = lock(source);
    rp_account account = live->cameras[camera].account;
    unlock(live, false);
    return account;
}

int64_t rp_live_dropped_sets(rp_capture *source) {
    rp_live *live = lock(source);
    int64_t sets = live->dropped_sets;
    unlock(live, false);
    return sets;
}

void rp_live_finish(rp_capture *source) {
    rp_live *live = lock(source);
    rp_live_end(live);
    unlock(live, true);
}

void rp_live_abandon(rp_capture *source) {
    if (!((rp_live_source *)source)->live)
        return;
    rp_live *live = lock(source);
    rp_live_end(live);
    live->log = (rp_log){0}; /* these sets are lost to a failure, which speaks for itself */
    while (live->waiting)
        rp_live_drop_oldest(live);
    unlock(live, true);
}
