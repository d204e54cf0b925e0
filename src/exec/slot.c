#include "exec/slot.h"

#include "capture/publish.h"
#include "plan/values.h"

static int fit_port(rp_frameset *set, const rp_port *port, rp_error *error) {
    for (int camera = 0; !port->is_input && camera < set->count; camera++)
        RP_TRY(rp_frameset_reserve(set, camera, &port->layouts[camera], error));
    return RP_OK;
}

typedef struct fitting {
    const rp_engine *engine;
    rp_frameset *set;
    const rp_port *port;
} fitting;

/* A frame that the device decodes gets pinned memory only if the library ever has to read it. */
static int fit_first(const fitting *job, int camera, rp_error *error) {
    const bool is_decoded = job->port->role == RP_PORT_INPUT && rp_engine_decodes(job->engine, camera);
    return (is_decoded ? rp_frameset_reserve_on_device
                       : rp_frameset_reserve)(job->set, camera, &job->port->layouts[camera], error);
}

static void try_fitting(void *user, int64_t camera, int seat) {
    (void)seat;
    rp_error ignored;
    fit_first(user, (int)camera, &ignored);
}

/* Pinning memory is most of a run's start. What fails there fails again here, and is reported. */
static int fit_port_on_all_threads(const rp_engine *engine, rp_frameset *set, const rp_port *port,
                                   rp_error *error) {
    fitting job = {engine, set, port};
    if (!port->is_input && set->backend->gpu >= 0)
        rp_pool_share(engine->request.pool, set->count, try_fitting, &job);
    for (int camera = 0; !port->is_input && camera < set->count; camera++)
        RP_TRY(fit_first(&job, camera, error));
    return RP_OK;
}

/* Tables may grow with a value, and freeing device memory would wait for the device. */
static int reserve_values(rp_slot *slot, const rp_plan *plan, rp_error *error) {
    if (plan->packed_bytes <= slot->values.size)
        return RP_OK;
    size_t bytes =
        plan->packed_bytes + (plan->packed_bytes > plan->values.length ? 2 * RP_SMALL_TABLE_BYTES : 0);
    RP_TRY(rp_buffer_reserve(slot->backend, &slot->values_on_host, RP_MEMORY_HOST, bytes, error));
    return rp_buffer_reserve(slot->backend, &slot->values, RP_MEMORY_DEVICE, bytes, error);
}

static int init(rp_slot *slot, rp_engine *engine, bool whole, rp_error *error) {
    rp_backend *backend = engine->backend;
    *slot = (rp_slot){.backend = backend, .ports = calloc(engine->plan->port_count, sizeof(rp_frameset))};
    if (!slot->ports || !(slot->failures = calloc(engine->request.camera_count, sizeof *slot->failures)))
        return rp_fail_memory(error);
    RP_TRY(backend->ops->new_event(backend, false, &slot->host_event, error));
    slot->port_count = engine->plan->port_count;
    for (int i = 0; i < slot->port_count; i++) {
        const rp_port *port = &engine->plan->ports[i];
        if (whole || port->list || port->batch || port->role == RP_PORT_RESULT)
            RP_TRY(rp_frameset_init(&slot->ports[i], backend, port->count, rp_engine_residence(engine, port),
                                    error));
        if (whole)
            RP_TRY(fit_port_on_all_threads(engine, &slot->ports[i], port, error));
    }
    slot->ports->takes_packets = engine->takes_packets;
    for (int i = 0; i < RP_MILESTONES; i++)
        if (whole || i == RP_UPLOADED || i == RP_COMPLETE)
            RP_TRY(backend->ops->new_event(backend, whole, &slot->events[i], error));
    return whole ? reserve_values(slot, engine->plan, error) : RP_OK;
}

int rp_slot_init(rp_slot *slot, rp_engine *engine, rp_error *error) {
    return init(slot, engine, true, error);
}

int rp_slot_init_for_results(rp_slot *slot, rp_engine *engine, rp_error *error) {
    return init(slot, engine, false, error);
}

void rp_slot_release(rp_slot *slot) {
    if (!slot->ports)
        return;
    for (int i = 0; i < slot->port_count; i++)
        rp_frameset_release(&slot->ports[i]);
    for (int i = 0; i < RP_MILESTONES; i++)
        slot->backend->ops->free_event(slot->backend, slot->events[i]);
    rp_buffer_release(slot->backend, &slot->values_on_host);
    rp_buffer_release(slot->backend, &slot->values);
    slot->backend->ops->free_event(slot->backend, slot->host_event);
    free(slot->failures);
    free(slot->ports);
    *slot = (rp_slot){0};
}

