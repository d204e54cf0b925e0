/* Runs a stage's host half for one camera and phase, and turns what it asks for into a step. */
#ifndef RP_PLAN_PHASE_H
#define RP_PLAN_PHASE_H

#include "plan/builder.h"

#include <stdalign.h>

/* A whole chain's values must fit in the GPU's shared memory, beside a stencil's tile. */
enum { RP_MOST_VALUE_BYTES = 320 };

/* The stage at hand. */
typedef struct rp_stage_use {
    const rp_plan_request *request;
    rp_builder *builder;
    const rp_invocation *invocation;
    const char *const *names; /* of the cameras that there are at this point */
    bool reads_floats;        /* as in rp_setup */
} rp_stage_use;

/* Starts zeroed, but for the phase and, in `setup`, the members and the rehearsal. */
typedef struct rp_phase {
    rp_setup setup;
    alignas(16) char values[RP_MOST_VALUE_BYTES];
    rp_map *map;
    const char *destination;
    rp_expression *expression; /* to be freed, unless a step has taken it */
} rp_phase;

/* Lists the file that the camera's first phase needs as a map, if any, so that all can be read side by side.
 */
int rp_request_map(const rp_stage_use *use, int camera, rp_map **map, rp_error *error);
/* The stage's expression, over these inputs; NULL if it has none. */
int rp_read_expression(const rp_stage_use *use, int camera, rp_expression_inputs inputs,
                       rp_expression **expression, rp_error *error);

/* Changes nothing in the builder. `camera` may be that of a merge which is yet to be made. */
int rp_set_up_phase(const rp_stage_use *use, rp_set_up *set_up, int camera, const rp_layout *layout,
                    rp_phase *phase, rp_error *error);
/* The builder must have made way for it. */
int rp_add_phase(const rp_stage_use *use, int camera, rp_phase *phase, rp_error *error);

#endif
