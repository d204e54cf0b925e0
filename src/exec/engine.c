#include "exec/engine.h"

#include "core/system.h"
#include "cpu/backend.h"
#include "cuda/backend.h"
#include "exec/dry_run.h"

#include <stdlib.h>
#include <string.h>

int rp_open_backend(const rp_options *options, rp_pool *pool, const rp_log *log, rp_backend **backend,
                    rp_error *error) {
    if (options->backend != RP_BACKEND_CPU) {
        int status = rp_cuda_open((int)options->device, log, backend, error);
        if (status != RP_ERROR_DEVICE)
            return status;
        if (options->backend == RP_BACKEND_CUDA) {
            rp_error_prepend(error, "--backend cuda has no GPU to use: ");
            rp_error_append(error, "; --backend cpu gives the same samples");
            return status;
        }
        rp_log_write(log, RP_NOTE, "using the CPU, as there is no GPU to use: %s", error->message);
    }
    return rp_cpu_open(pool, backend, error);
}

static int open_own_backend(void *user, rp_error *error) {
    rp_engine *engine = user;
    const rp_plan_request *request = &engine->request;
    /* Starting a GPU takes longer than most conversions. */
    if (request->options->backend == RP_BACKEND_AUTO && request->lends_result && !request->pipeline->count) {
        rp_log_write(request->log, RP_NOTE, "using the CPU, as there are no stages for a GPU to run");
        RP_TRY(rp_cpu_open(request->pool, &engine->backend, error));
    } else {
        RP_TRY(rp_open_backend(request->options, request->pool, request->log, &engine->backend, error));
    }
    int choice = request->options->transfer;
    bool mapped = choice == RP_TRANSFER_MAPPED || (choice == RP_TRANSFER_AUTO && engine->backend->integrated);
    engine->transfer = mapped ? RP_MAPPED : RP_COPIED;
    return RP_OK;
}

static int make_plan(void *user, rp_error *error) {
    rp_engine *engine = user;
    return rp_plan_make(&engine->request, &engine->plan, error);
}

int rp_engine_open(rp_engine *engine, const rp_plan_request *request, bool keeps_result, rp_error *error) {
    *engine = (rp_engine){.request = *request, .text = request->pipeline->text, .keeps_result = keeps_result};
    engine->request.maps = &engine->maps;
    engine->request.rehearse = rp_dry_run;
    /* The maps are read while the GPU starts. */
    bool may_use_gpu = request->options->backend != RP_BACKEND_CPU;
    return rp_do_both(open_own_backend, make_plan, engine, may_use_gpu, error);
}

rp_residence rp_engine_residence(const rp_engine *engine, const rp_port *port) {
    /* The device writes a list straight to the host, as only it knows the length. */
    if (port->list)
        return RP_MAPPED;
    return port->role == RP_PORT_RESULT && !engine->keeps_result ? RP_ON_DEVICE : engine->transfer;
}

static int place_values(rp_engine *engine, rp_pass *pass, rp_ready_pass *ready, rp_error *error) {
    for (const rp_map_use *use = pass->map_uses; use < pass->map_uses + pass->map_use_count; use++) {
        rp_map_view view;
        RP_TRY(rp_map_place(use, engine->backend, &view, error));
        memcpy(pass->values.data + use->offset, &view, sizeof view);
    }
    return rp_buffer_fill(engine->backend, &ready->values, pass->values.data, pass->values.length, error);
}

/* Lists just the tiles that each camera has, so a small camera beside a large one costs no idle blocks. */
static int place_tiles(rp_engine *engine, const rp_pass *pass, rp_ready_pass *ready, rp_error *error) {
    int members = pass->merges ? pass->lane_count - 1 : 0;
    RP_TRY(rp_buffer_fill(engine->backend, &ready->members, pass->lanes, members * sizeof(rp_tile), error));
    rp_text tiles = {0};
    for (int i = members; i < (pass->runs_once ? 1 : pass->lane_count); i++) {
        rp_tile tile = pass->lanes[i];
        const rp_lane_header *size = (const rp_lane_header *)(pass->values.data + tile.values);
        int count = pass->is_alone
                        ? size->tiles
                        : engine->backend->ops->count_tiles(pass, tile.chain, size->width, size->height);
        for (; tile.index < count; tile.index++)
            rp_text_add(&tiles, (const char *)&tile, sizeof tile);
    }
    ready->tile_count = (int)(tiles.length / sizeof(rp_tile));
    int status = tiles.failed
                     ? rp_fail_memory(error)
                     : rp_buffer_fill(engine->backend, &ready->tiles, tiles.data, tiles.length, error);
    free(tiles.data);
    return status;
}

static int place_tallies(rp_engine *engine, rp_ready_pass *ready, rp_error *error) {
    size_t bytes = 2 * sizeof(rp_site_sums) * engine->request.camera_count;
    void *zeros = calloc(1, bytes);
    int status =
        zeros ? rp_buffer_fill(engine->backend, &ready->tallies, zeros, bytes, error) : rp_fail_memory(error);
    free(zeros);
    return status;
}