int rp_slot_upload_values(rp_slot *slot, const rp_engine *engine, rp_error *error) {
    const rp_plan *plan = engine->plan;
    if (slot->revision == engine->revision || !plan->pass_count)
        return RP_AGAIN;
    RP_TRY(reserve_values(slot, plan, error));
    rp_pack_values(plan, slot->values_on_host.host, slot->values.device);
    RP_TRY(slot->backend->ops->copy(slot->backend, RP_QUEUE_UPLOAD, slot->values.device,
                                    slot->values_on_host.host, plan->packed_bytes, error));
    slot->revision = engine->revision;
    return RP_OK;
}

const bool *rp_presence(const rp_plan *plan, const rp_frameset *set, bool room[RP_MAX_CAMERAS]) {
    bool lacks = false;
    for (int camera = 0; camera < set->count; camera++) {
        room[camera] = set->frames[camera].present;
        lacks |= plan->needed[camera] && !room[camera];
    }
    return lacks ? room : NULL;
}

int rp_slot_publish_outputs(rp_slot *slot, const rp_engine *engine, const rp_frameset *input,
                            rp_error *error) {
    bool room[RP_MAX_CAMERAS];
    const bool *present = rp_presence(engine->plan, input, room);
    for (int i = 1; i < slot->port_count; i++) {
        const rp_port *port = &engine->plan->ports[i];
        rp_frameset *set = &slot->ports[i];
        if (port->is_input) {
            rp_frameset_mirror(set, input);
            continue;
        }
        RP_TRY(fit_port(set, port, error));
        bool is_filled = rp_plan_fills(engine->plan, i, present);
        for (int camera = 0; camera < set->count; camera++) {
            const rp_frame *from = &input->frames[port->merged ? port->first_member : camera];
            set->frames[camera].present = is_filled && port->layouts[camera].width &&
                                          (from->present || port->batch) &&
                                          rp_port_has_frames_for(engine->plan, port, camera, present);
            RP_TRY(rp_frame_inherit_tags(&set->frames[camera], from, error));
            set->frames[camera].has_time = from->has_time;
        }
        RP_TRY(rp_frameset_publish(set, error));
    }
    return RP_OK;
}

static rp_table table_of(const rp_slot *slot, const rp_plan *plan, const rp_frameset *input, int buffer) {
    if (buffer >= plan->port_count)
        return rp_scratch_table(plan, &plan->scratch[buffer - plan->port_count], slot->values.device);
    return buffer ? slot->ports[buffer].table : input->table;
}

static bool fills_batch(const rp_plan *plan, const rp_pass *pass) {
    return pass->output_count && pass->outputs[0] < plan->port_count && plan->ports[pass->outputs[0]].batch;
}

static rp_pass_arguments arguments_of(const rp_slot *slot, const rp_engine *engine, const rp_frameset *input,
                                      int index) {
    const rp_pass *pass = &engine->plan->passes[index];
    const rp_ready_pass *ready = &engine->passes[index];
    /* A batch has a place for absent cameras too. */
    bool takes_all = pass->is_merged || fills_batch(engine->plan, pass);
    rp_pass_arguments arguments = {.tiles = ready->tiles.device,
                                   .members = ready->members.device,
                                   .values = slot->values.device,
                                   .presence = takes_all ? NULL : input->table.info,
                                   .clipped = engine->clipped.device,
                                   .in = table_of(slot, engine->plan, input, pass->input),
                                   .tile_count = ready->tile_count};
    for (int i = 0; i < RP_MAX_STORES; i++)
        arguments.out[i] = i < pass->output_count ? table_of(slot, engine->plan, input, pass->outputs[i])
                           : i                    ? arguments.out[0]
                                                  : arguments.in;
    if (pass->list_input != RP_NONE)
        arguments.lists = table_of(slot, engine->plan, input, pass->list_input);
    return arguments;
}

