#include "api/sets/set_pool.h"

#include <stdlib.h>

enum {
    BUSY_SPARES = 3, /* with more than these still on the device, the caller waits for the oldest */
    MOST_SPARES = 8,
};

static void destroy_pool(rp_set_pool *pool) {
    rp_backend_close(pool->backend);
    rp_context_let_go(pool->context);
    pthread_mutex_destroy(&pool->lock);
    free(pool->forms);
    free(pool->merged);
    free(pool);
}

int rp_set_pool_open(rp_context *context, rp_backend *backend, const rp_plan *plan, rp_set_pool **pool,
                     rp_error *error) {
    int ports = plan ? plan->port_count : 1;
    rp_set_pool *made = malloc(sizeof *made);
    if (!made)
        return rp_fail_memory(error);
    *made = (rp_set_pool){context, backend, calloc(ports, sizeof(rp_list_form)), calloc(ports, sizeof(bool)),
                          .lock = PTHREAD_MUTEX_INITIALIZER};
    context->sharers++;
    backend->sharers++;
    if (!made->forms || !made->merged) {
        destroy_pool(made);
        return rp_fail_memory(error);
    }
    for (int i = 0; plan && i < ports; i++) {
        made->merged[i] = plan->ports[i].merged;
        if (plan->ports[i].list)
            made->forms[i] = *plan->ports[i].list;
    }
    if (plan && rp_plan_batch(plan))
        made->batch = *rp_plan_batch(plan)->batch;
    *pool = made;
    return RP_OK;
}

static void forget_joined_lists(rp_set *set) {
    for (int port = 0; set->joined && port < set->slot.port_count; port++)
        free(set->joined[port].data);
    free(set->joined);
    set->joined = NULL;
}

static void destroy_set(rp_set *set) {
    rp_error ignored;
    if (set->slot.events[RP_COMPLETE])
        set->slot.backend->ops->host_wait(set->slot.backend, set->slot.events[RP_COMPLETE], &ignored);
    forget_joined_lists(set);
    rp_slot_release(&set->slot);
    free(set->labels.data);
    free(set->label_offsets);
    free(set);
}

/* Ends the owner's share or a set's. */
static void leave(rp_set_pool *pool) {
    if (pool->sharers-- == 0)
        destroy_pool(pool);
}

void rp_set_pool_close(rp_set_pool *pool) {
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->closed = true;
    rp_set *spare = pool->oldest;
    pool->oldest = NULL;
    pthread_mutex_unlock(&pool->lock);
    for (rp_set *next; spare; spare = next) {
        next = spare->next;
        destroy_set(spare);
    }
    leave(pool);
}

/* Only the pool's owner takes sets, so the oldest stays the oldest while it is looked at. */
static int take_spare(rp_set_pool *pool, rp_set **set, rp_error *error) {
    pthread_mutex_lock(&pool->lock);
    rp_set *oldest = pool->oldest;
    bool must_wait = pool->spares > BUSY_SPARES;
    pthread_mutex_unlock(&pool->lock);
    if (!oldest)
        return RP_AGAIN;
    const rp_backend_ops *ops = pool->backend->ops;
    RP_TRY((must_wait ? ops->host_wait : ops->poll)(pool->backend, oldest->slot.events[RP_COMPLETE], error));
    pthread_mutex_lock(&pool->lock);
    pool->oldest = oldest->next;
    pool->spares--;
    pthread_mutex_unlock(&pool->lock);
    *set = oldest;
    return RP_OK;
}

int rp_set_pool_take(rp_set_pool *pool, rp_set **set, rp_error *error) {
    *set = NULL;
    int status = take_spare(pool, set, error);
    if (status < 0)
        return status;
    if (!*set && !(*set = calloc(1, sizeof **set)))
        return rp_fail_memory(error);
    (*set)->pool = pool;
    (*set)->next = NULL;
    (*set)->was_shown = false;
    forget_joined_lists(*set);
    pool->sharers++;
    return RP_OK;
}

void rp_set_discard(rp_set *set) {
    if (!set)
        return;
    rp_set_pool *pool = set->pool;
    destroy_set(set);
    leave(pool);
}

void rp_set_release(rp_set *set) {
    if (!set)
        return;
    rp_set_pool *pool = set->pool;
    rp_error ignored;
    bool kept = !set->was_shown || pool->backend->ops->record_everything(
                                       pool->backend, set->slot.events[RP_COMPLETE], &ignored) == RP_OK;
    pthread_mutex_lock(&pool->lock);
    kept = kept && !pool->closed && pool->spares < MOST_SPARES;
    if (kept) {
        *(pool->oldest ? &pool->newest->next : &pool->oldest) = set;
        pool->newest = set;
        pool->spares++;
    }
    pthread_mutex_unlock(&pool->lock);
    if (!kept)
        destroy_set(set);
    leave(pool);
}
