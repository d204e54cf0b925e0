/* The public call that times workloads, through the same planner, engine and ring as a job. */
#include "api/context.h"
#include "capture/publish.h"
#include "exec/adapt.h"
#include "exec/open.h"
#include "exec/slot.h"
#include "plan/effort.h"
#include "ring/ring.h"
#include "tools/bench_timing.h"
#include "tools/bench_workloads.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Several sets take turns, so that none finds its frames in a cache. */
enum { ROTATED_SETS = 3 };

/* Zeros until the run's first trial has measured them. */
typedef struct rates {
    double seconds_a_byte; /* of a copy */
    double operations_a_second;
    rp_backend *backend; /* the first trial's, kept so that a GPU need not start again for each */
} rates;

typedef struct trial {
    const rp_workload *workload;
    rp_bench_rig rig;
    rp_script *pipeline;
    rp_engine engine;
    rp_slot slots[ROTATED_SETS];
    rp_ring *ring;
    int turn;
    double seconds, limit;
    rates *rates;
} trial;

static int parse_stages(trial *run, rp_error *error) {
    const char *stages = run->workload->stages;
    if (run->workload->is_users)
        return rp_script_parse(stages, &run->pipeline, error);
    RP_TRY(rp_bench_rig_write_files(&run->rig, stages, error));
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

static int change_values(trial *run, rp_frameset *set, rp_error *error) {
    if (run->workload->manner == RP_BENCH_TAGGED) {
        for (int camera = 0; camera < set->count; camera++)
            set->frames[camera].tags.colour = rp_bench_rig_tags(&run->rig, camera, run->turn);
        return rp_engine_follow(&run->engine, set, RP_ALL_CAMERAS, error);
    }
    char gains[32];
    snprintf(gains, sizeof gains, "1.9%03d,1,1.4", run->turn % 1000);
    return rp_engine_change(&run->engine, "wb", gains, error);
}

/* As a ring does it: the slot is free again, takes the values, and its passes wait for those. */
static int change_and_launch(void *user, rp_error *error) {
    trial *run = user;
    rp_slot *slot = &run->slots[run->turn % ROTATED_SETS];
    rp_backend *backend = slot->backend;
    RP_TRY(change_values(run, slot->ports, error));
    RP_TRY(rp_slot_wait(slot, &run->engine, error));
    int status = rp_slot_upload_values(slot, &run->engine, error);
    if (status < 0)
        return status;
    RP_TRY(backend->ops->record(backend, RP_QUEUE_UPLOAD, slot->events[RP_UPLOADED], error));
    RP_TRY(backend->ops->queue_wait(backend, RP_QUEUE_COMPUTE, slot->events[RP_UPLOADED], error));
    RP_TRY(launch_next_set(run, error));
    return backend->ops->record(backend, RP_QUEUE_COMPUTE, slot->events[RP_COMPLETE], error);
}

/* The images that enter and leave, the maps, and the history of stages over time, each moved once. */
static size_t fewest_bytes(const rp_engine *engine) {
    const rp_plan *plan = engine->plan;
    size_t bytes = 0;
    for (const rp_port *port = plan->ports; port < plan->ports + plan->port_count; port++)
        bytes += port->list ? 0 : port_bytes(port);
    for (int i = 0; i < engine->maps.count; i++)
        bytes += rp_layout_bytes(&engine->maps.all[i]->image.layout);
    for (int i = 0; i < plan->binding_count; i++) {
        rp_map_use use = rp_map_use_of(plan, &plan->bindings[i]);
        bytes += use.state_planes ? rp_state_bytes(&use) : 0;
    }
    return bytes;
}

typedef struct filling {
    rp_capture *source;
    rp_frameset *set;
    int index;
} filling;

static void try_filling(void *user, int64_t camera, int worker) {
    (void)worker;
    const filling *job = user;
    rp_error ignored;
    rp_capture_load(job->source, (int)camera, &(rp_frame_ref){.index = job->index}, job->set, &ignored);
}

/* What fails on the pool fails again here, and is reported. */
static int fill_set(trial *run, int index, rp_error *error) {
    filling job = {&run->rig.source, run->slots[index].ports, index};
    rp_pool_loop(run->engine.request.pool, job.set->count, try_filling, &job);
    for (int camera = 0; camera < job.set->count; camera++)
        if (!job.set->frames[camera].present)
            RP_TRY(rp_capture_load(job.source, camera, &(rp_frame_ref){.index = index}, job.set, error));
    return RP_OK;
}

static int time_on_device(trial *run, rp_error *error) {
    rp_engine *engine = &run->engine;
    rates *machine = run->rates;
    if (!machine->seconds_a_byte) {
        RP_TRY(rp_time_copied_byte(engine->backend, engine->request.pool, &machine->seconds_a_byte, error));
        machine->operations_a_second = engine->backend->ops->arithmetic_rate(engine->backend);
        machine->backend = engine->backend;
        machine->backend->sharers++;
    }
    run->limit = fmax((double)fewest_bytes(engine) * machine->seconds_a_byte,
                      rp_count_operations(engine->plan) / machine->operations_a_second);

    RP_TRY(rp_engine_start(engine, error));
    for (int set = 0; set < ROTATED_SETS; set++) {
        rp_slot *slot = &run->slots[set];
        RP_TRY(rp_slot_init(slot, engine, error));
        RP_TRY(fill_set(run, set, error));
        RP_TRY(rp_slot_submit(slot, engine, error));
        RP_TRY(rp_slot_wait(slot, engine, error));
    }
    return rp_time_work(engine->backend,
                        run->workload->manner == RP_BENCH_ON_DEVICE ? launch_next_set : change_and_launch,
                        run, &run->seconds, error);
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

static int refuse_host_stages(const rp_script *script, rp_error *error) {
    for (int i = 0; i < script->count; i++)
        if (rp_has_shape(script->stages[i].stage, RP_SHAPE(END)))
            return rp_fail(
                error, RP_ERROR_INVALID,
                "%s works on the host, over a whole run; time the stages before and after it apart",
                rp_stage_entries[script->stages[i].stage].name);
    return RP_OK;
}

/* A pipeline that ends by measuring or saving is timed without a further image. */
static bool gives_result(const rp_script *script) {
    return !script->count || rp_stage_of(&script->stages[script->count - 1])->effect != RP_ONLY_READS;
}

static double pixels_of(const rp_bench_rig *rig) {
    double pixels = 0;
    for (int i = 0; i < rig->source.camera_count; i++)
        pixels += (double)rig->layouts[i].width * rig->layouts[i].height;
    return pixels;
}

static int run_trial(trial *run, rp_context *context, rp_pool *pool, rp_text *table) {
    const rp_workload *load = run->workload;
    rp_error *error = &context->error;
    rp_bench_rig_init(&run->rig, &load->shape);
    run->rig.has_spots = strstr(load->stages, "spots ");
    RP_TRY(parse_stages(run, error));
    RP_TRY(refuse_host_stages(run->pipeline, error));
    rp_plan_request request = {.pipeline = run->pipeline,
                               .options = &context->options,
                               .names = run->rig.names,
                               .layouts = run->rig.layouts,
                               .camera_count = run->rig.source.camera_count,
                               .result_type = load->result,
                               .drops_result = !gives_result(run->pipeline),
                               .pool = pool,
                               .log = table->length ? NULL : &context->log};
    RP_TRY(rp_engine_open(&run->engine, &request, load->manner == RP_BENCH_STREAMING, error));
    rp_bench_rig_remove_files(&run->rig);
    const rp_backend *backend = run->engine.backend;
    if (!table->length)
        rp_text_print(table, "# %s (%s)\n# %-22s %10s %10s %9s %9s\n", backend->name, backend->device,
                      "workload", "ms per set", "limit, ms", "of limit", "Gpixel/s");
    if (load->manner == RP_BENCH_STREAMING && strcmp(backend->name, "cpu") == 0) {
        rp_text_print(table, "# %s: the CPU has no bus to cross\n", load->name);
        return RP_OK;
    }
    RP_TRY(load->manner == RP_BENCH_STREAMING ? time_stream(run, error) : time_on_device(run, error));
    rp_text_print(table, "%-24s %10.4f %10.4f %8.1f%% %9.2f\n", load->name, 1e3 * run->seconds,
                  1e3 * run->limit, 100 * run->limit / run->seconds,
                  1e-9 * pixels_of(&run->rig) / run->seconds);
    return RP_OK;
}

static int time_workload(const rp_workload *load, rp_context *context, rp_pool *pool, rates *machine,
                         rp_text *table) {
    trial *run = calloc(1, sizeof *run);
    if (!run)
        return rp_fail_memory(&context->error);
    run->workload = load;
    run->rates = machine;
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

int rp_bench(rp_context *context, const char *const *workloads, int workload_count, const char **text) {
    rp_workload chosen[RP_MAX_WORKLOADS];
    rp_text table = {0};
    rp_pool *pool = NULL;
    rates machine = {0};
    int count = rp_choose_workloads(&context->options, workloads, workload_count, chosen, &context->error);
    int status = count < 0 ? count : rp_pool_open((int)context->options.threads, &pool, &context->error);
    for (int i = 0; status == RP_OK && i < count; i++)
        status = time_workload(&chosen[i], context, pool, &machine, &table);
    rp_backend_close(machine.backend);
    rp_pool_close(pool);
    return rp_context_answer(context, status, &table, text);
}
