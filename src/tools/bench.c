/* The public call that times the standard workloads, through the same planner, engine and ring as a job. */
#include "api/context.h"
#include "capture/publish.h"
#include "exec/adapt.h"
#include "exec/open.h"
#include "exec/slot.h"
#include "ring/ring.h"
#include "tools/bench_rig.h"
#include "tools/bench_timing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct workload {
    const char *name;
    rp_bench_shape shape;
    const char *stages; /* @ stands for the rig's folder */
    rp_type result;     /* 0 if it gives only lists */
    enum {
        ON_DEVICE,
        CHANGING,  /* the same, with other gains for `wb` in every set */
        STREAMING, /* from host memory to host memory */
    } manner;
} workload;

#define LARGE                                                                                                \
    {                                                                                                        \
        RP_BAYER_RGGB, RP_U16, {                                                                             \
            { 8, 4096, 3000 }                                                                                \
        }                                                                                                    \
    }
#define LARGE_FLOAT_MAPS                                                                                     \
    {                                                                                                        \
        RP_BAYER_RGGB, RP_F32, {                                                                             \
            { 8, 4096, 3000 }                                                                                \
        }                                                                                                    \
    }
#define LARGE_MONO                                                                                           \
    {                                                                                                        \
        RP_BAYER_NONE, RP_U16, {                                                                             \
            { 8, 4096, 3000 }                                                                                \
        }                                                                                                    \
    }
#define MIXED                                                                                                \
    {                                                                                                        \
        RP_BAYER_RGGB, RP_U16, {                                                                             \
            {5, 2064, 1544}, {1, 160, 120}, {                                                                \
                2, 4095, 2999                                                                                \
            }                                                                                                \
        }                                                                                                    \
    }
#define SMALL                                                                                                \
    {                                                                                                        \
        RP_BAYER_RGGB, RP_U16, {                                                                             \
            { 64, 640, 512 }                                                                                 \
        }                                                                                                    \
    }
#define CALIBRATE "dark \"@/{cam}-dark.npy\" | flat \"@/{cam}-flat.npy\""
#define DEVELOP                                                                                              \
    CALIBRATE "| wb 1.9,1,1.4 | demosaic | ccm 1.6,-0.4,-0.2,-0.3,1.5,-0.2,0,-0.5,1.5 | gamma srgb"
#define UNDISTORT "undistort \"@/lens.yaml\""
#define SPOTS "spots threshold=1000"
#define NEAR "({cam0}+{cam1}+{cam2}+{cam3})"
#define FAR "({cam4}+{cam5}+{cam6}+{cam7})"

static const workload all_workloads[] = {
    {"calibrate-large", LARGE, CALIBRATE, RP_U16, ON_DEVICE},
    {"develop-large", LARGE, DEVELOP, RP_U8, ON_DEVICE},
    {"develop-changing-large", LARGE, DEVELOP, RP_U8, CHANGING},
    {"calibrate-float-large", LARGE_FLOAT_MAPS, CALIBRATE, RP_U16, ON_DEVICE},
    {"develop-mixed", MIXED, DEVELOP, RP_U8, ON_DEVICE},
    {"median-large", LARGE, "combine median", RP_U16, ON_DEVICE},
    {"calibrate-small", SMALL, CALIBRATE, RP_U16, ON_DEVICE},
    {"develop-small", SMALL, DEVELOP, RP_U8, ON_DEVICE},
    {"undistort-large", LARGE_MONO, UNDISTORT, RP_U16, ON_DEVICE},
    {"develop-undistort-large", LARGE, DEVELOP "|" UNDISTORT, RP_U8, ON_DEVICE},
    {"best-large", LARGE, "demosaic best", RP_U16, ON_DEVICE},
    {"expr-large", LARGE_MONO, "expr \"clip((v-64)*1.5, 0, white)\"", RP_U16, ON_DEVICE},
    {"math-large", LARGE_MONO, "math (" NEAR "-" FAR ")/(" NEAR "+" FAR ") range=-1,1", RP_U16, ON_DEVICE},
    {"stats-large", LARGE_MONO, "stats", 0, ON_DEVICE},
    {"normalize-large", LARGE_MONO, "normalize", RP_U16, ON_DEVICE},
    {"spots-large", LARGE_MONO, SPOTS, 0, ON_DEVICE},
    {"stream-large", LARGE, CALIBRATE, RP_U16, STREAMING},
};

