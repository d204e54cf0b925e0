/* Moves frame sets from a source through an engine to a list of sinks. A few entries circle through loading,
 * the device and writing, so that all of those overlap and memory does not grow with the recording. */
#ifndef RP_RING_RING_H
#define RP_RING_RING_H

#include "ring/schedule.h"
#include "ring/sink.h"

typedef struct rp_ring rp_ring;

/* Starts the engine, allocates the entries, and starts live cameras. The sinks are open. All three must
 * outlive the ring. Close it also after a failure. */
int rp_ring_open(rp_capture *source, rp_engine *engine, const rp_sinks *sinks, rp_ring **ring,
                 rp_error *error);
/* Before the flow starts, for files. The schedule must outlive the ring, and the whole job has `sets`. */
int rp_ring_set_schedule(rp_ring *ring, rp_schedule *schedule, int64_t sets, rp_error *error);
/* Stops, and waits for the sets in flight. NULL is allowed. */
void rp_ring_close(rp_ring *ring);

/* The first call starts the flow. RP_AGAIN if sets are still in flight after `seconds`; then RP_END, or
 * RP_ERROR_INCOMPLETE after a stop that left files, or the error that ended the flow. */
int rp_ring_wait(rp_ring *ring, double seconds, rp_error *error);
/* Takes no more sets from the source. Safe in a signal handler. */
void rp_ring_stop(rp_ring *ring);
bool rp_ring_is_stopping(const rp_ring *ring);
/* After the first failure the sets in flight still go round, but nothing is done to them. A recording
 * goes on until it is stopped, unless a caller takes the results. */
void rp_ring_fail(rp_ring *ring, int status, const rp_error *error);

/* As rp_engine_change, between two sets. */
int rp_ring_change(rp_ring *ring, const char *stage, const char *settings, rp_error *error);
rp_counts rp_ring_counts(rp_ring *ring);
rp_statistics *rp_ring_statistics(const rp_ring *ring);
int rp_ring_slot_count(const rp_ring *ring);

#endif
