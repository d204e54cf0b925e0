#include "plan/update.h"

#include "core/grow.h"
#include "kernels/engine/user_launch.h"
#include "plan/phase.h"
#include "plan/storage.h"
#include "plan/values.h"
#include "plan/white.h"

/* A camera's state before the update, to go back to. */
typedef struct former_state {
    rp_camera_state *camera;
    rp_layout layout;
    rp_planned_phase *planned;
} former_state;

typedef struct updater {
    const rp_plan_request *request;
    rp_plan *plan;
    int position;
    former_state *former;
    size_t count, capacity;
    int moved_until; /* up to this node, an earlier one may have made other samples invalid than before */
    bool has_moved;  /* some placement has changed, which warps after it must follow */
    bool *rescaled;  /* by node: some camera's layout has changed */
} updater;

/* Takes `planned` over. */
static int replace(updater *state, rp_camera_state *camera, const rp_layout *layout,
                   rp_planned_phase *planned, rp_error *error) {
    former_state *grown = rp_grow(state->former, state->count, &state->capacity, sizeof *grown);
    if (!grown) {
        free(planned == camera->planned ? NULL : planned);
        return rp_fail_memory(error);
    }
    state->former = grown;
    grown[state->count++] = (former_state){camera, camera->layout, camera->planned};
    state->has_moved |= !rp_placement_equal(&camera->layout.placement, &layout->placement);
    camera->layout = *layout;
    camera->planned = planned;
    camera->is_stale = true;
    return RP_OK;
}

static int take_scale(updater *state, int node, int camera, const rp_layout *from, rp_error *error) {
    rp_camera_state *own = &state->plan->graph.nodes[node].cameras[camera];
    rp_layout layout = own->layout;
    layout.white = from->white;
    layout.white_source = from->white_source;
    layout.full_scale = from->full_scale;
    layout.floats = node ? from->floats : layout.floats;
    layout.is_picture = from->is_picture;
    layout.is_srgb = from->is_srgb;
    if (!own->planned)
        layout.placement = from->placement;
    if (rp_layout_equal(&layout, &own->layout))
        return RP_OK;
    state->rescaled[node] = true;
    return replace(state, own, &layout, own->planned, error);
}

static int update_input(updater *state, rp_error *error) {
    for (int camera = 0; camera < state->request->camera_count; camera++) {
        rp_layout now = rp_planned_input(state->request, &state->request->layouts[camera]);
        if (!rp_layout_same_shape(&now, &state->plan->ports->layouts[camera]))
            return RP_AGAIN;
        RP_TRY(take_scale(state, 0, camera, &now, error));
    }
    return RP_OK;
}

/* In all but what a set's values hold. */
static bool are_built_alike(const rp_planned_phase *first, const rp_planned_phase *second) {
    const rp_phase *a = &first->phase, *b = &second->phase;
    bool maps_are_values =
        first->map && second->map && first->map->is_small_table && second->map->is_small_table;
    bool are_alike = rp_layout_same_shape(&a->layout, &b->layout) && a->passes_through == b->passes_through &&
                     a->more == b->more && a->operation == b->operation && a->mode == b->mode &&
                     a->radius == b->radius && a->is_exact == b->is_exact &&
                     a->values_size == b->values_size && a->reads_tags == b->reads_tags &&
                     (first->map == second->map || maps_are_values) && a->state_planes == b->state_planes &&
                     a->work_bytes == b->work_bytes && a->tiles == b->tiles && a->list == b->list &&
                     a->list_capacity == b->list_capacity && a->writes == b->writes &&
                     a->written_type == b->written_type && a->stored_type == b->stored_type;
    return are_alike && (!rp_has_shape(a->operation, RP_SHAPE(USER)) ||
                         memcmp(a->values, b->values, sizeof(rp_user_launch)) == 0);
}

static int set_up_again(updater *state, int index, int camera, rp_error *error) {
    rp_node *node = &state->plan->graph.nodes[index];
    rp_camera_state *own = &node->cameras[camera];
    rp_planned_phase *now, *before = own->planned;
    int status =
        rp_set_up_phase(state->request, state->plan, node, camera, before->number, NULL, &now, error);
    if (status != RP_OK) {
        if (!node->member_count)
            rp_error_prepend(error, "camera %s: ", rp_camera_names(state->request, node)[camera]);
        rp_name_stage(state->request->pipeline, node->position, true, error);
        return status;
    }
    status = are_built_alike(before, now) ? RP_OK : RP_AGAIN;
    bool is_rescaled = !rp_layout_equal(&now->phase.layout, &own->layout);
    if (status != RP_OK || (!is_rescaled && now->map == before->map && !now->phase.claim.item &&
                            memcmp(now->values, before->values, now->phase.values_size) == 0)) {
        free(now);
        return status;
    }
    state->rescaled[index] |= is_rescaled;
    if (node->shapes & (RP_SHAPE(WARP) | RP_SHAPE(GATHER) | RP_SHAPE(PICK)) && node->end > state->moved_until)
        state->moved_until = node->end;
    return replace(state, own, &now->phase.layout, now, error);
}

