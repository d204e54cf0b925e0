/* Before anything is written: goes through the path of every image that a job would write, and refuses one
 * that would lose data or cannot be made. */
#ifndef RP_SINKS_PREFLIGHT_H
#define RP_SINKS_PREFLIGHT_H

#include "ring/course.h"
#include "sinks/safeguard.h"
#include "sinks/sinks.h"

/* The sets whose outputs are the job's own, and what it finds of those. */
typedef struct rp_scope {
    rp_run sets;
    bool allows_existing;
    bool has_existing;   /* of any kind */
    bool has_taken_set;  /* some of its images are among those, */
    int64_t first_taken; /* and this is the first */
} rp_scope;

/* Leaves the source at its first set. Of live input it checks the names of the first two. `paths` holds those
 * of the leg before, if there is one, and then this leg's. */
int rp_preflight(const rp_sinks *sinks, const rp_plan *plan, rp_capture *source, rp_safeguard *guard,
                 rp_scope *scope, rp_hashes *paths, rp_error *error);

#endif
