/* Runs a chain's steps on a piece of a row. */
#ifndef RP_CPU_STEPS_H
#define RP_CPU_STEPS_H

#include "cpu/rows.h"

enum {
    RP_CPU_TILE_WIDTH = 2048, /* a page of samples */
    RP_PIECE = 512,           /* of a row takes all steps in turn, while it is in the first cache */
    RP_CPU_MARGIN =
        RP_ROW_PIXELS, /* on either side of a stencil's rows; the least that a row function takes */
    /* The odd cache line keeps planes off each other's cache sets. */
    RP_CPU_STRIDE = RP_CPU_TILE_WIDTH + 2 * RP_CPU_MARGIN + 16,
    RP_FREE_FLOATS =
        2 * RP_MAX_CHANNELS * RP_CPU_STRIDE, /* of a thread's scratch are for `row` and `other` */
};

typedef struct rp_tile_run {
    const rp_row_functions *rows;
    rp_row_call call; /* what is the same for all of the tile's calls; `row` and `other` are free planes */
    float *kept;      /* the rest of the scratch: a stencil's window, or the members' rows */
    int top, bottom;
    int64_t clipped;
} rp_tile_run;

/* A camera entry's part in a call. */
typedef struct rp_stretch {
    const rp_chain *chain;
    const char *values;
    rp_row_call call;
    int warps;
    bool loads; /* else its first step reads the frame itself */
} rp_stretch;

static inline int rp_padded(int width) {
    return (width + RP_ROW_PIXELS - 1) & -RP_ROW_PIXELS;
}

static inline const rp_entry_header *rp_entry_size(const rp_pass_arguments *arguments, const rp_tile *entry) {
    return (const rp_entry_header *)(arguments->values + entry->values);
}

/* Leaves the tile's place to the caller. */
rp_tile_run rp_begin_tile(const rp_row_functions *rows, const rp_pass *pass,
                          const rp_pass_arguments *arguments, const rp_tile *entry, float *scratch);
/* Returns how many samples were clipped. */
int64_t rp_end_tile(const rp_tile_run *run);

rp_stretch rp_stretch_of(const rp_tile_run *run, const rp_tile *entry, int y);

void rp_run_step(rp_tile_run *run, rp_stretch *at, int index);
void rp_run_steps(rp_tile_run *run, rp_stretch *at, int first, int end);
/* Reads the frame, and runs the steps before `end`. */
void rp_run_from_frame(rp_tile_run *run, rp_stretch *at, int end);
/* The steps from `first` on. If the call has `wanted`, the last two share a loop. */
void rp_run_tail(rp_tile_run *run, rp_stretch *at, int first);

#endif
