#include "api/sets/set.h"

#include <stdlib.h>

enum {
    BUSY_SPARES = 3, /* with more than these still on the device, the caller waits for the oldest */
    MOST_SPARES = 8,
};

static void destroy_stock(rp_stock *stock) {
    rp_backend_close(stock->backend);
    rp_context_let_go(stock->context);
    pthread_mutex_destroy(&stock->lock);
    free(stock->forms);
    free(stock->merged);
    free(stock);
}

int rp_stock_open(rp_context *context, rp_backend *backend, const rp_plan *plan, rp_stock **stock,
                  rp_error *error) {
    int ports = plan ? plan->port_count : 1;
    rp_stock *made = malloc(sizeof *made);
    if (!made)
        return rp_fail_memory(error);
    *made = (rp_stock){context, backend, calloc(ports, sizeof(rp_list_form)), calloc(ports, sizeof(bool)),
                       .lock = PTHREAD_MUTEX_INITIALIZER};
    context->sharers++;
    backend->sharers++;
    if (!made->forms || !made->merged) {
        destroy_stock(made);
        return rp_fail_memory(error);
    }
    for (int i = 0; plan && i < ports; i++) {
        made->merged[i] = plan->ports[i].merged;
        if (plan->ports[i].list)
            made->forms[i] = *plan->ports[i].list;
    }
    *stock = made;
    return RP_OK;
}

static void destroy_set(rp_set *set) {
    rp_error ignored;
    if (set->slot.events[RP_COMPLETE])
        set->slot.backend->ops->host_wait(set->slot.backend, set->slot.events[RP_COMPLETE], &ignored);
    rp_slot_release(&set->slot);
    free(set->labels.data);
    free(set->label_offsets);
    free(set);
}

/* Ends the owner's share or a set's. */
static void leave(rp_stock *stock) {
    if (stock->sharers-- == 0)
        destroy_stock(stock);
}

void rp_stock_close(rp_stock *stock) {
    if (!stock)
        return;
    pthread_mutex_lock(&stock->lock);
    stock->closed = true;
    rp_set *spare = stock->oldest;
    stock->oldest = NULL;
    pthread_mutex_unlock(&stock->lock);
    for (rp_set *next; spare; spare = next) {
        next = spare->next;
        destroy_set(spare);
    }
    leave(stock);
}

/* Only the stock's owner takes sets, so the oldest stays the oldest while it is looked at. */
static int take_spare(rp_stock *stock, rp_set **set, rp_error *error) {
    pthread_mutex_lock(&stock->lock);
    rp_set *oldest = stock->oldest;
    bool must_wait = stock->spares > BUSY_SPARES;
    pthread_mutex_unlock(&stock->lock);
    if (!oldest)
        return RP_AGAIN;
    const rp_backend_ops *ops = stock->backend->ops;
    RP_TRY((must_wait ? ops->host_wait : ops->poll)(stock->backend, oldest->slot.events[RP_COMPLETE], error));
    pthread_mutex_lock(&stock->lock);
    stock->oldest = oldest->next;
    stock->spares--;
    pthread_mutex_unlock(&stock->lock);
    *set = oldest;
    return RP_OK;
}

int rp_stock_take(rp_stock *stock, rp_set **set, rp_error *error) {
    *set = NULL;
    int status = take_spare(stock, set, error);
    if (status < 0)
        return status;
    if (!*set && !(*set = calloc(1, sizeof **set)))
        return rp_fail_memory(error);
    (*set)->stock = stock;
    (*set)->next = NULL;
    (*set)->was_shown = false;
    stock->sharers++;
    return RP_OK;
}

void rp_set_discard(rp_set *set) {
    if (!set)
        return;
    rp_stock *stock = set->stock;
    destroy_set(set);
    leave(stock);
}

void rp_set_release(rp_set *set) {
    if (!set)
        return;
    rp_stock *stock = set->stock;
    rp_error ignored;
    bool kept = !set->was_shown || stock->backend->ops->record_everything(
                                       stock->backend, set->slot.events[RP_COMPLETE], &ignored) == RP_OK;
    pthread_mutex_lock(&stock->lock);
    kept = kept && !stock->closed && stock->spares < MOST_SPARES;
    if (kept) {
        *(stock->oldest ? &stock->newest->next : &stock->oldest) = set;
        stock->newest = set;
        stock->spares++;
    }
    pthread_mutex_unlock(&stock->lock);
    if (!kept)
        destroy_set(set);
    leave(stock);
}
