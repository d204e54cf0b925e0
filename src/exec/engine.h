/* A pipeline made ready on a back end: its plan, compiled passes, maps and scratch buffers. Frame sets pass
 * through it in slots. */
#ifndef RP_EXEC_ENGINE_H
#define RP_EXEC_ENGINE_H

#include "core/frameset.h"
#include "plan/plan.h"

typedef struct rp_ready_pass {
    rp_program *program;
    rp_buffer tiles, members, values;
    int tile_count;
    rp_buffer tallies;   /* if it measures: each camera's, and as many zeros to clear them with */
    rp_frameset scratch; /* what it leaves for the next pass; the buffers are the engine's */
} rp_ready_pass;

typedef struct rp_engine {
    rp_plan_request request;
    const char *text; /* the pipeline's, which any thread may read */
    rp_maps maps;
    rp_backend *backend;
    rp_residence transfer; /* of the frames that the host reads or writes */
    bool keeps_result;     /* otherwise the result stays on the device */

    rp_plan *plan;
    bool is_ready;         /* the device has all that the plan needs */
    rp_ready_pass *passes; /* as many as the longest plan so far has had */
    int pass_count;
    rp_buffer *scratch; /* two for each camera; passes write them in turn */
    rp_buffer clipped;
    int64_t launches;
} rp_engine;

/* The one that the options ask for. */
int rp_open_backend(const rp_options *options, rp_pool *pool, const rp_log *log, rp_backend **backend,
                    rp_error *error);

/* Opens the back end, and plans. Takes no device memory yet. The request's maps are
 * ignored; what else it points to, the layouts aside, must outlive the engine. Close it also after a failure.
 */
int rp_engine_open(rp_engine *engine, const rp_plan_request *request, bool keeps_result, rp_error *error);
/* Compiles the plan's passes, and puts what they read on the device. */
int rp_engine_start(rp_engine *engine, rp_error *error);
void rp_engine_close(rp_engine *engine); /* a zeroed engine is allowed */

/* Plans for other layouts, and changes nothing. */
int rp_engine_try_plan(rp_engine *engine, const rp_layout *layouts, rp_plan **plan, rp_error *error);
/* Waits for the work in flight, and goes on with this plan, which it takes over. */
int rp_engine_switch_plan(rp_engine *engine, rp_plan *plan, rp_error *error);

/* The same with a changed pipeline, which must then outlive the engine or the next such call. After a failure
 * it goes on as it was, if it is still ready. */
int rp_engine_switch_script(rp_engine *engine, const rp_script *script, rp_error *error);

rp_residence rp_engine_residence(const rp_engine *engine, const rp_port *port);

#endif
