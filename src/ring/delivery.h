/* Gives one ring entry's set to the sinks: the writes on the pool, then the commits. */
#ifndef RP_RING_DELIVERY_H
#define RP_RING_DELIVERY_H

#include "ring/rotation.h"
#include "ring/set_record.h"
#include "ring/sink.h"

/* Set the first five. */
typedef struct rp_delivery {
    const rp_sinks *sinks;
    rp_pool *pool;
    rp_rotation *rotation; /* it gets the sinks' failures */
    int entry;
    rp_sink_set set;

    /* Both by sink, then by item. */
    rp_sink_task *tasks;
    struct rp_write_call *calls;
    int task_count;
    rp_text notes;
} rp_delivery;

/* Release it also after a failure. */
int rp_delivery_init(rp_delivery *delivery, rp_error *error);
void rp_delivery_release(rp_delivery *delivery);

/* Starts the writes. Each holds the entry until it ends. */
void rp_delivery_write(rp_delivery *delivery);
/* To the sinks whose `takes_buffers` is as given. */
void rp_delivery_commit(rp_delivery *delivery, bool takes_buffers);
/* Adds the tasks' counts and failures to the record, and lends it their notes until the next call. */
void rp_delivery_fill_record(rp_delivery *delivery, rp_set_record *record);

/* One sink's part of a record's notes. */
rp_bytes rp_sink_notes(const rp_sinks *sinks, const rp_sink *sink, rp_bytes notes);

#endif
