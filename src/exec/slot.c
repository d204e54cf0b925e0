#include "exec/slot.h"

#include "capture/publish.h"

#include <stdlib.h>
#include <string.h>

static int fit_port(rp_frameset *set, const rp_port *port, rp_error *error) {
    for (int camera = 0; !port->is_input && camera < set->count; camera++)
        RP_TRY(rp_frameset_reserve(set, camera, &port->layouts[camera], error));
    return RP_OK;
}

typedef struct fitting {
    rp_frameset *set;
    const rp_port *port;
} fitting;

static void try_fitting(void *user, int64_t camera, int worker) {
    (void)worker;
    const fitting *job = user;
    rp_error ignored;
    rp_frameset_reserve(job->set, (int)camera, &job->port->layouts[camera], &ignored);
}

/* Pinning memory is most of a run's start. What fails here fails again in fit_port, which reports it. */
static int fit_port_on_all_threads(rp_pool *pool, rp_frameset *set, const rp_port *port, rp_error *error) {
    if (!port->is_input && set->backend->gpu >= 0)
        rp_pool_loop(pool, set->count, try_fitting, &(fitting){set, port});
    return fit_port(set, port, error);
}

static int init(rp_slot *slot, rp_engine *engine, bool whole, rp_error *error) {
    rp_backend *backend = engine->backend;
    *slot = (rp_slot){.backend = backend, .ports = calloc(engine->plan->port_count, sizeof(rp_frameset))};
    if (!slot->ports)
        return rp_fail_memory(error);
    slot->port_count = engine->plan->port_count;
    for (int i = 0; i < slot->port_count; i++) {
        const rp_port *port = &engine->plan->ports[i];
        if (whole || port->list || port->role == RP_PORT_RESULT)
            RP_TRY(rp_frameset_init(&slot->ports[i], backend, port->count, rp_engine_residence(engine, port),
                                    error));
        if (whole)
            RP_TRY(fit_port_on_all_threads(engine->request.pool, &slot->ports[i], port, error));
    }
    for (int i = whole ? 0 : RP_COMPLETE; i < RP_MILESTONES; i++)
        RP_TRY(backend->ops->new_event(backend, whole, &slot->events[i], error));
    return RP_OK;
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
    free(slot->ports);
    *slot = (rp_slot){0};
}

int rp_slot_publish_outputs(rp_slot *slot, const rp_engine *engine, const rp_frameset *input,
                            rp_error *error) {
    for (int i = 1; i < slot->port_count; i++) {
        const rp_port *port = &engine->plan->ports[i];
        rp_frameset *set = &slot->ports[i];
        if (port->is_input) {
            rp_frameset_mirror(set, input);
            continue;
        }
        RP_TRY(fit_port(set, port, error));
        for (int camera = 0; camera < set->count; camera++)
            set->frames[camera].present =
                port->layouts[camera].width && (port->merged || input->frames[camera].present);
        RP_TRY(rp_frameset_publish(set, error));
    }
    return RP_OK;
}

/* A crash shows at whichever call comes next, so that call's own name would mislead. */
static bool blames_user_kernel(const rp_error *error) {
    return strncmp(error->message, "kernel ", strlen("kernel ")) == 0;
}

static int launch_pass(const rp_slot *slot, rp_engine *engine, const rp_frameset *input, int index,
                       rp_error *error) {
    const rp_pass *pass = &engine->plan->passes[index];
    const rp_ready_pass *ready = &engine->passes[index];
    size_t tally_bytes = sizeof(rp_site_sums) * engine->request.camera_count;
    if (pass->measures)
        RP_TRY(engine->backend->ops->copy(engine->backend, RP_QUEUE_COMPUTE, ready->tallies.device,
                                          (char *)ready->tallies.device + tally_bytes, tally_bytes, error));
    rp_pass_arguments arguments = {
        .tiles = ready->tiles.device,
        .members = ready->members.device,
        .values = ready->values.device,
        .presence = pass->is_merged ? NULL : input->table.info,
        .clipped = engine->clipped.device,
        .tallies = ready->tallies.device,
        .measured = index ? ready[-1].tallies.device : NULL,
        .in = pass->source == RP_FROM_INPUT ? input->table : engine->passes[pass->source].scratch.table,
        .tile_count = ready->tile_count};
    for (int i = 0; pass->output_count && i < RP_MAX_STORES; i++) {
        int port = pass->outputs[i < pass->output_count ? i : 0];
        arguments.out[i] = port == RP_TO_SCRATCH ? ready->scratch.table : slot->ports[port].table;
    }
    int status = engine->backend->ops->launch(engine->backend, pass, ready->program, &arguments, error);
    if (status != RP_OK && !blames_user_kernel(error))
        rp_error_prepend(error, "%s: ", pass->title);
    engine->launches += status == RP_OK;
    return status;
}

int rp_slot_launch(const rp_slot *slot, rp_engine *engine, const rp_frameset *input, rp_error *error) {
    for (int i = 0; i < engine->plan->pass_count; i++)
        RP_TRY(launch_pass(slot, engine, input, i, error));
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
    if (status != RP_OK && !blames_user_kernel(error))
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
