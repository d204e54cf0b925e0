/* Forces a run's outputs to the disk now and then, on a thread of its own, and says how far that has come.
 * One call for each file system covers the files' data and their folders' entries, however many there are. */
#ifndef RP_CHECKPOINT_SYNCER_H
#define RP_CHECKPOINT_SYNCER_H

#include "ring/sink.h"

typedef struct rp_syncer rp_syncer;

/* All that was written when `progress` was noted is on the disk. */
typedef int rp_on_synced(void *user, int64_t progress, rp_error *error);

/* A lazy one leaves short runs alone, and keeps the disk busy for at most a twentieth of the time. Close it
 * also after a failure. */
int rp_syncer_open(const rp_sinks *sinks, bool is_lazy, rp_on_synced *on_synced, void *user,
                   rp_syncer **syncer, rp_error *error);
void rp_syncer_close(rp_syncer *syncer); /* NULL is allowed */

/* Never waits for the disk. `progress` only grows. Gives the failure of an earlier sync, if there was one. */
int rp_syncer_note(rp_syncer *syncer, int64_t progress, rp_error *error);
/* Syncs at once, on this thread, and tells nobody. */
int rp_syncer_sync(const rp_syncer *syncer, rp_error *error);
/* Ends the thread. May be repeated. */
void rp_syncer_stop(rp_syncer *syncer);
/* Also syncs what is left. */
int rp_syncer_finish(rp_syncer *syncer, rp_error *error);

#endif
