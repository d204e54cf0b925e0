/* --shard I/N: one of N equal stretches of the sets, for jobs that know nothing of each other. */
#ifndef RP_CORE_SHARD_H
#define RP_CORE_SHARD_H

#include "core/options.h"

/* Consecutive sets, up to but without `end`. */
typedef struct rp_range {
    int64_t first, end;
} rp_range;

/* All of the sets, without --shard. */
rp_range rp_shard_sets(const rp_options *options, int64_t set_count);

/* With --shard, puts its number for {shard}; and if the path lacks that and `must_differ`, puts
 * ".shard-I-of-N" before the extension. Free the result; NULL if memory ran out. */
char *rp_shard_path(const rp_options *options, const char *path, bool must_differ);

#endif
