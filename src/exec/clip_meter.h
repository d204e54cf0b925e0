/* The engine counts clipped samples over the whole run. Read after each set, that count gives the set's own.
 */
#ifndef RP_EXEC_CLIP_METER_H
#define RP_EXEC_CLIP_METER_H

#include "exec/engine.h"

/* Starts zeroed. */
typedef struct rp_clip_meter {
    rp_buffer counters;
    rp_event *copied;
} rp_clip_meter;

/* Release it also after a failure. */
int rp_clip_meter_init(rp_clip_meter *meter, rp_backend *backend, rp_error *error);
void rp_clip_meter_release(rp_clip_meter *meter, rp_backend *backend);
/* Queues a reading, behind the passes that have been launched. */
int rp_clip_meter_take(rp_clip_meter *meter, const rp_engine *engine, rp_error *error);
int rp_clip_meter_read(const rp_clip_meter *meter, rp_backend *backend, int64_t *total, rp_error *error);

/* Without a meter: waits for the work in flight, and adds the engine's count so far to `sum`. */
int rp_add_clipped(const rp_engine *engine, int64_t *sum, rp_error *error);

#endif
