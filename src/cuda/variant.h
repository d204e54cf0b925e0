/* One source and one reader of a joined kernel (kernels/engine/joined.h). */
#ifndef RP_CUDA_VARIANT_H
#define RP_CUDA_VARIANT_H

#include "kernels/engine/joined.h"
#include "plan/pass.h"

/* For the cameras that take the same chain in each pass. */
typedef struct rp_variant {
    const rp_chain *chains[RP_MOST_GPU_JOINED]; /* the last one fills the rest */
    rp_plane_reader reader;
    const rp_step *reading; /* in the last chain */
    bool has_source_pass;   /* or else the first pass is the reader's too */
    int source_steps;       /* of the first chain, which make what the reader reads */
    int stencil;            /* among those, or -1 */
    int channels;           /* of the planes */
    int rows;               /* that a thread of a filter or a warp takes */

    /* Of a filter. */
    bool goes_along, goes_down;
    int filtered, spacing; /* channels; and from tap to tap */
} rp_variant;

/* A camera's entry in the last of the joined passes. */
typedef struct rp_joined_entry {
    rp_variant variant;
    const rp_entry_header *size;
    const void *values; /* of the reading step, as they are now */
} rp_joined_entry;

#endif
