/* A plan: passes that read and write typed buffers, and the values that they are given. A buffer is a port,
 * which each set has its own of and the host sees; or scratch, which only later passes read. */
#ifndef RP_PLAN_PLAN_H
#define RP_PLAN_PLAN_H

#include "plan/graph.h"
#include "plan/pass.h"
#include "plan/request.h"

typedef enum rp_role {
    RP_PORT_INPUT,
    RP_PORT_SAVED,
    RP_PORT_LIST,
    RP_PORT_MASK,    /* which of the next port's samples are valid */
    RP_PORT_HANDOFF, /* floats from a branch, for a second job */
    RP_PORT_COLOURS, /* the first cameras' images before pairs are joined, in 8 bits; see takes_colours */
    RP_PORT_BATCH,   /* see batch.h */
    RP_PORT_RESULT,
} rp_role;

/* In a port of lists each camera's image is an rp_list. */
typedef struct rp_list_form {
    const rp_list_kind *kind;
    int position; /* of its stage in the pipeline */
    int input;    /* of a kind that joins: the port of the lists that it reads */
    rp_columns columns;
} rp_list_form;

/* A batch's layout is that of its images, one below the other, but its samples are dense. RP_U16 stands for
 * float16. */
typedef struct rp_batch {
    rp_batch_form form;
    rp_selection cameras; /* among the result's */
} rp_batch;

/* Returns its bytes. */
size_t rp_batch_shape(const rp_batch *batch, const rp_layout *layout, size_t shape[4]);

/* One image or list of each camera, where they enter or leave the plan. */
typedef struct rp_port {
    rp_role role;
    int position;     /* of the stage that it belongs to, or RP_NONE */
    int node;         /* that fills it; RP_NONE if none does */
    bool merged;      /* it has one camera, RP_MERGED_NAME, instead of the rig's */
    bool is_input;    /* no stage has changed the result, and it shares the input's host memory */
    bool is_read;     /* a later stage takes its lists */
    int first_member; /* of a merged port: the camera whose frames give its images their names */
    int count;
    rp_layout *layouts;        /* a width of 0: the camera has no image here */
    rp_type origin;            /* the widest type that the default output would follow */
    rp_type depth;             /* of a result or a handoff; 0 for each image's default */
    const char **destinations; /* of a saved port's images; borrowed from the pipeline */
    rp_list_form *list;        /* NULL unless it is a port of lists */
    rp_batch *batch;           /* NULL unless that is its role */
} rp_port;

/* A node's images, kept on the device from the pass that stores them to the last that reads them. */
typedef struct rp_scratch {
    int node;
    int first_pass, last_pass;
    int block;    /* its memory, which it shares with scratch of other lifetimes */
    size_t table; /* where its device table lies among the values */
} rp_scratch;

/* Where one step of one camera finds its values. */
typedef struct rp_binding {
    int node, camera;
    size_t offset;
    rp_storage storage; /* of a store; zeroed for the node's own operation */
    bool has_levels;    /* as in rp_step; the binding before it is the curve's */
} rp_binding;

/* Plans of one pipeline have the same ports for any layouts, though not always the same passes. */
typedef struct rp_plan {
    rp_graph graph;
    rp_pass *passes;
    rp_port *ports;      /* the first is the input, the last the result; they are buffers 0, 1, ... */
    rp_scratch *scratch; /* the buffers after those */
    int pass_count, port_count, scratch_count, block_count;
    bool *needed;            /* by camera: some merge or pair is skipped in a set without it */
    bool trusts_container;   /* a curve or 8 bits take an integer container's top for white */
    bool leaves_input_depth; /* by default some images get another type or scale than their input has */
    bool reads_tags;         /* some values must be brought up to date for every set */

    rp_text values; /* of all passes */
    rp_binding *bindings;
    int binding_count;
    size_t packed_bytes; /* of the values with the small tables; see values.h */
} rp_plan;

void rp_plan_free(rp_plan *plan); /* NULL is allowed */

/* Whether the port is filled in a set that has these cameras. It is not if it depends on a merge that lacks
 * one. With NULL, all are there. */
bool rp_plan_fills(const rp_plan *plan, int port, const bool *present);

/* For a port that is filled: whether the set has the frames that the camera's image there is made from. */
static inline bool rp_port_has_frames_for(const rp_plan *plan, const rp_port *port, int camera,
                                          const bool *present) {
    return port->merged || rp_has_frames_for(&plan->graph.nodes[port->node], camera, present);
}

/* Whether the camera has an image in the port of no plan at all. */
static inline bool rp_port_drops(const rp_plan *plan, const rp_port *port, int camera) {
    return port->node != RP_NONE && !rp_port_has_frames_for(plan, port, camera, NULL);
}

static inline rp_port *rp_plan_result(const rp_plan *plan) {
    return &plan->ports[plan->port_count - 1];
}

/* NULL if the pipeline makes none. */
static inline rp_port *rp_plan_batch(const rp_plan *plan) {
    return plan->port_count > 1 && rp_plan_result(plan)[-1].batch ? rp_plan_result(plan) - 1 : NULL;
}

/* The port that has this one's masks; RP_NONE if there is none. */
static inline int rp_mask_port(const rp_plan *plan, int port) {
    return port > 0 && plan->ports[port - 1].role == RP_PORT_MASK ? port - 1 : RP_NONE;
}

rp_layout rp_stored_layout(const rp_camera_state *camera, rp_storage storage);
/* As it is kept for later passes. */
static inline rp_layout rp_kept_layout(const rp_camera_state *camera) {
    return rp_stored_layout(camera, (rp_storage){.type = camera->stored});
}

/* What a block of scratch memory must hold for the camera. */
size_t rp_block_bytes(const rp_plan *plan, int block, int camera);

/* The binding's map, table, state or work memory. Its `map` is NULL if there is none. */
rp_map_use rp_map_use_of(const rp_plan *plan, const rp_binding *binding);
/* Sets `is_used` in the maps that the plan uses and in no others, and returns the device memory that they
 * take. */
size_t rp_plan_mark_maps(const rp_plan *plan, rp_maps *maps);

#endif
