#include "api/sets/outlet.h"

#include "core/system.h"

#include <stdlib.h>

struct rp_outlet {
    rp_engine *engine;
    rp_stock *stock;
    int first_member;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    rp_set *waiting;
    bool is_shut;
};

int rp_outlet_open(rp_context *context, rp_engine *engine, rp_outlet **outlet, rp_error *error) {
    if (!(*outlet = malloc(sizeof **outlet)))
        return rp_fail_memory(error);
    **outlet = (rp_outlet){engine,
                           NULL,
                           engine->plan->ports[engine->plan->port_count - 1].first_member,
                           PTHREAD_MUTEX_INITIALIZER,
                           PTHREAD_COND_INITIALIZER,
                           NULL,
                           false};
    return rp_stock_open(context, engine->backend, engine->plan, &(*outlet)->stock, error);
}

void rp_outlet_close(rp_outlet *outlet) {
    if (!outlet)
        return;
    rp_set_release(outlet->waiting);
    rp_stock_close(outlet->stock);
    free(outlet);
}

static int fill(rp_outlet *outlet, rp_set *set, rp_slot *slot, const rp_frame_ref *refs,
                pthread_mutex_t *plan_lock, rp_error *error) {
    if (!set->slot.ports) {
        pthread_mutex_lock(plan_lock);
        int status = rp_slot_init_for_results(&set->slot, outlet->engine, error);
        pthread_mutex_unlock(plan_lock);
        RP_TRY(status);
    }
    int cameras = slot->ports->count;
    RP_TRY(rp_set_begin_labels(set, cameras, error));
    for (int i = 0; i < cameras; i++)
        rp_set_label(set, i, outlet->engine->request.names[i], refs[i].present ? refs[i].key : "");
    RP_TRY(rp_set_end_labels(set, refs[outlet->first_member].present ? refs[outlet->first_member].key : "",
                             error));
    for (int i = 0; i < slot->port_count; i++) {
        rp_frameset spare = set->slot.ports[i];
        if (spare.count) {
            set->slot.ports[i] = slot->ports[i];
            slot->ports[i] = spare;
        }
    }
    return RP_OK;
}

int rp_outlet_offer(rp_outlet *outlet, rp_slot *slot, const rp_frame_ref *refs, pthread_mutex_t *plan_lock,
                    rp_error *error) {
    pthread_mutex_lock(&outlet->lock);
    while (outlet->waiting && !outlet->is_shut)
        pthread_cond_wait(&outlet->changed, &outlet->lock);
    bool is_shut = outlet->is_shut;
    pthread_mutex_unlock(&outlet->lock);
    if (is_shut)
        return RP_OK;
    rp_set *set;
    RP_TRY(rp_stock_take(outlet->stock, &set, error));
    int status = fill(outlet, set, slot, refs, plan_lock, error);
    if (status != RP_OK) {
        rp_set_discard(set);
        return status;
    }
    pthread_mutex_lock(&outlet->lock);
    outlet->waiting = set;
    pthread_cond_broadcast(&outlet->changed);
    pthread_mutex_unlock(&outlet->lock);
    return RP_OK;
}

rp_set *rp_outlet_take(rp_outlet *outlet, int64_t nanoseconds) {
    int64_t deadline = rp_now_ns() + nanoseconds;
    pthread_mutex_lock(&outlet->lock);
    while (!outlet->waiting && nanoseconds > 0 && rp_wait_until(&outlet->changed, &outlet->lock, deadline))
        continue;
    rp_set *set = outlet->waiting;
    outlet->waiting = NULL;
    pthread_cond_broadcast(&outlet->changed);
    pthread_mutex_unlock(&outlet->lock);
    return set;
}

void rp_outlet_shut(rp_outlet *outlet) {
    if (!outlet)
        return;
    pthread_mutex_lock(&outlet->lock);
    outlet->is_shut = true;
    pthread_cond_broadcast(&outlet->changed);
    pthread_mutex_unlock(&outlet->lock);
}
