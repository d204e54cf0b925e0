/* Which passes the GPU runs as one joined kernel (kernels/engine/joined.h), and in what tiles. */
#ifndef RP_CUDA_JOINING_H
#define RP_CUDA_JOINING_H

#include "core/text.h"
#include "kernels/engine/joined.h"
#include "plan/pass.h"

enum { RP_MOST_VARIANTS = 4 };

/* For the cameras that take the same chain in each pass. */
typedef struct rp_variant {
    const rp_chain *chains[RP_MOST_GPU_JOINED];
    rp_plane_reader reader;
    bool has_source_pass; /* or else the first pass is the reader's too */
    int source_steps;     /* of the first chain, which make what the reader reads */
    int stencil;          /* among those, or -1 */
    int channels;         /* of the planes */
    int reading_step;     /* of the last chain */

    /* Of a filter. */
    bool goes_along, goes_down;
    int filtered, spacing, rows; /* channels; from tap to tap; and the rows that a thread takes */
} rp_variant;

typedef struct rp_joining {
    const rp_pass *passes;
    int count;
    rp_variant variants[RP_MOST_VARIANTS];
    int variant_count;
    int groups; /* of taps that a filter both ways is compiled for; 0 for the other readers, which take any */
    int blocks; /* that should fit on a multiprocessor, which caps their registers */
} rp_joining;

/* False if there is no such kernel, or if it would need more shared memory than `room`. */
bool rp_find_joining(const rp_pass *passes, int count, int room, rp_joining *joining);
/* The dynamic shared memory that such passes need, with their values as they are now. INT_MAX if the kernel
 * for `groups` cannot serve those. */
int rp_joined_bytes(const rp_pass *passes, int count, int groups);
/* The static shared memory. */
int rp_joined_value_bytes(const rp_joining *joining);
/* Appends an rp_joined_region for each block. */
void rp_list_regions(const rp_joining *joining, int multiprocessors, rp_text *regions);

#endif