static int place_scratch(rp_engine *engine, rp_error *error) {
    const rp_plan *plan = engine->plan;
    for (int pass = 0; pass < plan->pass_count; pass++)
        for (int camera = 0; camera < plan->scratch[pass].count; camera++)
            RP_TRY(rp_buffer_reserve(engine->backend, &engine->scratch[2 * camera + plan->passes[pass].turn],
                                     RP_MEMORY_DEVICE, rp_layout_bytes(&plan->scratch[pass].layouts[camera]),
                                     error));
    /* Only now are the addresses final. */
    for (int pass = 0; pass < plan->pass_count; pass++) {
        const rp_port *port = &plan->scratch[pass];
        rp_frameset *set = &engine->passes[pass].scratch;
        if (!port->count)
            continue;
        if (!set->count)
            RP_TRY(rp_frameset_init(set, engine->backend, engine->request.camera_count, RP_ON_DEVICE, error));
        for (int camera = 0; camera < port->count; camera++)
            set->frames[camera] =
                (rp_frame){.layout = port->layouts[camera],
                           .present = true,
                           .device.device = engine->scratch[2 * camera + plan->passes[pass].turn].device};
        RP_TRY(rp_frameset_publish(set, error));
    }
    return engine->backend->ops->finish(engine->backend, error);
}

static int install_pass(rp_engine *engine, rp_pass *pass, rp_ready_pass *ready, rp_error *error) {
    RP_TRY(engine->backend->ops->prepare(engine->backend, pass, &ready->program, error));
    RP_TRY(place_values(engine, pass, ready, error));
    if (pass->measures)
        RP_TRY(place_tallies(engine, ready, error));
    return place_tiles(engine, pass, ready, error);
}

static int install(rp_engine *engine, rp_error *error) {
    if (engine->plan->pass_count > engine->pass_count) {
        rp_ready_pass *grown = reallocarray(engine->passes, engine->plan->pass_count, sizeof *grown);
        if (!grown)
            return rp_fail_memory(error);
        engine->passes = grown;
        while (engine->pass_count < engine->plan->pass_count)
            grown[engine->pass_count++] = (rp_ready_pass){0};
    }
    for (int i = 0; i < engine->plan->pass_count; i++) {
        int status = install_pass(engine, &engine->plan->passes[i], &engine->passes[i], error);
        if (status != RP_OK) {
            rp_error_prepend(error, "%s: ", engine->plan->passes[i].title);
            return status;
        }
    }
    RP_TRY(place_scratch(engine, error));
    engine->is_ready = true;
    return RP_OK;
}

int rp_engine_start(rp_engine *engine, rp_error *error) {
    static const unsigned long long none[RP_CLIP_COUNTERS];
    engine->scratch = calloc(engine->request.camera_count, 2 * sizeof *engine->scratch);
    if (!engine->scratch)
        return rp_fail_memory(error);
    RP_TRY(rp_buffer_fill(engine->backend, &engine->clipped, none, sizeof none, error));
    return install(engine, error);
}

int rp_engine_try_plan(rp_engine *engine, const rp_layout *layouts, rp_plan **plan, rp_error *error) {
    rp_plan_request request = engine->request;
    request.layouts = layouts;
    request.log = NULL; /* the first plan has given the notes */
    return rp_plan_make(&request, plan, error);
}

int rp_engine_switch_plan(rp_engine *engine, rp_plan *plan, rp_error *error) {
    rp_plan_free(engine->plan);
    engine->plan = plan;
    engine->is_ready = false;
    RP_TRY(engine->backend->ops->finish(engine->backend, error));
    return install(engine, error);
}

static bool is_used(const rp_map *map, const void *plan) {
    return rp_plan_find_use(plan, map);
}

int rp_engine_switch_script(rp_engine *engine, const rp_script *script, rp_error *error) {
    const rp_script *before = engine->request.pipeline;
    engine->request.pipeline = script;
    rp_plan *plan = NULL;
    int status = rp_engine_try_plan(engine, engine->plan->ports->layouts, &plan, error);
    /* What fails to compile should fail before anything has changed. */
    rp_program *unused;
    for (int i = 0; status == RP_OK && i < plan->pass_count; i++)
        status = engine->backend->ops->prepare(engine->backend, &plan->passes[i], &unused, error);
    if (status == RP_OK)
        status = rp_engine_switch_plan(engine, plan, error);
    else
        rp_plan_free(plan);
    if (status != RP_OK)
        engine->request.pipeline = before;
    /* A slider would otherwise leave a table behind at each of its positions. */
    rp_maps_prune(&engine->maps, engine->backend, is_used, engine->plan);
    return status;
}

void rp_engine_close(rp_engine *engine) {
    rp_backend *backend = engine->backend;
    for (int i = 0; i < engine->pass_count; i++) {
        rp_buffer_release(backend, &engine->passes[i].tallies);
        rp_buffer_release(backend, &engine->passes[i].tiles);
        rp_buffer_release(backend, &engine->passes[i].members);
        rp_buffer_release(backend, &engine->passes[i].values);
        rp_frameset_release(&engine->passes[i].scratch);
    }
    for (int i = 0; engine->scratch && i < 2 * engine->request.camera_count; i++)
        rp_buffer_release(backend, &engine->scratch[i]);
    rp_buffer_release(backend, &engine->clipped);
    rp_maps_free(&engine->maps, backend);
    rp_plan_free(engine->plan);
    free(engine->passes);
    free(engine->scratch);
    rp_backend_close(backend);
    *engine = (rp_engine){0};
}
