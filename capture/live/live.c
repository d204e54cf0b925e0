#include "capture/live/live.h"

#include <pthread.h>
#include <stdlib.h>

struct rp_live {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    rp_set_queue *queue;
};

int rp_live_open(rp_live_source *source, const rp_capture_request *request, rp_give_back *give_back,
                 rp_error *error) {
    const rp_options *options = request->options;
    if (options->match != RP_MATCH_AUTO && options->match != RP_MATCH_TIME)
        return rp_fail(error, RP_ERROR_INVALID, "live cameras are matched by time; leave out --match");
    rp_live *live = calloc(1, sizeof *live);
    if (!live || !(live->queue = rp_set_queue_new(&source->base, request, give_back))) {
        free(live);
        return rp_fail_memory(error);
    }
    pthread_mutex_init(&live->lock, NULL);
    pthread_cond_init(&live->changed, NULL);
    source->base.set_count = options->frames ? options->frames : -1;
    for (int i = 0; i < source->base.camera_count; i++)
        source->base.cameras[i].frame_count = -1;
    source->live = live;
    return RP_OK;
}

void rp_live_close(rp_live_source *source) {
    if (!source->live)
        return;
    pthread_cond_destroy(&source->live->changed);
    pthread_mutex_destroy(&source->live->lock);
    free(source->live->queue);
    free(source->live);
}

static rp_live *live_of(rp_capture *source) {
    return ((rp_live_source *)(source->inner ? source->inner : source))->live;
}

static rp_set_queue *lock(rp_live *live) {
    pthread_mutex_lock(&live->lock);
    return live->queue;
}

static void unlock(rp_live *live, bool wake) {
    pthread_mutex_unlock(&live->lock);
    if (wake)
        pthread_cond_broadcast(&live->changed);
}

void rp_live_begin(rp_live *live, int camera, rp_stream_facts facts) {
    rp_set_queue_begin(lock(live), camera, facts);
    unlock(live, false);
}

void rp_live_deliver(rp_live *live, int camera, rp_delivery delivery) {
    rp_set_queue_deliver(lock(live), camera, delivery);
    unlock(live, true);
}

void rp_live_lose(rp_live *live, int camera, rp_health health) {
    rp_set_queue_lose(lock(live), camera, health);
    unlock(live, true);
}

void rp_live_retire(rp_live *live, int camera, bool is_cut_short) {
    rp_set_queue_retire(lock(live), camera, is_cut_short);
    unlock(live, true);
}

int64_t rp_live_interval(rp_live *live, int camera) {
    int64_t interval = rp_set_queue_interval(lock(live), camera);
    unlock(live, false);
    return interval;
}

void rp_live_pause(rp_capture *source, bool is_paused) {
    rp_set_queue_pause(lock(live_of(source)), is_paused);
    unlock(live_of(source), false);
}

bool rp_live_is_paused(rp_live *live) {
    bool is_paused = rp_set_queue_is_paused(lock(live));
    unlock(live, false);
    return is_paused;
}

int rp_live_next(rp_capture *source, rp_frame_ref *refs, rp_error *error) {
    (void)error;
    int64_t until = rp_now_ns() + RP_LONGEST_LIVE_WAIT, retry_at;
    rp_live *live = live_of(source);
    rp_set_queue *queue = lock(live);
    int status = RP_AGAIN;
    while (rp_now_ns() < until && (status = rp_set_queue_take(queue, refs, &retry_at)) == RP_AGAIN)
        rp_wait_until(&live->changed, &live->lock, retry_at < until ? retry_at : until);
    unlock(live, false);
    return status;
}

void rp_live_release(rp_capture *source, int camera, const rp_frame_ref *ref) {
    bool has_sets = rp_set_queue_release(lock(live_of(source)), camera, (int)ref->index);
    unlock(live_of(source), has_sets);
}

rp_account rp_live_account(rp_capture *source, int camera) {
    rp_account account = rp_set_queue_account(lock(live_of(source)), camera);
    unlock(live_of(source), false);
    return account;
}

int64_t rp_live_dropped_sets(rp_capture *source) {
    int64_t sets = rp_set_queue_dropped_sets(lock(live_of(source)));
    unlock(live_of(source), false);
    return sets;
}

void rp_live_finish(rp_capture *source) {
    rp_set_queue_end(lock(live_of(source)));
    unlock(live_of(source), true);
}

void rp_live_abandon(rp_capture *source) {
    if (!live_of(source))
        return;
    rp_set_queue_abandon(lock(live_of(source)));
    unlock(live_of(source), true);
}
