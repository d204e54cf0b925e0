#include "plan/plan.h"

#include <sys/param.h>

void rp_plan_free(rp_plan *plan) {
    if (!plan)
        return;
    for (int i = 0; i < plan->pass_count; i++)
        rp_pass_free(&plan->passes[i]);
    for (int i = 0; i < plan->port_count; i++) {
        free(plan->ports[i].layouts);
        free(plan->ports[i].destinations);
        free(plan->ports[i].list);
        free(plan->ports[i].batch);
    }
    rp_graph_free(&plan->graph);
    free(plan->passes);
    free(plan->ports);
    free(plan->scratch);
    free(plan->needed);
    free(plan->values.data);
    free(plan->bindings);
    free(plan);
}

bool rp_plan_fills(const rp_plan *plan, int port, const bool *present) {
    return plan->ports[port].node != RP_NONE && rp_graph_runs(&plan->graph, plan->ports[port].node, present);
}

size_t rp_batch_shape(const rp_batch *batch, const rp_layout *layout, size_t shape[4]) {
    bool is_planar = batch->form.is_planar;
    shape[0] = batch->cameras.count;
    shape[1 + is_planar] = layout->height / batch->cameras.count;
    shape[2 + is_planar] = layout->width;
    shape[is_planar ? 1 : 3] = layout->channels;
    return rp_layout_row_bytes(layout) * layout->height;
}

rp_layout rp_stored_layout(const rp_camera_state *camera, rp_storage storage) {
    if (!camera->layout.width || !storage.type)
        return (rp_layout){0};
    rp_layout stored = camera->layout;
    stored.type = storage.type;
    double top = storage.type == RP_U8 ? UINT8_MAX : UINT16_MAX;
    if (storage.scales && stored.white != top) {
        stored.white = stored.full_scale = top;
        stored.white_source = RP_WHITE_OF_SOURCE;
        stored.changes |= RP_CHANGED_VALUES;
    }
    return stored;
}

size_t rp_block_bytes(const rp_plan *plan, int block, int camera) {
    size_t most = 0;
    for (int i = 0; i < plan->scratch_count; i++) {
        const rp_node *node = &plan->graph.nodes[plan->scratch[i].node];
        if (plan->scratch[i].block != block || camera >= node->count)
            continue;
        rp_layout layout = rp_kept_layout(&node->cameras[camera]);
        most = MAX(most, rp_layout_bytes(&layout));
    }
    return most;
}

rp_map_use rp_map_use_of(const rp_plan *plan, const rp_binding *binding) {
    const rp_camera_state *camera = &plan->graph.nodes[binding->node].cameras[binding->camera];
    if (binding->storage.type)
        return (rp_map_use){0};
    const rp_phase *phase = &camera->planned->phase;
    return (rp_map_use){camera->planned->map, phase->state_planes, &camera->layout, phase->work_bytes};
}

size_t rp_plan_mark_maps(const rp_plan *plan, rp_maps *maps) {
    for (int i = 0; i < maps->count; i++)
        maps->all[i]->is_used = false;
    size_t bytes = 0;
    for (int i = 0; i < plan->binding_count; i++) {
        rp_map_use use = rp_map_use_of(plan, &plan->bindings[i]);
        if (!use.map || use.map->is_used)
            continue;
        use.map->is_used = true;
        bytes += use.map->is_small_table ? 0 : rp_layout_bytes(&use.map->image.layout) + rp_state_bytes(&use);
    }
    /* A coarse map stays on the host, for when its stage is set up again. */
    for (const rp_node *node = plan->graph.nodes; node < plan->graph.nodes + plan->graph.count; node++)
        for (int camera = 0; camera < node->count; camera++)
            if (node->cameras[camera].file_map)
                node->cameras[camera].file_map->is_used = true;
    return bytes;
}
