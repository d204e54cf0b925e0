/* Which passes the GPU runs as one joined kernel (kernels/engine/joined.h). */
#ifndef RP_CUDA_JOINING_H
#define RP_CUDA_JOINING_H

#include "core/text.h"
#include "cuda/variant.h"

enum { RP_MOST_VARIANTS = 4 };

/* What a kernel is compiled for, beside its passes. */
typedef struct rp_joined_sizes {
    int radius;      /* that a filter both ways is unrolled for; otherwise 0 */
    bool is_compact; /* for lack of shared memory: a warp has lower tiles, and a filter one way has rings */
} rp_joined_sizes;

typedef struct rp_joining {
    const rp_pass *passes;
    int count;
    rp_variant variants[RP_MOST_VARIANTS];
    int variant_count;
    rp_joined_sizes sizes;
    int blocks; /* that should fit on a multiprocessor, which caps their registers */
} rp_joining;

/* False if there is no such kernel, or if it would need more shared memory than `room`. */
bool rp_find_joining(const rp_pass *passes, int count, int room, rp_joining *joining);
/* The dynamic shared memory that such passes need, with their values as they are now. INT_MAX if the kernel
 * for `sizes` cannot serve those. */
int rp_joined_bytes(const rp_pass *passes, int count, rp_joined_sizes sizes);
/* The static shared memory. */
int rp_joined_value_bytes(const rp_joining *joining);
/* Appends an rp_joined_region for each block. */
void rp_list_regions(const rp_joining *joining, int multiprocessors, rp_text *regions);

#endif
