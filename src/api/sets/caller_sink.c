#include "api/sets/caller_sink.h"

#include "api/sets/set.h"
#include "core/system.h"
#include "sinks/sinks.h"

typedef struct caller_sink {
    rp_sink sink;
    rp_context *context;
    rp_set_pool *sets;
    int first_member; /* the camera whose key a merged result has */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    rp_set *waiting;
    bool is_shut;
} caller_sink;

static int open_pool(rp_sink *sink, rp_error *error) {
    caller_sink *self = (caller_sink *)sink;
    const rp_engine *engine = sink->env->engine;
    self->first_member = engine->plan->ports[engine->plan->port_count - 1].first_member;
    return rp_set_pool_open(self->context, engine->backend, engine->plan, &self->sets, error);
}

static const char *key_of(const rp_frame_ref *frame) {
    return frame->present ? frame->key : "";
}

static int fill(const caller_sink *self, rp_set *set, const rp_sink_set *from, rp_error *error) {
    const rp_sink_env *env = self->sink.env;
    if (!set->slot.ports) {
        pthread_mutex_lock(from->plan_lock);
        int status = rp_slot_init_for_results(&set->slot, env->engine, error);
        pthread_mutex_unlock(from->plan_lock);
        RP_TRY(status);
    }
    RP_TRY(rp_set_begin_labels(set, env->source->camera_count, error));
    for (int i = 0; i < env->source->camera_count; i++)
        rp_set_label(set, i, env->source->names[i], key_of(&from->refs[i]));
    RP_TRY(rp_set_end_labels(set, key_of(&from->refs[self->first_member]), error));
    for (int i = 0; i < from->slot->port_count; i++) {
        rp_frameset spare = set->slot.ports[i];
        if (spare.count) {
            set->slot.ports[i] = from->slot->ports[i];
            from->slot->ports[i] = spare;
        }
    }
    return RP_OK;
}

static int offer_set(rp_sink *sink, const rp_sink_set *from, rp_sink_task *tasks, rp_error *error) {
    (void)tasks;
    caller_sink *self = (caller_sink *)sink;
    if (!from->is_processed)
        return RP_OK;
    pthread_mutex_lock(&self->lock);
    while (self->waiting && !self->is_shut)
        pthread_cond_wait(&self->changed, &self->lock);
    bool is_shut = self->is_shut;
    pthread_mutex_unlock(&self->lock);
    if (is_shut)
        return RP_OK;
    rp_set *set;
    RP_TRY(rp_set_pool_take(self->sets, &set, error));
    int status = fill(self, set, from, error);
    if (status != RP_OK) {
        rp_set_discard(set);
        return status;
    }
    pthread_mutex_lock(&self->lock);
    self->waiting = set;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    return RP_OK;
}

static void close_pool(rp_sink *sink) {
    rp_set_release(((caller_sink *)sink)->waiting);
    rp_set_pool_close(((caller_sink *)sink)->sets);
}

int rp_add_caller_sink(rp_context *context, rp_sinks *sinks, const rp_sink_env *env, rp_sink **sink,
                       rp_error *error) {
    static const rp_sink_ops ops = {.name = "set",
                                    .state = RP_KEEPS_NOTHING,
                                    .open = open_pool,
                                    .commit = offer_set,
                                    .close = close_pool};
    caller_sink *self = rp_add_sink(sinks, env, &ops, sizeof *self);
    if (!self)
        return rp_fail_memory(error);
    self->sink.takes_buffers = true;
    self->context = context;
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->changed, NULL);
    *sink = &self->sink;
    return RP_OK;
}

rp_set *rp_caller_sink_take(rp_sink *sink, int64_t nanoseconds) {
    caller_sink *self = (caller_sink *)sink;
    int64_t deadline = rp_now_ns() + nanoseconds;
    pthread_mutex_lock(&self->lock);
    while (!self->waiting && nanoseconds > 0 && rp_wait_until(&self->changed, &self->lock, deadline))
        continue;
    rp_set *set = self->waiting;
    self->waiting = NULL;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    return set;
}

void rp_caller_sink_shut(rp_sink *sink) {
    caller_sink *self = (caller_sink *)sink;
    if (!self)
        return;
    pthread_mutex_lock(&self->lock);
    self->is_shut = true;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
}
