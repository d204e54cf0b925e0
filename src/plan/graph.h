/* A pipeline as a graph, before any fusing. A node is one phase of a stage, for all of its cameras. It takes
 * the images of one earlier node, and any number of later ones may take its own. */
#ifndef RP_PLAN_GRAPH_H
#define RP_PLAN_GRAPH_H

#include "plan/expression/expression.h"
#include "plan/maps.h"

#include <stdalign.h>

#define RP_MERGED_NAME "combined"

enum { RP_NONE = -1, RP_DECODING = -2 };

typedef enum rp_node_kind {
    RP_NODE_INPUT,  /* the first, and only that */
    RP_NODE_STEP,   /* may share a pass with its neighbours */
    RP_NODE_LAUNCH, /* takes a launch of its own, and reads stored images */
    RP_NODE_STORE,  /* ends a pass: stores the images in its port, or else in the types that a launch needs */
} rp_node_kind;

/* A stage's answer for one camera and phase. */
typedef struct rp_planned_phase {
    rp_phase phase;
    int number;
    rp_map *map; /* its map, table, state or work memory; may be NULL */
    alignas(16) char values[];
} rp_planned_phase;

/* What the stages up to a node may have done to a camera's samples. */
enum {
    RP_COMPUTED_SAMPLES = 1,  /* they are no longer copies of the source's */
    RP_APPROXIMATED = 2,      /* so a tie in rounding means nothing */
    RP_INVALIDATED = 4,       /* some may be invalid, */
    RP_UNPREDICTABLE = 8,     /* and which ones depends on the frames' content */
    RP_MOVED_SATURATION = 16, /* what the sensor clipped is not at white */
    RP_RAN_USER_KERNEL = 32,  /* so there can be no dry run, as that is done on the CPU */
};

/* How an image is put into a buffer. */
typedef struct rp_storage {
    rp_type type; /* 0 if it is not */
    bool scales;  /* white becomes the type's top */
    bool is_mask; /* it holds 255 for a valid sample, and 0 for an invalid one */
} rp_storage;

/* One camera at a node. */
typedef struct rp_camera_state {
    rp_layout layout; /* of its image; the type is the source's, on which the default output depends */
    rp_type stored;   /* the type that the image has when it is kept for later passes */
    rp_storage port;  /* in the node's port */
    bool has_mask;    /* in that port's mask */
    unsigned effects; /* the bits above */
    rp_pairing pairing;
    bool is_joined;  /* its image is made from a pair, */
    int second;      /* with this camera's frame */
    bool is_dropped; /* it has gone no further than a stage that joins pairs, and has no image in any plan */

    rp_planned_phase *planned; /* NULL if the stage is not for this camera */
    rp_map *file_map;          /* that an option names */
    rp_expression *expression;
    bool is_stale; /* the layout or the values are newer than those in the plan's passes and ports */
} rp_camera_state;

typedef struct rp_node {
    rp_node_kind kind;
    int input; /* the node whose images it takes */
    int end;   /* the nodes that depend on it are those after it, up to but without this one */

    int position;       /* of its stage in the pipeline; or RP_DECODING, or RP_NONE */
    unsigned shapes;    /* of its cameras' operations */
    bool prepares;      /* its phases come from the stage's `prepare` */
    bool had_dry_run;   /* and were given one */
    bool reads_floats;  /* as in rp_setup */
    int selected_count; /* likewise */
    int first_list;     /* the port of the stage's first list, or RP_NONE */
    int list_input;     /* the port of the list that it reads, or RP_NONE */
    int port;           /* that it fills with images or a list, or RP_NONE */
    char *user_path, *user_source;

    int *members; /* of a merge: which of the input's cameras it takes */
    int member_count;
    bool has_prepared_members; /* as in rp_setup */
    int merge;                 /* the first merge on the way here, this node included; 0 if there is none */
    int first_member;          /* after a merge: the rig's camera whose frames give the images their names */

    rp_camera_state *cameras; /* the rig's, or after a merge the one */
    int count;
} rp_node;

/* Starts zeroed. Adding a node may move the others. */
typedef struct rp_graph {
    rp_node *nodes;
    int count;
    size_t capacity;
} rp_graph;

/* Appends a node in which `count` cameras have no images; or, if that is 0, in which those of `input` go on
 * unchanged. `input` must be the last node, or one that it depends on. */
int rp_graph_add(rp_graph *graph, rp_node_kind kind, int input, int count, rp_node **node, rp_error *error);
void rp_graph_free(rp_graph *graph);

/* Whether a set that has these cameras gives the camera an image at the node, which comes before any merge.
 * With NULL, all are there. */
static inline bool rp_has_frames_for(const rp_node *node, int camera, const bool *present) {
    const rp_camera_state *own = &node->cameras[camera];
    return !own->is_dropped && (!present || (present[camera] && (!own->is_joined || present[own->second])));
}

/* Whether the node runs for such a set: it does if some chain through it has all that its merges need, and
 * one whole pair if it joins pairs. */
bool rp_graph_runs(const rp_graph *graph, int node, const bool *present);

bool rp_graph_joins_pairs(const rp_graph *graph);

/* The camera's phase; NULL if the node leaves the camera alone. */
static inline const rp_phase *rp_phase_at(const rp_node *node, int camera) {
    const rp_planned_phase *planned = node->cameras[camera].planned;
    return planned && !planned->phase.passes_through ? &planned->phase : NULL;
}

/* The phase of the first camera that has one; NULL if none has. */
const rp_phase *rp_first_phase(const rp_node *node);

static inline bool rp_is_leaf(const rp_graph *graph, int node) {
    return graph->nodes[node].end == node + 1;
}

#endif
