/* Runs a stage's step on the host between two of its passes, and withdraws the frames that fail there. */
#ifndef RP_EXEC_HOST_STEP_H
#define RP_EXEC_HOST_STEP_H

#include "exec/engine.h"

/* A frame that has failed after its set was submitted. */
typedef struct rp_late_failure {
    int node; /* where; 0 if it has not failed */
    char message[256];
} rp_late_failure;

/* A set under way. */
typedef struct rp_running_set {
    const rp_frameset *input;
    rp_frameset *ports;
    rp_late_failure *failures; /* by camera of the rig */
    rp_event *event;           /* for the step's own use */
} rp_running_set;

/* Call it once the node's pass is launched. It does nothing unless the node has such a step, and else waits
 * for the device. A frame that fails becomes absent in the ports that depend on the node. */
int rp_run_host_step(rp_engine *engine, int node, const rp_running_set *set, rp_error *error);

#endif
