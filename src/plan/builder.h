/* Fuses steps into passes: decides where a pass ends, and lays out the ports that it stores. */
#ifndef RP_PLAN_BUILDER_H
#define RP_PLAN_BUILDER_H

#include "plan/plan.h"

/* A camera at the present point of the pipeline. */
typedef struct rp_strand {
    rp_layout layout;   /* with the type of the source, on which the default output depends */
    bool approximate;   /* a stage's results were, so a tie in rounding means nothing */
    bool unpredictable; /* which samples are invalid depends on the frames' content */
    bool left_out;      /* of the present launch of its own */
    rp_draft draft;
} rp_strand;

typedef struct rp_builder {
    rp_plan *plan;
    bool fuse, merged;
    rp_strand *strands;
    int count, first_member;
    int source;     /* the pass that stored the images last, or RP_FROM_INPUT */
    int first_list; /* the port of the present stage's first list */

    /* The open pass. */
    rp_pass pass;
    rp_text title;
    int step_count; /* of the longest chain, at most */
    const void *last_stage;
    unsigned shapes;
    bool has_state;
} rp_builder;

/* Release the builder also after a failure. */
int rp_builder_init(rp_builder *builder, const rp_plan_request *request, rp_error *error);
void rp_builder_release(rp_builder *builder);

/* Makes way for one more step of each camera, of these shapes: ends the open pass if they cannot join it, and
 * adds the port for an output. */
int rp_builder_begin_steps(rp_builder *builder, const rp_invocation *stage, unsigned shapes, bool has_state,
                           rp_error *error);
/* Whether a launch of its own would find floats in some camera's buffer. */
bool rp_builder_holds_floats(const rp_builder *builder);
/* For a launch of its own, in place of rp_builder_begin_steps: has the images stored, those of `cameras` as
 * `type` unless that is 0. */
int rp_builder_begin_alone(rp_builder *builder, const rp_invocation *stage, const rp_selection *cameras,
                           rp_type type, rp_error *error);
/* Once its steps are added. If it `writes`, later passes read its images, and copies of the other cameras'.
 */
int rp_builder_end_alone(rp_builder *builder, bool writes, rp_error *error);
int rp_builder_add_port(rp_builder *builder, rp_role role, rp_port **port, rp_error *error);
/* Leaves one strand, with this layout, in place of all. Those not selected end here. */
int rp_builder_merge(rp_builder *builder, const rp_selection *members, const rp_layout *layout,
                     rp_error *error);
/* Into the port that was added last. A type of 0 is the camera's default. */
void rp_builder_store(rp_builder *builder, int camera, rp_type type, const char *destination);

/* Stores the result and hands the plan over. */
int rp_builder_finish(rp_builder *builder, const rp_plan_request *request, rp_plan **plan, rp_error *error);

#endif
