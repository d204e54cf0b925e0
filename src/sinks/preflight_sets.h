/* The part of the preflight that walks all sets, for the files that are written for each. */
#ifndef RP_SINKS_PREFLIGHT_SETS_H
#define RP_SINKS_PREFLIGHT_SETS_H

#include "core/shard.h"
#include "ring/sink.h"
#include "sinks/safeguard.h"

/* The sets whose outputs are the run's own, and what the preflight finds of those. */
typedef struct rp_scope {
    rp_range sets;
    bool allows_existing;
    bool has_existing;      /* some output is there already */
    bool has_whole_results; /* so is one that is made of all sets, such as a list */
    int64_t first_taken;    /* the first set that has such a file; -1 if none has */
} rp_scope;

/* Leaves the sources at their first set. Of live input it checks the names of the first two. */
int rp_preflight_sets(const rp_sinks *sinks, rp_safeguard *guard, rp_scope *scope, rp_error *error);

#endif
