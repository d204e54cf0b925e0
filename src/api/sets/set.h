/* The sets that callers hold, and the stock from which they come and to which they return. A stock makes more
 * when all are out, so holding sets never stalls anything. */
#ifndef RP_API_SETS_SET_H
#define RP_API_SETS_SET_H

#include "api/context.h"
#include "exec/slot.h"

#include <string.h>

typedef struct rp_stock rp_stock;

struct rp_set {
    rp_stock *stock;
    rp_set *next;
    rp_slot slot; /* the last port has the images; RP_COMPLETE follows all work on it */
    /* The rig's cameras, each as its name and its frame's key, and after them the merged camera. */
    rp_text labels;
    size_t *label_offsets;
    int rig_count;
    bool was_shown; /* the caller has its addresses, and may have queued work on them */
};

/* It shares the back end and the context until it is closed and its last set is released. `plan` is NULL for
 * sets that are no engine's results. */
int rp_stock_open(rp_context *context, rp_backend *backend, const rp_plan *plan, rp_stock **stock,
                  rp_error *error);
void rp_stock_close(rp_stock *stock); /* NULL is allowed */

struct rp_stock {
    rp_context *context;
    rp_backend *backend;
    /* By port, as plans come and go. */
    rp_list_form *forms;
    bool *merged;
    atomic_int sharers; /* the sets that are out */

    pthread_mutex_t lock;
    rp_set *oldest, *newest; /* those that were released */
    int spares;
    bool closed;
};

/* A set on which the device has finished. A new one's slot is zeroed. */
int rp_stock_take(rp_stock *stock, rp_set **set, rp_error *error);
/* For a set that could not be filled. NULL is allowed. */
void rp_set_discard(rp_set *set);

/* Replaces the labels: begin, add each of the rig's cameras, and end. */
int rp_set_begin_labels(rp_set *set, int rig_count, rp_error *error);
void rp_set_label(rp_set *set, int camera, const char *name, const char *key);
int rp_set_end_labels(rp_set *set, const char *merged_key, rp_error *error);
const char *rp_set_name(const rp_set *set, int port, int camera);

static inline rp_frameset *rp_set_images(const rp_set *set) {
    return &set->slot.ports[set->slot.port_count - 1];
}

static inline const char *rp_set_image_name(const rp_set *set, int camera) {
    return rp_set_name(set, set->slot.port_count - 1, camera);
}

static inline const char *rp_set_image_key(const rp_set *set, int camera) {
    return strchr(rp_set_image_name(set, camera), '\0') + 1;
}

#endif
