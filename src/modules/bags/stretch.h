/* A stretch of bytes, in memory or in a file. A file is read and never mapped, as a mapped file that shrinks
 * kills the process. */
#ifndef RP_MODULES_BAGS_STRETCH_H
#define RP_MODULES_BAGS_STRETCH_H

#include "modules/bags/fields.h"

/* Set `size`, and either `memory` or the next three. One thread uses it at a time. */
typedef struct rp_stretch {
    int64_t size;
    const uint8_t *memory;
    int descriptor;
    int64_t start;   /* in the file */
    bool keeps_crc;  /* each read adds to the CRC while its bytes are in the cache */
    uint8_t *buffer; /* holds `held` bytes from `held_at` on */
    size_t capacity, held;
    int64_t held_at, summed;
    uint32_t crc; /* of the first `summed` bytes */
} rp_stretch;

/* The view lasts until the next call. Bytes beyond the stretch are an error. */
int rp_stretch_view(rp_stretch *stretch, int64_t at, int64_t size, rp_fields *view, rp_error *error);
int rp_stretch_copy(rp_stretch *stretch, int64_t at, int64_t size, void *to, rp_error *error);
/* Compares the CRC-32 of all of it. An `expected` 0 stands for none. */
int rp_stretch_check(rp_stretch *stretch, uint32_t expected, rp_error *error);
void rp_stretch_free(rp_stretch *stretch);

static inline int64_t rp_least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

#endif
