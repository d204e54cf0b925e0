/* The names and keys of a set's cameras. */
#ifndef RP_API_SETS_SET_H
#define RP_API_SETS_SET_H

#include "api/sets/set_pool.h"

#include <string.h>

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
