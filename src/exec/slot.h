/* The buffers and events of one frame set in flight, and its way over the device. */
#ifndef RP_EXEC_SLOT_H
#define RP_EXEC_SLOT_H

#include "exec/host_step.h"

/* Where each queue begins and ends its work on the set. */
typedef enum rp_milestone {
    RP_UPLOADING,
    RP_UPLOADED,
    RP_COMPUTING,
    RP_COMPUTED,
    RP_DOWNLOADING,
    RP_COMPLETE,
    RP_MILESTONES,
} rp_milestone;

typedef struct rp_slot {
    rp_backend *backend;
    rp_frameset *ports; /* numbered as the plan's, so the first is the input */
    int port_count;
    rp_event *events[RP_MILESTONES], *host_event;
    rp_late_failure *failures; /* of the set that was launched last, by camera of the rig */
    /* The set's own copy of the plan's values, and the engine's revision that it is of. */
    rp_buffer values_on_host, values;
    int64_t revision;
} rp_slot;

/* Allocates for the plan's layouts. Release the slot also after a failure. */
int rp_slot_init(rp_slot *slot, rp_engine *engine, rp_error *error);
/* The same with only the result, the lists, RP_UPLOADED and RP_COMPLETE; the frames are allocated when they
 * are needed. */
int rp_slot_init_for_results(rp_slot *slot, rp_engine *engine, rp_error *error);
void rp_slot_release(rp_slot *slot); /* a zeroed slot is allowed */

/* Queues the upload of the present frames, each pass, and the download. The frames must have the plan's
 * layouts, and nothing may touch the slot until rp_slot_wait has returned. */
int rp_slot_submit(rp_slot *slot, rp_engine *engine, rp_error *error);
int rp_slot_wait(const rp_slot *slot, const rp_engine *engine, rp_error *error);
/* After that: for how long the set was being copied, in either direction, and computed. */
int rp_slot_seconds(const rp_slot *slot, double *transfer, double *compute, rp_error *error);

/* The parts of a submission, for an input that is on the device already. The first two queue uploads; the
 * first gives RP_AGAIN if the slot has the values already. */
int rp_slot_upload_values(rp_slot *slot, const rp_engine *engine, rp_error *error);
int rp_slot_publish_outputs(rp_slot *slot, const rp_engine *engine, const rp_frameset *input,
                            rp_error *error);
int rp_slot_launch(const rp_slot *slot, rp_engine *engine, const rp_frameset *input, rp_error *error);

/* For rp_plan_fills and rp_graph_runs: which cameras the set has, in `room`; or NULL if it has all that
 * merges need. */
const bool *rp_presence(const rp_plan *plan, const rp_frameset *set, bool room[RP_MAX_CAMERAS]);

#endif
