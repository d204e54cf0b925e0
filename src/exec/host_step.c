#include "exec/host_step.h"

#include "plan/phase.h"

#include <stdio.h>

/* The arrays are by camera of the node. */
typedef struct stepping {
    rp_engine *engine;
    const rp_node *node;
    const rp_host_step *step;
    const rp_running_set *set;
    void *memories[RP_MAX_CAMERAS];
    const void *values[RP_MAX_CAMERAS];
    int statuses[RP_MAX_CAMERAS];
} stepping;

/* Which of the rig's cameras still have their frames at the node. */
static void find_present(const rp_graph *graph, int node, const rp_running_set *set, bool *present) {
    for (int camera = 0; camera < set->input->count; camera++) {
        int failed = set->failures[camera].node;
        present[camera] = set->input->frames[camera].present &&
                          !(failed && node >= failed && node < graph->nodes[failed].end);
    }
}

static bool has_image(const rp_graph *graph, int node, int camera, const bool *present) {
    const rp_node *own = &graph->nodes[node];
    return own->merge ? rp_graph_runs(graph, node, present) : rp_has_frames_for(own, camera, present);
}

static rp_late_failure *failure_of(const stepping *job, int camera) {
    return &job->set->failures[job->node->merge ? job->node->first_member : camera];
}

static int find_memory(const stepping *job, int camera, void **memory, rp_error *error) {
    rp_engine *engine = job->engine;
    int cameras = engine->request.camera_count, count = engine->request.pipeline->count * cameras;
    if (!engine->host_memories && !(engine->host_memories = calloc(count, sizeof(rp_buffer))))
        return rp_fail_memory(error);
    engine->host_memory_count = count;
    rp_buffer *buffer = &engine->host_memories[job->node->position * cameras + camera];
    if (!buffer->size) {
        RP_TRY(rp_buffer_reserve(engine->backend, buffer, RP_MEMORY_HOST, job->step->bytes, error));
        memset(buffer->host, 0, job->step->bytes);
    }
    *memory = buffer->host;
    return RP_OK;
}

static int fetch(stepping *job, int camera, rp_error *error) {
    rp_backend *backend = job->engine->backend;
    const rp_planned_phase *planned = job->node->cameras[camera].planned;
    RP_TRY(find_memory(job, camera, &job->memories[camera], error));
    job->values[camera] = planned->values;
    rp_byte_range part = job->step->fetched;
    return backend->ops->copy(backend, RP_QUEUE_COMPUTE, (char *)job->memories[camera] + part.offset,
                              (char *)planned->map->on_device.device + part.offset, part.size, error);
}

static int give_back(const stepping *job, int camera, rp_error *error) {
    rp_backend *backend = job->engine->backend;
    const rp_map *map = job->node->cameras[camera].planned->map;
    rp_byte_range part = job->step->returned;
    return backend->ops->copy(backend, RP_QUEUE_COMPUTE, (char *)map->on_device.device + part.offset,
                              (char *)job->memories[camera] + part.offset, part.size, error);
}

static void run_for_camera(void *user, int64_t camera, int worker) {
    (void)worker;
    stepping *job = user;
    if (!job->memories[camera])
        return;
    rp_error error;
    rp_host_call call = {job->values[camera], (int)camera, job->memories, job->values,
                         job->engine->request.pool};
    if ((job->statuses[camera] = job->step->run(&call, &error)) == RP_OK)
        return;
    rp_name_stage(job->engine->request.pipeline, job->node->position, false, &error);
    rp_late_failure *failure = failure_of(job, (int)camera);
    snprintf(failure->message, sizeof failure->message, "%.255s", error.message);
}

/* The device's tables say which frames are present too. */
static int withdraw_failed(const rp_engine *engine, const rp_running_set *set, rp_error *error) {
    const rp_plan *plan = engine->plan;
    for (int i = 1; i < plan->port_count; i++) {
        const rp_port *port = &plan->ports[i];
        if (port->node == RP_NONE || port->is_input || (port->batch && !port->merged))
            continue;
        bool present[RP_MAX_CAMERAS] = {0};
        find_present(&plan->graph, port->node, set, present);
        for (int camera = 0; camera < port->count; camera++)
            set->ports[i].frames[camera].present &= has_image(&plan->graph, port->node, camera, present);
        RP_TRY(rp_frameset_publish(&set->ports[i], error));
    }
    RP_TRY(engine->backend->ops->record(engine->backend, RP_QUEUE_UPLOAD, set->event, error));
    return engine->backend->ops->queue_wait(engine->backend, RP_QUEUE_COMPUTE, set->event, error);
}

int rp_run_host_step(rp_engine *engine, int node, const rp_running_set *set, rp_error *error) {
    const rp_graph *graph = &engine->plan->graph;
    const rp_phase *first = rp_first_phase(&graph->nodes[node]);
    if (!first || !first->host_step || engine->is_dry_run)
        return RP_OK;
    stepping job = {engine, &graph->nodes[node], first->host_step, .set = set};
    bool present[RP_MAX_CAMERAS] = {0}, has_failed = false;
    find_present(graph, node, set, present);
    for (int camera = 0; camera < job.node->count; camera++)
        if (rp_phase_at(job.node, camera) && has_image(graph, node, camera, present))
            RP_TRY(fetch(&job, camera, error));
    RP_TRY(engine->backend->ops->record(engine->backend, RP_QUEUE_COMPUTE, set->event, error));
    RP_TRY(engine->backend->ops->host_wait(engine->backend, set->event, error));
    rp_pool_loop(engine->request.pool, job.node->count, run_for_camera, &job);
    for (int camera = 0; camera < job.node->count; camera++) {
        int status = job.statuses[camera];
        if (status != RP_OK && status != RP_ERROR_DATA)
            return rp_fail(error, status, "%s", failure_of(&job, camera)->message);
        if (job.memories[camera])
            RP_TRY(give_back(&job, camera, error));
        if (status != RP_OK)
            failure_of(&job, camera)->node = node;
        has_failed |= status != RP_OK;
    }
    return has_failed ? withdraw_failed(engine, set, error) : RP_OK;
}