/* Returns how many passes it ran, from number `index` on. */
static int launch_passes(const rp_slot *slot, rp_engine *engine, const rp_frameset *input, int index,
                         rp_error *error) {
    rp_backend *backend = engine->backend;
    const rp_pass *pass = &engine->plan->passes[index];
    const rp_ready_pass *ready = &engine->passes[index];
    int count = ready->joined.count, status = RP_AGAIN;
    rp_pass_arguments arguments[RP_MAX_JOINED];
    for (int i = 0; i < count || !i; i++)
        arguments[i] = arguments_of(slot, engine, input, index + i);
    if (count) {
        arguments[count - 1].tiles = ready->joined.tiles.device;
        arguments[count - 1].tile_count = ready->joined.tile_count;
        status = backend->ops->launch_joined(backend, pass, count, ready->joined.program, arguments, error);
    }
    if (status == RP_AGAIN) {
        *arguments = arguments_of(slot, engine, input, index);
        status = backend->ops->launch(backend, pass, ready->program, arguments, error);
        count = 1;
    }
    /* A crash shows at whichever call comes next, so this pass's name would mislead. */
    if (status != RP_OK && !backend->blames_user_kernel)
        rp_error_prepend(error, "%s: ", pass->title);
    RP_TRY(status);
    engine->launches += count;
    if (pass->is_alone)
        RP_TRY(rp_run_host_step(engine, pass->node,
                                &(rp_running_set){input, slot->ports, slot->failures, slot->host_event},
                                error));
    return count;
}

int rp_slot_launch(const rp_slot *slot, rp_engine *engine, const rp_frameset *input, rp_error *error) {
    const rp_plan *plan = engine->plan;
    bool room[RP_MAX_CAMERAS];
    const bool *present = rp_presence(plan, input, room);
    for (int camera = 0; camera < input->count; camera++)
        slot->failures[camera].node = 0;
    RP_TRY(rp_maps_clear(&engine->maps, engine->backend, error));
    for (int i = 0, count; i < plan->pass_count; i += count) {
        bool runs = rp_graph_runs(&plan->graph, plan->passes[i].node, present);
        if ((count = runs ? launch_passes(slot, engine, input, i, error) : 1) < 0)
            return count;
    }
    return RP_OK;
}

/* Ends one queue's work on the set, and begins the next one's. */
static int hand_over(const rp_slot *slot, rp_queue from, rp_milestone reached, rp_error *error) {
    rp_backend *backend = slot->backend;
    RP_TRY(backend->ops->record(backend, from, slot->events[reached], error));
    RP_TRY(backend->ops->queue_wait(backend, from + 1, slot->events[reached], error));
    return backend->ops->record(backend, from + 1, slot->events[reached + 1], error);
}

int rp_slot_submit(rp_slot *slot, rp_engine *engine, rp_error *error) {
    rp_backend *backend = engine->backend;
    RP_TRY(backend->ops->record(backend, RP_QUEUE_UPLOAD, slot->events[RP_UPLOADING], error));
    int status = rp_slot_upload_values(slot, engine, error);
    if (status < 0)
        return status;
    RP_TRY(rp_slot_publish_outputs(slot, engine, slot->ports, error));
    if (engine->plan->pass_count)
        RP_TRY(rp_capture_publish(slot->ports, error));
    RP_TRY(hand_over(slot, RP_QUEUE_UPLOAD, RP_UPLOADED, error));
    RP_TRY(rp_slot_launch(slot, engine, slot->ports, error));
    RP_TRY(hand_over(slot, RP_QUEUE_COMPUTE, RP_COMPUTED, error));
    for (int i = 1; i < slot->port_count; i++)
        if (!engine->plan->ports[i].is_input)
            RP_TRY(rp_frameset_download(&slot->ports[i], error));
    return backend->ops->record(backend, RP_QUEUE_DOWNLOAD, slot->events[RP_COMPLETE], error);
}

int rp_slot_wait(const rp_slot *slot, const rp_engine *engine, rp_error *error) {
    int status = slot->backend->ops->host_wait(slot->backend, slot->events[RP_COMPLETE], error);
    if (status != RP_OK && !slot->backend->blames_user_kernel)
        rp_error_prepend(error, "in the pipeline '%.200s': ", engine->text);
    return status;
}

int rp_slot_seconds(const rp_slot *slot, double *transfer, double *compute, rp_error *error) {
    double seconds[RP_QUEUE_COUNT];
    for (size_t queue = 0; queue < RP_QUEUE_COUNT; queue++)
        RP_TRY(slot->backend->ops->elapsed(slot->backend, slot->events[2 * queue],
                                           slot->events[2 * queue + 1], &seconds[queue], error));
    *transfer = seconds[RP_QUEUE_UPLOAD] + seconds[RP_QUEUE_DOWNLOAD];
    *compute = seconds[RP_QUEUE_COMPUTE];
    return RP_OK;
}