/* Several sets take turns, so that none finds its frames in a cache. */
enum { ROTATED_SETS = 3 };

typedef struct trial {
    const workload *workload;
    rp_bench_rig rig;
    rp_script *pipeline;
    rp_engine engine;
    rp_slot slots[ROTATED_SETS];
    rp_ring *ring;
    int turn;
    double seconds, limit;
} trial;

static int parse_stages(trial *run, rp_error *error) {
    const char *stages = run->workload->stages;
    RP_TRY(rp_bench_rig_write_files(&run->rig, strstr(stages, CALIBRATE), error));
    rp_text text = {0};
    for (; *stages; stages++) {
        if (*stages != '@')
            rp_text_add(&text, stages, 1);
        for (const char *at = run->rig.folder; *stages == '@' && *at; at++)
            rp_text_add(&text, *at == '"' ? "\"\"" : at, 1 + (*at == '"'));
    }
    int status = text.failed ? rp_fail_memory(error) : rp_script_parse(text.data, &run->pipeline, error);
    free(text.data);
    return status;
}

static size_t port_bytes(const rp_port *port) {
    size_t bytes = 0;
    for (int camera = 0; camera < port->count; camera++)
        bytes += rp_layout_row_bytes(&port->layouts[camera]) * port->layouts[camera].height;
    return bytes;
}

static size_t result_bytes(const rp_engine *engine) {
    return port_bytes(&engine->plan->ports[engine->plan->port_count - 1]);
}

static int launch_next_set(void *user, rp_error *error) {
    trial *run = user;
    const rp_slot *slot = &run->slots[run->turn++ % ROTATED_SETS];
    return rp_slot_launch(slot, &run->engine, slot->ports, error);
}

/* As a ring does it: the slot is free again, takes the values, and its passes wait for those. */
static int change_and_launch(void *user, rp_error *error) {
    trial *run = user;
    rp_slot *slot = &run->slots[run->turn % ROTATED_SETS];
    rp_backend *backend = slot->backend;
    char gains[32];
    snprintf(gains, sizeof gains, "1.9%03d,1,1.4", run->turn % 1000);
    RP_TRY(rp_engine_change(&run->engine, "wb", gains, error));
    RP_TRY(rp_slot_wait(slot, &run->engine, error));
    int status = rp_slot_upload_values(slot, &run->engine, error);
    if (status < 0)
        return status;
    RP_TRY(backend->ops->record(backend, RP_QUEUE_UPLOAD, slot->events[RP_UPLOADED], error));
    RP_TRY(backend->ops->queue_wait(backend, RP_QUEUE_COMPUTE, slot->events[RP_UPLOADED], error));
    RP_TRY(launch_next_set(run, error));
    return backend->ops->record(backend, RP_QUEUE_COMPUTE, slot->events[RP_COMPLETE], error);
}

static int time_on_device(trial *run, rp_error *error) {
    rp_engine *engine = &run->engine;
    size_t bytes = port_bytes(&engine->plan->ports[0]) + result_bytes(engine);
    for (int i = 0; i < engine->maps.count; i++)
        bytes += rp_layout_bytes(&engine->maps.all[i]->image.layout);
    RP_TRY(rp_time_memory_limit(engine->backend, engine->request.pool, bytes, &run->limit, error));

    RP_TRY(rp_engine_start(engine, error));
    for (int set = 0; set < ROTATED_SETS; set++) {
        rp_slot *slot = &run->slots[set];
        RP_TRY(rp_slot_init(slot, engine, error));
        for (int camera = 0; camera < run->rig.source.camera_count; camera++)
            RP_TRY(
                rp_capture_load(&run->rig.source, camera, &(rp_frame_ref){.index = set}, slot->ports, error));
        RP_TRY(rp_slot_submit(slot, engine, error));
        RP_TRY(rp_slot_wait(slot, engine, error));
    }
    return rp_time_work(engine->backend,
                        run->workload->manner == CHANGING ? change_and_launch : launch_next_set, run,
                        &run->seconds, error);
}

