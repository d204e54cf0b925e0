#include "plan/effort.h"

#include <math.h>

/* Seconds for a sample, from `rigpipe bench --threads 1` with AVX2. */
#define PASS 0.35e-9 /* loading and storing it */
#define OPERATION 0.05e-9

static double seconds_by_shape(unsigned shapes) {
    if (shapes & (RP_SHAPE(WARP) | RP_SHAPE(PICK)))
        return 1.5e-9;
    return shapes & (RP_WINDOWED | RP_SHAPE(GATHER) | RP_SHAPE(FRAME)) ? 0.5e-9 : 0.1e-9;
}

double rp_count_operations(const rp_plan *plan) {
    double operations = 0;
    for (const rp_node *node = plan->graph.nodes; node < plan->graph.nodes + plan->graph.count; node++) {
        for (int camera = 0; camera < node->count; camera++) {
            const rp_phase *phase = rp_phase_at(node, camera);
            operations += phase ? phase->operations * rp_layout_samples(&phase->layout) : 0;
        }
    }
    return operations;
}

/* The more of the node's input and its result. */
static double samples_at(const rp_graph *graph, int node) {
    double sums[2] = {0};
    const rp_node *sides[] = {&graph->nodes[node], &graph->nodes[node ? graph->nodes[node].input : 0]};
    for (int side = 0; side < 2; side++)
        for (int camera = 0; camera < sides[side]->count; camera++)
            sums[side] += rp_layout_samples(&sides[side]->cameras[camera].layout);
    return fmax(sums[0], sums[1]);
}

double rp_estimate_core_seconds(const rp_plan *plan) {
    const rp_graph *graph = &plan->graph;
    double seconds = OPERATION * rp_count_operations(plan);
    /* Of a stage's frame kernels, most read only what the first has summed up. */
    for (const rp_pass *pass = plan->passes; pass < plan->passes + plan->pass_count; pass++)
        seconds += pass->is_alone ? 0 : PASS * samples_at(graph, pass->node);
    for (int i = 1; i < graph->count; i++) {
        const rp_node *node = &graph->nodes[i];
        bool follows_up = node->kind == RP_NODE_LAUNCH && graph->nodes[node->input].kind == RP_NODE_LAUNCH &&
                          graph->nodes[node->input].position == node->position;
        seconds += node->shapes && !follows_up ? seconds_by_shape(node->shapes) * samples_at(graph, i) : 0;
    }
    return seconds;
}

double rp_least_core_seconds(double samples) {
    return PASS * samples;
}
