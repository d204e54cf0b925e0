/* Which of the skeletons in kernels/skeletons runs a chain, and in what tiles. */
#ifndef RP_CUDA_SKELETON_H
#define RP_CUDA_SKELETON_H

#include "plan/pass.h"

typedef enum rp_skeleton_kind { RP_POINT, RP_PATCH, RP_NEAR_STENCIL, RP_WINDOW, RP_ACROSS } rp_skeleton_kind;

typedef struct rp_skeleton {
    rp_skeleton_kind kind;
    int pixels, runs;  /* a thread takes `runs` runs of `pixels` pixels at a time */
    int width, height; /* of a tile; 0 where tiles are stretches of runs */
    int tile_bytes;    /* of shared memory */
    int blocks;        /* that should fit on a multiprocessor, which caps their registers; 0 for any */
    bool many_cameras; /* a merge's members do not fit in registers */
} rp_skeleton;

/* In a pass that merges, only for the merging chain. */
rp_skeleton rp_choose_skeleton(const rp_pass *pass, const rp_chain *chain);
/* The blocks that the kernel needs for one camera. */
int rp_count_blocks(const rp_pass *pass, int chain, int width, int height);

#endif
