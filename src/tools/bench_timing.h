/* Times queued work, and the hardware's limits that it is held against. */
#ifndef RP_TOOLS_BENCH_TIMING_H
#define RP_TOOLS_BENCH_TIMING_H

#include "core/backend.h"
#include "core/pool.h"

typedef int rp_timed_work(void *user, rp_error *error);

/* Seconds for one call: the median of batches, each timed on the host's clock until the device is idle. */
int rp_time_work(rp_backend *backend, rp_timed_work *work, void *user, double *seconds, rp_error *error);

/* Seconds for each byte that a large copy in device memory reads or writes. */
int rp_time_copied_byte(rp_backend *backend, rp_pool *pool, double *seconds, rp_error *error);
/* Seconds for one upload from pinned memory and one download into it, at once. */
int rp_time_bus_limit(rp_backend *backend, size_t up, size_t down, double *seconds, rp_error *error);

#endif
