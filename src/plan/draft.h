/* One camera's chain while its pass is being put together. */
#ifndef RP_PLAN_DRAFT_H
#define RP_PLAN_DRAFT_H

#include "plan/plan.h"

typedef struct rp_draft {
    rp_layout input; /* as it is stored */
    int tiles;       /* of a launch of its own */
    bool stores;
    rp_chain chain;
    rp_binding bindings[RP_MAX_STEPS]; /* their offsets count from the entry's header */
} rp_draft;

void rp_draft_begin(rp_draft *draft, const rp_camera_state *input);
/* The camera's operation at the node, which takes images of the layout `input`. */
void rp_draft_add(rp_draft *draft, const rp_graph *graph, int node, int camera, const rp_layout *input,
                  int mode);
/* A store of the camera's images at the node, into the pass's output number `output`. */
void rp_draft_store(rp_draft *draft, const rp_graph *graph, int node, int camera, rp_storage storage,
                    int output);

/* Makes the draft the camera's entry in the pass, with room among the plan's values. `result` is what the
 * chain gives, and `capacity` that of the plan's bindings. */
int rp_add_entry(rp_plan *plan, size_t *capacity, rp_pass *pass, int camera, rp_draft *draft,
                 const rp_layout *result, rp_error *error);

#endif
