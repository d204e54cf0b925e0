/* One block of a launch, as its warps see it. */
#ifndef RP_EMULATOR_BLOCK_H
#define RP_EMULATOR_BLOCK_H

#include "program.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): a declarator */
#define EACH_LANE(lane, lanes)                                                                               \
    for (uint32_t lane##_left = (lanes), lane; lane##_left && (lane = __builtin_ctz(lane##_left), true);     \
         lane##_left &= lane##_left - 1)
/* NOLINTEND(bugprone-macro-parentheses) */

typedef struct warp {
    int number;
    uint64_t (*registers)[LANES];
    char *local; /* lane after lane */
    uint32_t next[LANES];
    uint32_t alive, at_barrier;
} warp;

/* Who has touched a word of shared memory since the last barrier: a bit for each warp. */
typedef struct word_use {
    uint32_t barrier, readers, writers;
} word_use;

/* What a launch would cost, each counted for whole warps. */
typedef struct counts {
    uint64_t instructions; /* without the moves and parameters that the assembler mostly removes */
    uint64_t half_rate;    /* those of them that compare, select, or work on integers */
    uint64_t shared_turns; /* with bank conflicts */
    uint64_t cache_lines;  /* of 128 bytes, by each access to global memory */
    uint64_t sectors;      /* of 32 bytes, likewise */
} counts;

typedef struct block {
    const program *code;
    char *shared;
    unsigned shared_bytes;
    word_use *uses;
    uint32_t barriers; /* passed since the launch */
    counts counted;
    rp_error *error;
} block;

/* Generic addresses of these two spaces. */
#define SHARED_WINDOW (UINT64_C(1) << 60)
#define LOCAL_WINDOW (UINT64_C(1) << 61)

/* Loads, stores and atomics. Fails on a wrong address, and where warps race for shared memory. */
int access_memory(block *at, warp *own, const instruction *it, uint32_t lanes);

#endif
