/* Runs a kernel: one block after another, and in each the warps in turn, from barrier to barrier. */
#ifndef RP_EMULATOR_LAUNCH_H
#define RP_EMULATOR_LAUNCH_H

#include "block.h"

typedef struct launch {
    unsigned grid[3], block[3], shared_bytes;
    void **parameters;
} launch;

int run_kernel(const program *code, const launch *shape, counts *counted, rp_error *error);

#endif