static int time_stream(trial *run, rp_error *error) {
    enum { TIMED_SETS = 200 };
    static const rp_sinks none;
    rp_engine *engine = &run->engine;
    rp_bench_rig *rig = &run->rig;
    RP_TRY(rp_time_bus_limit(engine->backend, port_bytes(&engine->plan->ports[0]), result_bytes(engine),
                             &run->limit, error));
    RP_TRY(rp_ring_open(&rig->source, engine, &none, &run->ring, error));
    rig->sets_to_fill = rp_ring_slot_count(run->ring);
    rig->first_timed_set = 3 * rig->sets_to_fill;
    rig->source.set_count = rig->first_timed_set + TIMED_SETS;
    int status;
    while ((status = rp_ring_wait(run->ring, 1, error)) == RP_AGAIN)
        continue;
    run->seconds = (rig->last_at - rig->first_timed_at) / TIMED_SETS;
    return status == RP_END ? RP_OK : status;
}

static int run_trial(trial *run, rp_context *context, rp_pool *pool, rp_text *table) {
    const workload *load = run->workload;
    rp_error *error = &context->error;
    rp_bench_rig_init(&run->rig, &load->shape);
    run->rig.has_spots = strstr(load->stages, SPOTS);
    RP_TRY(parse_stages(run, error));
    rp_plan_request request = {.pipeline = run->pipeline,
                               .options = &context->options,
                               .names = run->rig.names,
                               .layouts = run->rig.layouts,
                               .camera_count = run->rig.source.camera_count,
                               .result_type = load->result,
                               .drops_result = !load->result,
                               .pool = pool,
                               .log = table->length ? NULL : &context->log};
    RP_TRY(rp_engine_open(&run->engine, &request, load->manner == STREAMING, error));
    rp_bench_rig_remove_files(&run->rig);
    const rp_backend *backend = run->engine.backend;
    if (!table->length)
        rp_text_print(table, "# %s (%s)\n# %-22s %10s %10s %9s %9s\n", backend->name, backend->device,
                      "workload", "ms per set", "limit, ms", "of limit", "Gpixel/s");
    if (load->manner == STREAMING && strcmp(backend->name, "cpu") == 0) {
        rp_text_print(table, "# %s: the CPU has no bus to cross\n", load->name);
        return RP_OK;
    }
    RP_TRY(load->manner == STREAMING ? time_stream(run, error) : time_on_device(run, error));
    rp_text_print(table, "%-24s %10.4f %10.4f %8.1f%% %9.2f\n", load->name, 1e3 * run->seconds,
                  1e3 * run->limit, 100 * run->limit / run->seconds,
                  1e-9 * (double)port_bytes(run->engine.plan->ports) / sizeof(uint16_t) / run->seconds);
    return RP_OK;
}

static int time_workload(const workload *load, rp_context *context, rp_pool *pool, rp_text *table) {
    trial *run = calloc(1, sizeof *run);
    if (!run)
        return rp_fail_memory(&context->error);
    run->workload = load;
    int status = run_trial(run, context, pool, table);
    if (status != RP_OK)
        rp_error_prepend(&context->error, "%s: ", load->name);
    rp_ring_close(run->ring);
    for (int i = 0; i < ROTATED_SETS; i++)
        rp_slot_release(&run->slots[i]);
    rp_engine_close(&run->engine);
    rp_script_free(run->pipeline);
    rp_bench_rig_remove_files(&run->rig);
    free(run);
    return rp_context_deliver(context, status);
}

static int choose_workload(const char *name, bool *chosen, rp_error *error) {
    rp_error_set(error, "unknown workload '%s'; there are:", name);
    for (int i = 0; i < RP_COUNT(all_workloads); i++) {
        if (strcmp(name, all_workloads[i].name) == 0) {
            chosen[i] = true;
            return RP_OK;
        }
        rp_error_append(error, " %s", all_workloads[i].name);
    }
    return RP_ERROR_INVALID;
}

int rp_bench(rp_context *context, const char *const *workloads, int workload_count, const char **text) {
    bool chosen[RP_COUNT(all_workloads)] = {0};
    rp_text table = {0};
    rp_pool *pool = NULL;
    int status = rp_pool_open((int)context->options.threads, &pool, &context->error);
    for (int i = 0; status == RP_OK && i < workload_count; i++)
        status = choose_workload(workloads[i], chosen, &context->error);
    for (int i = 0; status == RP_OK && i < RP_COUNT(all_workloads); i++)
        if (chosen[i] || !workload_count)
            status = time_workload(&all_workloads[i], context, pool, &table);
    rp_pool_close(pool);
    return rp_context_answer(context, status, &table, text);
}
