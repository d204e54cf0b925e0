#include "plan/batch.h"

#include "plan/phase.h"
#include "plan/ports.h"

bool rp_script_makes_batch(const rp_script *script) {
    int last = script->count - 1;
    return last >= 0 && rp_stage_of(&script->stages[last])->makes_batch && !rp_is_handed_off(script, last);
}

static int check_cameras(const rp_node *node, const char *const *names, const rp_selection *cameras,
                         rp_error *error) {
    int first = cameras->cameras[0];
    for (const int *camera = cameras->cameras; camera < cameras->cameras + cameras->count; camera++) {
        const rp_layout *a = &node->cameras[first].layout, *b = &node->cameras[*camera].layout;
        if (!b->width)
            return rp_fail(
                error, RP_ERROR_INVALID,
                "camera %s has given no frame yet; start with a set that has it, or leave it out with only=",
                names[*camera]);
        if (a->width != b->width || a->height != b->height || a->channels != b->channels)
            return rp_fail(error, RP_ERROR_INVALID,
                           "it needs equal cameras, but %s is %s and %s is %s; match them with %s, or choose "
                           "some with only=",
                           names[first], rp_layout_describe(a).text, names[*camera],
                           rp_layout_describe(b).text,
                           a->channels == b->channels ? "resize" : "demosaic or gray");
    }
    return RP_OK;
}

static int add_batch_port(rp_plan *plan, int position, int node, const rp_selection *cameras,
                          rp_error *error) {
    RP_TRY(rp_add_port(plan, RP_PORT_BATCH, position, node, error));
    rp_port *port = &plan->ports[plan->port_count - 1];
    port->first_member = port->merged ? port->first_member : cameras->cameras[0];
    port->merged = true;
    port->count = 1;
    if (!(port->batch = calloc(1, sizeof *port->batch)))
        return rp_fail_memory(error);
    port->batch->cameras = *cameras;
    return RP_OK;
}

int rp_begin_batch(const rp_plan_request *request, rp_plan *plan, int position, int node,
                   const rp_selection *cameras, rp_error *error) {
    if (position != request->pipeline->count - 1)
        return rp_fail(error, RP_ERROR_INVALID, "it must be the last stage; move the others before it");
    if (request->result_type)
        return rp_fail(error, RP_ERROR_INVALID, "--depth does not apply to a batch; use its type=");
    const rp_node *input = &plan->graph.nodes[node];
    RP_TRY(check_cameras(input, rp_camera_names(request, input), cameras, error));
    /* So that nothing is rounded or clipped on the way. */
    rp_type type = RP_U16;
    for (int camera = 0; camera < input->count; camera++)
        type =
            input->cameras[camera].layout.width ? rp_wider_type(type, input->cameras[camera].stored) : type;
    RP_TRY(add_batch_port(plan, position, node, cameras, error));
    RP_TRY(rp_add_result_as(request, plan, node, type, error));
    rp_node *store = &plan->graph.nodes[plan->graph.count - 1];
    for (int camera = 0; camera < store->count; camera++)
        store->cameras[camera].stored = type;
    return RP_OK;
}

void rp_connect_batch(rp_plan *plan) {
    rp_port *port = rp_plan_batch(plan);
    port->node = plan->graph.count - 1;
    rp_node *node = &plan->graph.nodes[port->node];
    node->port = (int)(port - plan->ports);
    const rp_phase *phase = rp_first_phase(node);
    port->batch->form = phase->batch;
    *port->layouts = (rp_layout){phase->layout.width, phase->layout.height * port->batch->cameras.count,
                                 phase->layout.channels, phase->batch.is_half ? RP_U16 : RP_F32, .white = 1};
}
