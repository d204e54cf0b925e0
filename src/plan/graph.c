#include "plan/graph.h"

#include "core/grow.h"

int rp_graph_add(rp_graph *graph, rp_node_kind kind, int input, int count, rp_node **node, rp_error *error) {
    rp_node *grown = rp_grow(graph->nodes, graph->count, &graph->capacity, sizeof *grown);
    if (!grown)
        return rp_fail_memory(error);
    graph->nodes = grown;
    const rp_node *before = input == RP_NONE ? &(rp_node){0} : &grown[input];
    int camera_count = count ? count : before->count;
    rp_camera_state *cameras = camera_count ? calloc(camera_count, sizeof *cameras) : NULL;
    if (!cameras)
        return rp_fail_memory(error);
    for (int camera = 0; !count && camera < before->count; camera++) {
        const rp_camera_state *from = &before->cameras[camera];
        cameras[camera] = (rp_camera_state){.layout = from->layout,
                                            .stored = kind == RP_NODE_STEP ? RP_F32 : from->stored,
                                            .effects = from->effects,
                                            .pairing = from->pairing,
                                            .is_joined = from->is_joined,
                                            .second = from->second,
                                            .is_dropped = from->is_dropped};
    }
    *node = &grown[graph->count];
    **node = (rp_node){.kind = kind,
                       .input = input,
                       .position = RP_NONE,
                       .first_list = RP_NONE,
                       .list_input = RP_NONE,
                       .port = RP_NONE,
                       .merge = before->merge,
                       .first_member = before->first_member,
                       .cameras = cameras,
                       .count = camera_count};
    for (int at = graph->count++; at != RP_NONE; at = grown[at].input)
        grown[at].end = graph->count;
    return RP_OK;
}

void rp_graph_free(rp_graph *graph) {
    for (rp_node *node = graph->nodes; node && node < graph->nodes + graph->count; node++) {
        for (int camera = 0; camera < node->count; camera++) {
            free(node->cameras[camera].planned);
            rp_expression_free(node->cameras[camera].expression);
        }
        free(node->cameras);
        free(node->members);
        free(node->user_path);
        free(node->user_source);
    }
    free(graph->nodes);
    *graph = (rp_graph){0};
}

static bool has_members(const rp_graph *graph, const rp_node *merge, const bool *present) {
    for (int i = 0; i < merge->member_count; i++)
        if (!rp_has_frames_for(&graph->nodes[merge->input], merge->members[i], present))
            return false;
    return true;
}

static bool has_a_pair_or_needs_none(const rp_node *node, const bool *present) {
    bool needs_pair = false;
    for (int camera = 0; camera < node->count; camera++) {
        if (rp_has_frames_for(node, camera, present))
            return true;
        needs_pair |= node->cameras[camera].is_joined;
    }
    return !needs_pair;
}

static bool has_frames(const rp_graph *graph, const rp_node *node, const bool *present) {
    return node->merge ? has_members(graph, &graph->nodes[node->merge], present)
                       : has_a_pair_or_needs_none(node, present);
}

bool rp_graph_runs(const rp_graph *graph, int node, const bool *present) {
    for (int last = node; present && last < graph->nodes[node].end; last++)
        if (rp_is_leaf(graph, last) && has_frames(graph, &graph->nodes[last], present))
            return true;
    return !present;
}

bool rp_graph_joins_pairs(const rp_graph *graph) {
    for (const rp_node *node = graph->nodes; node < graph->nodes + graph->count; node++)
        for (int camera = 0; camera < node->count; camera++)
            if (node->cameras[camera].is_joined)
                return true;
    return false;
}

const rp_phase *rp_first_phase(const rp_node *node) {
    const rp_phase *phase = NULL;
    for (int camera = 0; !phase && camera < node->count; camera++)
        phase = rp_phase_at(node, camera);
    return phase;
}
