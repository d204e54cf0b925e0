/* Fills one ring entry's input with its set's frames, by tasks on the pool. */
#ifndef RP_RING_LOADING_H
#define RP_RING_LOADING_H

#include "exec/engine.h"
#include "ring/rotation.h"
#include "ring/set_record.h"

/* Set all but the last. */
typedef struct rp_loading {
    rp_capture *source;
    const rp_engine *engine;
    rp_rotation *rotation;
    int entry;
    const rp_frame_ref *refs;
    rp_frameset *set;
    /* Once for each present ref, on any thread. */
    void (*end)(void *user, int entry, int camera, int status, const rp_error *error);
    void *user;
    bool takes_stamps;

    struct rp_load *loads; /* by camera */
} rp_loading;

int rp_loading_init(rp_loading *loading, rp_error *error);
void rp_loading_release(rp_loading *loading);

/* Starts the tasks. Each holds the entry until it ends. */
void rp_loading_start(rp_loading *loading);
/* Adds the frames' stamps and the time that they took. */
void rp_loading_fill_record(const rp_loading *loading, rp_set_record *record);

/* Into how many tasks a whole set falls. */
int rp_count_load_tasks(const rp_engine *engine, const rp_capture *source);

#endif
