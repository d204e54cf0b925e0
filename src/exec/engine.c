#include "exec/engine.h"

#include "plan/joining.h"
#include "plan/values.h"

rp_residence rp_engine_residence(const rp_engine *engine, const rp_port *port) {
    /* The device writes a list straight to the host, as only it knows the length. */
    if (port->list)
        return RP_MAPPED;
    if (port->batch)
        return engine->request.writes_result ? engine->transfer : RP_ON_DEVICE;
    if (engine->codecs.lanes && engine->codecs.keeps_port[port - engine->plan->ports])
        return RP_ON_DEVICE;
    return port->role == RP_PORT_RESULT && !engine->keeps_result ? RP_ON_DEVICE : engine->transfer;
}

int rp_engine_take_values(rp_engine *engine, rp_error *error) {
    rp_plan *plan = engine->plan;
    engine->revision++;
    for (int i = 0; i < plan->binding_count; i++) {
        rp_map_use use = rp_map_use_of(plan, &plan->bindings[i]);
        if (use.map)
            RP_TRY(rp_map_place(&engine->maps, &use, engine->backend,
                                (rp_map_view *)(plan->values.data + plan->bindings[i].offset) - 1, error));
    }
    return RP_OK;
}

/* Lists just the tiles that each camera has, so a small camera beside a large one costs no idle blocks. */
static int place_tiles(rp_engine *engine, const rp_pass *pass, rp_ready_pass *ready, rp_error *error) {
    int members = pass->merges ? pass->entry_count - 1 : 0;
    RP_TRY(rp_buffer_fill(engine->backend, &ready->members, pass->entries, members * sizeof(rp_tile), error));
    rp_text tiles = {0};
    for (int i = members; i < (pass->runs_once ? 1 : pass->entry_count); i++) {
        rp_tile tile = pass->entries[i];
        const rp_entry_header *size = (const rp_entry_header *)(pass->values + tile.values);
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

/* As many passes as the back end takes. */
static int join_passes(rp_engine *engine, int first, rp_error *error) {
    rp_backend *backend = engine->backend;
    rp_ready_pass *ready = &engine->passes[first];
    for (int count = rp_count_joinable(engine->plan, first); count; count--) {
        if (!rp_can_join(engine->plan, first, count))
            continue;
        rp_text tiles = {0};
        int status =
            backend->ops->prepare_joined(backend, &engine->plan->passes[first], count, &ready->joined.program,
                                         &tiles, &ready->joined.tile_count, error);
        if (status == RP_OK)
            status = tiles.failed
                         ? rp_fail_memory(error)
                         : rp_buffer_fill(backend, &ready->joined.tiles, tiles.data, tiles.length, error);
        free(tiles.data);
        ready->joined.count = status == RP_OK ? count : 0;
        if (status != RP_AGAIN)
            return status;
    }
    return RP_OK;
}

/* `items` with at least `wanted` of them, the new ones zeroed; NULL if memory ran out. */
static void *extend(void *items, int *count, int wanted, size_t size) {
    char *grown = reallocarray(items, (wanted > *count ? wanted : *count) + 1, size);
    for (; grown && *count < wanted; ++*count)
        memset(grown + *count * size, 0, size);
    return grown;
}

static int place_passes(rp_engine *engine, rp_error *error) {
    rp_ready_pass *grown =
        extend(engine->passes, &engine->pass_count, engine->plan->pass_count, sizeof *grown);
    if (!grown)
        return rp_fail_memory(error);
    engine->passes = grown;
    for (int i = 0, joined_until = 0; i < engine->plan->pass_count; i++) {
        const rp_pass *pass = &engine->plan->passes[i];
        grown[i].joined.count = 0;
        int status = engine->backend->ops->prepare(engine->backend, pass, &grown[i].program, error);
        if (status == RP_OK)
            status = place_tiles(engine, pass, &grown[i], error);
        /* The CPU prepares at no cost, and declines late where its rings would be too large. */
        if (status == RP_OK && !engine->request.options->no_fuse &&
            (i >= joined_until || engine->backend->gpu < 0))
            status = join_passes(engine, i, error);
        joined_until = grown[i].joined.count ? i + grown[i].joined.count : joined_until;
        if (status != RP_OK) {
            rp_error_prepend(error, "%s: ", pass->title);
            return status;
        }
    }
    return RP_OK;
}

static int place_scratch(rp_engine *engine, rp_error *error) {
    rp_plan *plan = engine->plan;
    int cameras = engine->request.camera_count;
    rp_buffer *blocks =
        extend(engine->blocks, &engine->block_count, plan->block_count, cameras * sizeof *blocks);
    if (!blocks)
        return rp_fail_memory(error);
    engine->blocks = blocks;
    for (int i = 0; i < plan->block_count * cameras; i++)
        RP_TRY(rp_buffer_reserve(engine->backend, &blocks[i], RP_MEMORY_DEVICE,
                                 rp_block_bytes(plan, i / cameras, i % cameras), error));
    for (int i = 0; i < plan->scratch_count; i++) {
        const rp_scratch *scratch = &plan->scratch[i];
        for (int camera = 0; camera < plan->graph.nodes[scratch->node].count; camera++)
            rp_scratch_table(plan, scratch, plan->values.data).frames[camera] =
                blocks[scratch->block * cameras + camera].device;
    }
    return RP_OK;
}

int rp_engine_start(rp_engine *engine, rp_error *error) {
    static const unsigned long long none[RP_CLIP_COUNTERS];
    if (!engine->clipped.size)
        RP_TRY(rp_buffer_fill(engine->backend, &engine->clipped, none, sizeof none, error));
    RP_TRY(place_passes(engine, error));
    RP_TRY(place_scratch(engine, error));
    RP_TRY(rp_engine_take_values(engine, error));
    engine->plans++;
    engine->is_ready = true;
    return RP_OK;
}

void rp_engine_close(rp_engine *engine) {
    rp_backend *backend = engine->backend;
    for (int i = 0; i < engine->pass_count; i++) {
        rp_buffer_release(backend, &engine->passes[i].tiles);
        rp_buffer_release(backend, &engine->passes[i].members);
        rp_buffer_release(backend, &engine->passes[i].joined.tiles);
    }
    for (int i = 0; i < engine->block_count * engine->request.camera_count; i++)
        rp_buffer_release(backend, &engine->blocks[i]);
    for (int i = 0; i < engine->host_memory_count; i++)
        rp_buffer_release(backend, &engine->host_memories[i]);
    free(engine->host_memories);
    rp_buffer_release(backend, &engine->clipped);
    rp_lanes_close(engine->codecs.lanes);
    free(engine->codecs.decodes_camera);
    free(engine->codecs.keeps_port);
    rp_maps_free(&engine->maps, backend);
    rp_plan_free(engine->plan);
    rp_script_free(engine->changed);
    free(engine->passes);
    free(engine->blocks);
    rp_backend_close(backend);
    *engine = (rp_engine){0};
}
