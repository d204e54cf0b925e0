/* The tiles of a joined kernel's readers, and the shared memory that they take. */
#ifndef RP_CUDA_JOINED_TILES_H
#define RP_CUDA_JOINED_TILES_H

#include "cuda/variant.h"

typedef struct rp_tile_size {
    int width, height;
} rp_tile_size;

/* A side is 0 if no tile fits. */
rp_tile_size rp_joined_tile(const rp_joined_entry *entry);
/* The whole tiles that one block takes, to read about so many pixels. */
rp_tile_size rp_joined_region_size(const rp_joined_entry *entry, int pixels);
/* The dynamic shared memory; INT_MAX if the reader cannot serve the entry's values. */
int rp_joined_entry_bytes(const rp_joined_entry *entry);

/* Whether a resize is better served by the reader of large boxes. */
bool rp_has_large_boxes(const rp_joined_entry *entry);
/* Of a filter, and at least 1; 0 for the other readers. */
int rp_filter_radius(const rp_joined_entry *entry);
/* The runs that each thread reads for a tile of a filter both ways. */
int rp_filter_runs(const rp_variant *own, int radius);

#endif
