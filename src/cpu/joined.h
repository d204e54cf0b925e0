/* Runs passes in a row as one. Each step that reads neighbours takes its rows from a ring in the cache, and
 * the steps before it fill that ring as far as it needs. The images between the passes are never stored. */
#ifndef RP_CPU_JOINED_H
#define RP_CPU_JOINED_H

#include "cpu/rows.h"

typedef struct rp_joined {
    const rp_row_functions *rows;
    const rp_pass *passes;
    const rp_pass_arguments *arguments; /* by pass */
    int count;
} rp_joined;

typedef struct rp_joined_tiling {
    int width, height; /* of a tile */
    int across, count;
    size_t scratch_floats; /* for each thread */
} rp_joined_tiling;

/* Whether the pass, which follows others, can take its input from a ring. */
bool rp_reads_from_ring(const rp_row_functions *rows, const rp_pass *pass);
/* Whether some step of the pass has a row form, so that it gains even alone. */
bool rp_has_row_form(const rp_row_functions *rows, const rp_pass *pass);

/* `entry` is a place among each pass's entries. The tiles should be at least `least_count`. */
rp_joined_tiling rp_tile_joined(const rp_joined *joined, int entry, int least_count);
/* Returns how many samples it clipped. */
int64_t rp_run_joined_tile(const rp_joined *joined, int entry, const rp_joined_tiling *tiling, int index,
                           float *scratch);

#endif
