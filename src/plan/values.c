#include "plan/values.h"

#include "kernels/engine/level_table.h"
#include "plan/storage.h"

#include <math.h>

enum { TABLE_ALIGNMENT = 64 };

static const rp_camera_state *camera_of(const rp_plan *plan, const rp_binding *binding) {
    return &plan->graph.nodes[binding->node].cameras[binding->camera];
}

static rp_store_values scale_for(const rp_camera_state *camera, rp_storage storage) {
    double scale = rp_stored_layout(camera, storage).white / camera->layout.white;
    /* The rest is kept positive, so that an infinite sample stays one. */
    float most = nextafterf((float)scale, 0);
    bool exact = rp_store_mode(camera, storage) == RP_SCALE_EXACTLY;
    return (rp_store_values){exact ? most : (float)scale, (float)(scale - most)};
}

static bool have_equal_curves(const rp_plan *plan, const rp_binding *a, const rp_binding *b) {
    const rp_phase *first = &camera_of(plan, a - 1)->planned->phase,
                   *second = &camera_of(plan, b - 1)->planned->phase;
    return first->operation == second->operation && first->mode == second->mode &&
           memcmp(first->values, second->values, first->values_size) == 0 &&
           camera_of(plan, a)->layout.white == camera_of(plan, b)->layout.white;
}

/* `before` is the store whose table was written last, or NULL. Cameras mostly have equal ones. */
static void write_level_table(rp_plan *plan, const rp_binding *store, const rp_binding *before) {
    rp_store_values *values = (rp_store_values *)(plan->values.data + store->offset);
    if (before && have_equal_curves(plan, store, before)) {
        memcpy(values + 1, plan->values.data + before->offset + sizeof *values,
               RP_LEVEL_ENTRIES * sizeof(unsigned));
        return;
    }
    const rp_phase *curve = &camera_of(plan, store - 1)->planned->phase;
    double steps[255];
    rp_stage_entries[curve->operation].stage->find_steps(curve->values, curve->mode, values->scale, steps);
    rp_fill_level_table(steps, (unsigned *)(values + 1));
}

static void write_steps(rp_plan *plan, bool all) {
    const rp_binding *tabulated = NULL;
    for (int i = 0; i < plan->binding_count; i++) {
        const rp_binding *binding = &plan->bindings[i];
        const rp_camera_state *camera = camera_of(plan, binding);
        if (!all && !camera->is_stale && !(binding->has_levels && camera_of(plan, binding - 1)->is_stale))
            continue;
        char *to = plan->values.data + binding->offset;
        if (binding->storage.type)
            *(rp_store_values *)to = scale_for(camera, binding->storage);
        else
            memcpy(to, camera->planned->values, camera->planned->phase.values_size);
        if (binding->has_levels) {
            write_level_table(plan, binding, tabulated);
            tabulated = binding;
        }
    }
}

rp_table rp_scratch_table(const rp_plan *plan, const rp_scratch *scratch, char *values) {
    unsigned short **frames = (unsigned short **)(values + scratch->table);
    return (rp_table){frames, (const rp_frame_info *)(frames + plan->graph.nodes[scratch->node].count)};
}

static void describe_buffers(rp_plan *plan) {
    for (rp_port *port = plan->ports; port < plan->ports + plan->port_count; port++) {
        for (int camera = 0; port->node != RP_NONE && !port->list && !port->batch && camera < port->count;
             camera++) {
            const rp_camera_state *state = &plan->graph.nodes[port->node].cameras[camera];
            rp_storage mask = {.type = state->has_mask ? RP_U8 : 0};
            port->layouts[camera] = rp_stored_layout(state, port->role == RP_PORT_MASK ? mask : state->port);
        }
    }
    for (int i = 0; i < plan->scratch_count; i++) {
        const rp_node *node = &plan->graph.nodes[plan->scratch[i].node];
        rp_frame_info *info =
            (rp_frame_info *)rp_scratch_table(plan, &plan->scratch[i], plan->values.data).info;
        for (int camera = 0; camera < node->count; camera++) {
            rp_layout layout = rp_kept_layout(&node->cameras[camera]);
            info[camera] = rp_describe_frame(&layout, true);
        }
    }
}

static rp_map *small_table_of(const rp_plan *plan, int binding) {
    rp_map *map = rp_map_use_of(plan, &plan->bindings[binding]).map;
    return map && map->is_small_table ? map : NULL;
}

/* Where the next table goes in a packed copy. The tables follow the values, each once. */
static size_t place_table(rp_map *table, size_t *end) {
    if (!table->packed_at) {
        table->packed_at = *end + -*end % TABLE_ALIGNMENT;
        *end = table->packed_at + rp_layout_bytes(&table->image.layout);
    }
    return table->packed_at;
}

/* Only measures if `to` is NULL. */
static size_t pack_tables(const rp_plan *plan, char *to, const char *device) {
    size_t end = plan->values.length;
    for (int i = 0; i < plan->binding_count; i++)
        if (small_table_of(plan, i))
            small_table_of(plan, i)->packed_at = 0;
    for (int i = 0; i < plan->binding_count; i++) {
        rp_map *table = small_table_of(plan, i);
        size_t before = end, at = table ? place_table(table, &end) : 0;
        if (!table || !to)
            continue;
        if (end > before)
            memcpy(to + at, table->image.data, end - at);
        ((rp_map_view *)(to + plan->bindings[i].offset))[-1] =
            (rp_map_view){device + at, (long long)table->image.pitch};
    }
    return end;
}

void rp_write_values(rp_plan *plan, bool all) {
    write_steps(plan, all);
    describe_buffers(plan);
    plan->packed_bytes = pack_tables(plan, NULL, NULL);
}

void rp_pack_values(const rp_plan *plan, char *to, const char *device) {
    memcpy(to, plan->values.data, plan->values.length);
    pack_tables(plan, to, device);
}
