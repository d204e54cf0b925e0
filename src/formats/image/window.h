/* A buffered view of a file, for walking its structure without moving its descriptor. */
#ifndef RP_FORMATS_IMAGE_WINDOW_H
#define RP_FORMATS_IMAGE_WINDOW_H

#include <stddef.h>
#include <stdint.h>

/* Set the descriptor, and zero the rest. */
typedef struct rp_window {
    int descriptor;
    int64_t start;
    size_t size;
    uint8_t bytes[32768];
} rp_window;

/* The `size` bytes at `offset`, until the next call; NULL if the file does not have them all. `size` is at
 * most the window's. */
const uint8_t *rp_window_at(rp_window *window, int64_t offset, size_t size);
/* The first place from `offset` on that holds these bytes; -1 if there is none. */
int64_t rp_window_find(rp_window *window, int64_t offset, const void *bytes, size_t size);

#endif