/* Whether its dry run depends on the values before it, and not only on their geometry. */
static bool follows_levels(const updater *state, const rp_node *node) {
    return rp_stage_of(&state->request->pipeline->stages[node->position])->dry_run == RP_FINDS_SATURATION;
}

/* Another white may call for another depth. */
static int check_storage(updater *state, int index, rp_error *error) {
    const rp_node *node = &state->plan->graph.nodes[index];
    for (int camera = 0; camera < node->count; camera++) {
        const rp_camera_state *own = &node->cameras[camera];
        if (!own->is_stale || !own->port.type)
            continue;
        rp_storage now;
        bool has_mask;
        /* A new plan gives the message, with its place. */
        if (rp_choose_storage(state->request, state->plan, node->port, camera, &now, &has_mask, error) !=
                RP_OK ||
            now.type != own->port.type || now.scales != own->port.scales)
            return RP_AGAIN;
    }
    return RP_OK;
}

static int update_node(updater *state, int index, rp_error *error) {
    const rp_node *node = &state->plan->graph.nodes[index], *input = &state->plan->graph.nodes[node->input];
    bool is_changed = node->position != RP_NONE && node->position == state->position;
    if (node->had_dry_run &&
        (is_changed || index < state->moved_until || (state->count && follows_levels(state, node))))
        return RP_AGAIN;
    bool ignores_scale = node->position == RP_NONE || node->had_dry_run ||
                         (!state->has_moved && !(node->shapes & ~(RP_SHAPE(WARP) | RP_SHAPE(ATTACH))));
    for (int camera = 0; camera < node->count; camera++) {
        const rp_planned_phase *planned = node->cameras[camera].planned;
        const rp_pairing *pairing = &node->cameras[camera].pairing;
        bool is_rescaled =
            state->rescaled[node->input] && (node->member_count || input->cameras[camera].is_stale ||
                                             (pairing->role && input->cameras[pairing->partner].is_stale));
        /* An absent frame leaves its camera's values, and so its white, as they were. */
        const rp_frame *frames = state->request->frames;
        bool has_tags = frames && frames[node->merge ? node->first_member : camera].present;
        if (planned &&
            (is_changed || (planned->phase.reads_tags && has_tags) || (is_rescaled && !ignores_scale)))
            RP_TRY(set_up_again(state, index, camera, error));
        else if (is_rescaled && !node->cameras[camera].is_dropped)
            RP_TRY(take_scale(state, index, camera, &input->cameras[camera].layout, error));
    }
    RP_TRY(check_storage(state, index, error));
    bool may_clash = is_changed || (state->has_moved && node->position != RP_NONE);
    int status = may_clash ? rp_check_claims(state->request, node, error) : RP_OK;
    if (status != RP_OK)
        rp_name_stage(state->request->pipeline, node->position, true, error);
    return status;
}

/* The new options may name cameras. */
static int check_cameras(const updater *state, rp_error *error) {
    const rp_graph *graph = &state->plan->graph;
    const rp_node *node = graph->nodes;
    while (node < graph->nodes + graph->count && node->position != state->position)
        node++;
    /* A stage without nodes is for cameras without frames. */
    if (node == graph->nodes + graph->count)
        return RP_AGAIN;
    const rp_script *script = state->request->pipeline;
    const rp_node *input = &graph->nodes[node->input];
    rp_selection unused;
    int status = rp_select_cameras(script, &script->stages[state->position],
                                   rp_camera_names(state->request, input), input->count, &unused, error);
    if (status != RP_OK)
        rp_name_stage(script, state->position, false, error);
    return status;
}

static int update_graph(updater *state, rp_error *error) {
    if (state->position != RP_NONE)
        RP_TRY(check_cameras(state, error));
    RP_TRY(update_input(state, error));
    for (int node = 1; node < state->plan->graph.count; node++)
        RP_TRY(update_node(state, node, error));
    return RP_OK;
}

int rp_plan_update(const rp_plan_request *request, rp_plan *plan, int position, bool *has_changed,
                   rp_error *error) {
    updater state = {request, plan, position, .rescaled = calloc(plan->graph.count, sizeof(bool))};
    int status = state.rescaled ? update_graph(&state, error) : rp_fail_memory(error);
    *has_changed = status == RP_OK && state.count;
    if (*has_changed)
        rp_write_values(plan, false);
    for (size_t i = 0; i < state.count; i++) {
        const former_state *former = &state.former[i];
        rp_camera_state *camera = former->camera;
        if (camera->planned != former->planned)
            free(status == RP_OK ? former->planned : camera->planned);
        if (status != RP_OK) {
            camera->layout = former->layout;
            camera->planned = former->planned;
        }
        camera->is_stale = false;
    }
    free(state.former);
    free(state.rescaled);
    return status;
}
