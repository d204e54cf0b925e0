/* Before anything is written: goes through every path that a job would write, and refuses one that would lose
 * data or cannot be made. */
#ifndef RP_RUN_PREFLIGHT_H
#define RP_RUN_PREFLIGHT_H

#include "run/course.h"
#include "run/sinks.h"

/* The sets whose outputs are the job's own, and what it finds of those. */
typedef struct rp_scope {
    rp_run sets;
    bool allows_existing;
    bool has_existing;   /* of any kind */
    bool has_taken_set;  /* some of its images are among those, */
    int64_t first_taken; /* and this is the first */
} rp_scope;

/* `report` may be NULL. Leaves the source at its first set. Of live input it checks the names of the first
 * two. */
int rp_preflight(const rp_sinks *sinks, const rp_plan *plan, const rp_maps *maps, const char *report,
                 rp_capture *source, rp_scope *scope, rp_error *error);

/* Refuses a path that is one of the source's frames, or a map. Leaves the source at its first set. */
int rp_refuse_replacing(const char *path, rp_capture *source, const rp_maps *maps, rp_error *error);

/* Whether a file could be made at `path`. Asks the nearest folder that exists. */
int rp_check_folder_of(const char *path, rp_error *error);

#endif
