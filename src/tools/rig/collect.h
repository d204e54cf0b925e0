/* Looks for the board in a source's frames, on all threads. Of a long input it searches a bounded number of
 * sets, evenly spread. */
#ifndef RP_TOOLS_RIG_COLLECT_H
#define RP_TOOLS_RIG_COLLECT_H

#include "api/context.h"
#include "capture/source.h"
#include "core/pool.h"
#include "tools/rig/bundle.h"

typedef struct rp_search_counts {
    int64_t sets, sets_searched, incomplete_sets;
    int64_t frames_failed; /* each has been named */
} rp_search_counts;

/* The source must not be live. The bundle has its cameras, and gets the shots and the views. */
int rp_collect_views(rp_context *context, rp_capture *source, rp_pool *pool, rp_bundle *bundle,
                     rp_search_counts *counts);

#endif
