/* Shards divide the sets by their count, so those that have seen different inputs leave sets out. Each notes
 * its input in its state file, and looks at the others'. */
#ifndef RP_CHECKPOINT_DIVISION_H
#define RP_CHECKPOINT_DIVISION_H

#include "checkpoint/past.h"
#include "sinks/safeguard.h"

/* Also gives all leads, sorted. Leaves the source at its first set. */
int rp_division_find(rp_capture *source, rp_division *division, rp_hashes *leads, rp_error *error);

/* The lowest shard whose state is of this input as it was at another time; -1 if there is none. The message
 * says what to do. `state` is the state file's path without --shard. */
int64_t rp_find_stale_shard(const rp_options *options, const char *state, const rp_division *own,
                            const rp_hashes *leads, rp_error *message);

#endif
