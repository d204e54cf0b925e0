#include "plan/ports.h"

int rp_add_port(rp_plan *plan, rp_role role, int position, int node, rp_error *error) {
    rp_port *grown = reallocarray(plan->ports, plan->port_count + 1, sizeof *grown);
    if (!grown)
        return rp_fail_memory(error);
    plan->ports = grown;
    const rp_node *from = &plan->graph.nodes[node];
    rp_port *port = &grown[plan->port_count++];
    *port = (rp_port){.role = role,
                      .position = position,
                      .node = RP_NONE,
                      .merged = from->merge,
                      .first_member = from->first_member,
                      .count = from->count,
                      .layouts = calloc(from->count, sizeof(rp_layout)),
                      .destinations = calloc(from->count, sizeof(char *))};
    for (int camera = 0; camera < from->count; camera++)
        port->origin = rp_wider_type(port->origin, from->cameras[camera].layout.type);
    return port->layouts && port->destinations ? RP_OK : rp_fail_memory(error);
}

static rp_node *connect_last_node(rp_plan *plan, int port) {
    plan->ports[port].node = plan->graph.count - 1;
    rp_node *node = &plan->graph.nodes[plan->graph.count - 1];
    node->port = port;
    return node;
}

int rp_add_input(const rp_plan_request *request, rp_plan *plan, rp_error *error) {
    rp_node *node;
    RP_TRY(rp_graph_add(&plan->graph, RP_NODE_INPUT, RP_NONE, request->camera_count, &node, error));
    for (int camera = 0; camera < node->count; camera++) {
        const rp_layout *layout = &request->layouts[camera];
        node->cameras[camera] =
            (rp_camera_state){*layout, layout->type, layout->type, .unpredictable = layout->type == RP_F32};
        if (request->origin)
            node->cameras[camera].layout.type = request->origin;
    }
    RP_TRY(rp_add_port(plan, RP_PORT_INPUT, RP_NONE, 0, error));
    connect_last_node(plan, 0);
    return RP_OK;
}

int rp_add_list_ports(rp_plan *plan, const rp_invocation *stage, int position, int node, rp_error *error) {
    const rp_list_kind *kinds = rp_stage_of(stage)->lists;
    for (const rp_list_kind *kind = kinds; kind < kinds + RP_MAX_LISTS && kind->name; kind++) {
        RP_TRY(rp_add_port(plan, RP_PORT_LIST, position, node, error));
        rp_list_form *form = plan->ports[plan->port_count - 1].list = calloc(1, sizeof *form);
        if (!form)
            return rp_fail_memory(error);
        form->kind = kind;
        form->position = position;
        const char *columns =
            kind->columns ? kind->columns : rp_setting_text(stage, kind->columns_option, NULL);
        if (columns)
            RP_TRY(rp_columns_parse(columns, &form->columns, error));
    }
    return RP_OK;
}

static rp_type type_for(const rp_layout *layout, rp_type wanted) {
    return wanted ? wanted : layout->eight_bit ? RP_U8 : layout->type;
}

void rp_connect_port(rp_plan *plan, int index) {
    rp_node *node = connect_last_node(plan, index);
    rp_port *port = &plan->ports[index];
    for (int camera = 0; camera < node->count; camera++) {
        const rp_phase *phase = rp_phase_at(node, camera);
        if (phase && port->list && phase->list_capacity) {
            size_t bytes = sizeof(rp_list) + phase->list_capacity * port->list->columns.record_size;
            port->layouts[camera] = (rp_layout){(int)(bytes / sizeof(float)), 1, 1, .type = RP_F32};
        } else if (phase && !port->list) {
            node->cameras[camera].port_type = type_for(&phase->layout, phase->stored_type);
            port->destinations[camera] = phase->destination;
        }
    }
}

int rp_add_output(rp_plan *plan, rp_role role, int position, int node, rp_type type, rp_error *error) {
    rp_node *store;
    RP_TRY(rp_add_port(plan, role, position, node, error));
    RP_TRY(rp_graph_add(&plan->graph, RP_NODE_STORE, node, 0, &store, error));
    connect_last_node(plan, plan->port_count - 1);
    for (rp_camera_state *camera = store->cameras; camera < store->cameras + store->count; camera++)
        camera->port_type = type_for(&camera->layout, type);
    return RP_OK;
}

/* Floats are not among them, as a store gives them one NaN and one zero. */
static bool stores_counts_unchanged(const rp_graph *graph, const rp_node *store) {
    const rp_node *from = &graph->nodes[store->input];
    while (from->kind == RP_NODE_LAUNCH && !rp_first_phase(from)->writes)
        from = &graph->nodes[from->input];
    bool unchanged = from->kind == RP_NODE_INPUT;
    for (const rp_camera_state *camera = store->cameras; camera < store->cameras + store->count; camera++)
        unchanged &= !camera->layout.width || (camera->stored == RP_U16 && camera->port_type == RP_U16);
    return unchanged;
}

int rp_add_result(const rp_plan_request *request, rp_plan *plan, int node, rp_error *error) {
    const rp_node *last = &plan->graph.nodes[node];
    bool serves_another_end =
        !rp_is_leaf(&plan->graph, node) || last->kind == RP_NODE_LAUNCH || last->shapes == RP_SHAPE(OUTPUT);
    if (request->drops_result && serves_another_end)
        return rp_add_port(plan, RP_PORT_RESULT, RP_NONE, node, error);
    RP_TRY(rp_add_output(plan, RP_PORT_RESULT, RP_NONE, node, request->result_type, error));
    rp_port *result = rp_plan_result(plan);
    result->is_input =
        request->lends_result && stores_counts_unchanged(&plan->graph, &plan->graph.nodes[result->node]);
    return RP_OK;
}
