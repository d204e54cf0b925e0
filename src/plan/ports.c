#include "plan/ports.h"

#include "plan/phase.h"
#include "plan/storage.h"
#include "plan/white.h"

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
        rp_camera_state *own = &node->cameras[camera];
        own->layout = rp_planned_input(request, &request->layouts[camera]);
        own->stored = own->port.type = own->layout.type;
        own->effects = own->stored == RP_F32 ? RP_INVALIDATED | RP_UNPREDICTABLE : 0;
        if (request->origin) {
            own->layout.type = request->origin;
            own->layout.floats = own->layout.floats ? own->layout.floats : RP_FLOATS_PREFERRED;
            own->effects |= RP_COMPUTED_SAMPLES;
        }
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

int rp_add_written_port(rp_plan *plan, rp_role role, int position, int node, rp_error *error) {
    RP_TRY(rp_add_port(plan, RP_PORT_MASK, RP_NONE, node, error));
    return rp_add_port(plan, role, position, node, error);
}

static int choose_storage(const rp_plan_request *request, rp_plan *plan, int port, int camera,
                          rp_error *error) {
    rp_node *node = &plan->graph.nodes[plan->ports[port].node];
    rp_camera_state *own = &node->cameras[camera];
    int status = rp_choose_storage(request, plan, port, camera, &own->port, &own->has_mask, error);
    if (status != RP_OK)
        rp_error_prepend(error, "camera %s%s: ", rp_camera_names(request, node)[camera],
                         own->port.scales ? ", scaled for output" : "");
    if (own->has_mask)
        plan->ports[rp_mask_port(plan, port)].node = plan->ports[port].node;
    return status;
}

int rp_connect_port(const rp_plan_request *request, rp_plan *plan, int index, rp_error *error) {
    rp_node *node = connect_last_node(plan, index);
    rp_port *port = &plan->ports[index];
    for (int camera = 0; camera < node->count; camera++) {
        const rp_phase *phase = rp_phase_at(node, camera);
        if (phase && port->list && phase->list_capacity) {
            size_t bytes = sizeof(rp_list) + phase->list_capacity * port->list->columns.record_size;
            port->layouts[camera] = (rp_layout){(int)(bytes / sizeof(float)), 1, 1, .type = RP_F32};
        } else if (phase && !port->list) {
            port->destinations[camera] = phase->destination;
            RP_TRY(choose_storage(request, plan, index, camera, error));
        }
    }
    return RP_OK;
}

/* Adds the node that stores `node`'s images in the last port. */
static int fill_last_port(const rp_plan_request *request, rp_plan *plan, int node, rp_type depth,
                          rp_error *error) {
    rp_node *store;
    RP_TRY(rp_graph_add(&plan->graph, RP_NODE_STORE, node, 0, &store, error));
    connect_last_node(plan, plan->port_count - 1);
    plan->ports[plan->port_count - 1].depth = depth;
    for (int camera = 0; camera < store->count; camera++)
        RP_TRY(choose_storage(request, plan, plan->port_count - 1, camera, error));
    return RP_OK;
}

int rp_add_handoff(const rp_plan_request *request, rp_plan *plan, rp_role role, int position, int node,
                   rp_error *error) {
    RP_TRY(rp_add_port(plan, role, position, node, error));
    return fill_last_port(request, plan, node, RP_F32, error);
}

int rp_add_colours(const rp_plan_request *request, rp_plan *plan, int node, const rp_selection *cameras,
                   rp_error *error) {
    RP_TRY(rp_add_port(plan, RP_PORT_COLOURS, RP_NONE, node, error));
    rp_node *step;
    RP_TRY(rp_graph_add(&plan->graph, RP_NODE_STEP, node, 0, &step, error));
    step->shapes = RP_SHAPE(OUTPUT);
    connect_last_node(plan, plan->port_count - 1);
    plan->ports[plan->port_count - 1].depth = RP_U8;
    for (int i = 0; i < cameras->count; i++)
        RP_TRY(choose_storage(request, plan, plan->port_count - 1, cameras->cameras[i], error));
    return RP_OK;
}

int rp_add_result_as(const rp_plan_request *request, rp_plan *plan, int node, rp_type type, rp_error *error) {
    RP_TRY(rp_add_port(plan, RP_PORT_RESULT, RP_NONE, node, error));
    return fill_last_port(request, plan, node, type, error);
}

/* Floats are not among them, as a store gives them one NaN and one zero. */
static bool stores_counts_unchanged(const rp_graph *graph, const rp_node *store) {
    const rp_node *from = &graph->nodes[store->input];
    while (from->kind == RP_NODE_LAUNCH && !rp_first_phase(from)->writes)
        from = &graph->nodes[from->input];
    bool unchanged = from->kind == RP_NODE_INPUT;
    for (const rp_camera_state *camera = store->cameras; camera < store->cameras + store->count; camera++)
        unchanged &= !camera->layout.width ||
                     (camera->stored == RP_U16 && camera->port.type == RP_U16 && !camera->port.scales);
    return unchanged;
}

int rp_add_result(const rp_plan_request *request, rp_plan *plan, int node, rp_error *error) {
    const rp_node *last = &plan->graph.nodes[node];
    bool serves_another_end =
        !rp_is_leaf(&plan->graph, node) || last->kind == RP_NODE_LAUNCH || last->shapes == RP_SHAPE(OUTPUT);
    if (request->drops_result && serves_another_end)
        return rp_add_port(plan, RP_PORT_RESULT, RP_NONE, node, error);
    RP_TRY((request->writes_result ? rp_add_written_port : rp_add_port)(plan, RP_PORT_RESULT, RP_NONE, node,
                                                                        error));
    RP_TRY(fill_last_port(request, plan, node, request->result_type, error));
    rp_port *result = rp_plan_result(plan);
    result->is_input =
        request->lends_result && stores_counts_unchanged(&plan->graph, &plan->graph.nodes[result->node]);
    return RP_OK;
}
