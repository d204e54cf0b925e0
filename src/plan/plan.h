/* From a pipeline and a rig's layouts to checked passes, and the ports of images between them. */
#ifndef RP_PLAN_PLAN_H
#define RP_PLAN_PLAN_H

#include "plan/pass.h"
#include "plan/script.h"

#define RP_MERGED_NAME "combined"

typedef enum rp_role { RP_PORT_INPUT, RP_PORT_SCRATCH, RP_PORT_SAVED, RP_PORT_LIST, RP_PORT_RESULT } rp_role;

/* In a port of lists each camera's image is an rp_list. */
typedef struct rp_list_form {
    const rp_list_kind *kind;
    int position; /* of its stage in the pipeline */
    rp_columns columns;
} rp_list_form;

/* One image of each camera, at one point of the pipeline. */
typedef struct rp_port {
    rp_role role;
    bool merged;      /* it has one camera, RP_MERGED_NAME, instead of the rig's */
    int first_member; /* of a merged port: the camera whose frames give its images their names */
    int count;
    rp_layout *layouts;        /* a width of 0: the camera has no image here */
    const char **destinations; /* of a saved port's images; borrowed from the pipeline */
    bool is_input;             /* no stage has changed the result, and it shares the input's host memory */
    rp_list_form *list;        /* NULL unless it is a port of lists */
} rp_port;

/* Plans of one pipeline have the same ports for any layouts, though not always the same passes. */
typedef struct rp_plan {
    rp_pass *passes;
    rp_port *ports;   /* the first is the input, the last the result */
    rp_port *scratch; /* by pass: the images that it leaves for later ones, if any */
    int pass_count, port_count;
    bool *needed;   /* by camera: some merge is skipped in a set without it */
    rp_type origin; /* the widest type that the default output would follow */
} rp_plan;

typedef struct rp_plan_request {
    const rp_script *pipeline;
    const rp_options *options;
    const char *const *names;
    const rp_layout *layouts; /* a width of 0: the camera has given no frame yet */
    int camera_count;
    rp_type origin;      /* the type that the default output follows; 0 for each camera's own */
    rp_type result_type; /* 0 for each camera's default */
    bool drops_result;   /* nothing will read it, so it need not be copied from where it last was */
    bool lends_result;   /* only the host will read it, so it may be the input itself */
    bool is_live;        /* its frames will not wait */
    rp_maps *maps;       /* must outlive the plan */
    rp_pool *pool;
    const rp_log *log; /* may be NULL */
    /* Runs the first `stages` stages on frames without invalid samples, and gives each camera's result as
     * floats, for the caller to free, also after a failure. May be NULL. */
    int (*rehearse)(const struct rp_plan_request *request, int stages, rp_image *results, rp_error *error);
} rp_plan_request;

int rp_plan_make(const rp_plan_request *request, rp_plan **plan, rp_error *error);
/* An empty one, with room for any pipeline of that length; NULL if memory ran out. */
rp_plan *rp_plan_allocate(size_t stages, size_t cameras);
/* Whether the port is filled in a set that has these cameras. It is not if it depends on a merge that lacks
 * one. */
bool rp_plan_fills(const rp_plan *plan, int port, const bool *present);
/* The map's first use; NULL if there is none. */
const rp_map_use *rp_plan_find_use(const rp_plan *plan, const rp_map *map);
void rp_plan_free(rp_plan *plan); /* NULL is allowed */

#endif
