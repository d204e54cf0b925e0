#include "plan/fuse.h"

#include "core/grow.h"
#include "plan/draft.h"
#include "plan/joining.h"
#include "plan/phase.h"

typedef struct fuser {
    const rp_plan_request *request;
    rp_plan *plan;
    const rp_node *nodes;
    int *buffers; /* by node: the buffer that holds its images, or RP_NONE */
    size_t pass_capacity, scratch_capacity, binding_capacity;

    /* The open pass. */
    rp_pass pass;
    rp_draft *drafts; /* by camera */
    int tip;          /* the node whose images it has come to */
    rp_text title;
    int step_count; /* of the longest chain, at most */
    unsigned shapes;
    bool has_state;
} fuser;

/* The node's images must be in a buffer, unless the pass will read no samples. */
static void open_pass(fuser *state, int node) {
    const rp_node *from = &state->nodes[node];
    int stored = node;
    while (state->buffers[stored] == RP_NONE)
        stored = state->nodes[stored].input;
    state->pass = (rp_pass){.input = state->buffers[stored], .list_input = RP_NONE};
    state->tip = node;
    state->step_count = 0;
    state->shapes = 0;
    state->has_state = false;
    for (int camera = 0; camera < from->count; camera++)
        rp_draft_begin(&state->drafts[camera], &from->cameras[camera]);
}

static int add_entry(fuser *state, int camera, rp_error *error) {
    return rp_add_entry(state->plan, &state->binding_capacity, &state->pass, camera, &state->drafts[camera],
                        &state->nodes[state->tip].cameras[camera].layout, error);
}

/* Gives the pass an entry for each camera whose steps lead somewhere, and hands it to the plan. */
static int close_pass(fuser *state, rp_error *error) {
    rp_plan *plan = state->plan;
    for (int camera = 0; camera < state->nodes[state->tip].count; camera++)
        if (state->pass.is_alone ? state->drafts[camera].chain.count : state->drafts[camera].stores)
            RP_TRY(add_entry(state, camera, error));
    if (!state->title.length)
        rp_text_print(&state->title, "copy");
    state->pass.title = rp_text_finish(&state->title);
    state->pass.node = state->tip;
    state->pass.is_merged = state->nodes[state->tip].merge;
    state->step_count = 0;
    /* Its outputs are for cameras that have given no frame. */
    if (!state->pass.entry_count) {
        rp_pass_free(&state->pass);
        state->pass = (rp_pass){0};
        return RP_OK;
    }
    rp_pass *grown = rp_grow(plan->passes, plan->pass_count, &state->pass_capacity, sizeof *grown);
    plan->passes = grown ? grown : plan->passes;
    if (!grown || !state->pass.title)
        return rp_fail_memory(error);
    if (state->pass.input >= plan->port_count)
        plan->scratch[state->pass.input - plan->port_count].last_pass = plan->pass_count;
    grown[plan->pass_count++] = state->pass;
    state->pass = (rp_pass){0};
    return RP_OK;
}

/* Makes a buffer for the tip's images, as the open pass's next output. */
static int add_scratch(fuser *state, rp_error *error) {
    rp_plan *plan = state->plan;
    rp_scratch *grown = rp_grow(plan->scratch, plan->scratch_count, &state->scratch_capacity, sizeof *grown);
    if (!grown)
        return rp_fail_memory(error);
    plan->scratch = grown;
    grown[plan->scratch_count] = (rp_scratch){state->tip, plan->pass_count, .last_pass = plan->pass_count};
    state->buffers[state->tip] = plan->port_count + plan->scratch_count++;
    state->pass.outputs[state->pass.output_count++] = state->buffers[state->tip];
    return RP_OK;
}

/* Ends the open pass with the tip's images in scratch, and opens one that reads those. */
static int store_scratch(fuser *state, rp_error *error) {
    const rp_node *node = &state->nodes[state->tip];
    RP_TRY(add_scratch(state, error));
    for (int camera = 0; camera < node->count; camera++)
        if (node->cameras[camera].layout.width)
            rp_draft_store(&state->drafts[camera], &state->plan->graph, state->tip, camera,
                           (rp_storage){.type = node->cameras[camera].stored}, state->pass.output_count - 1);
    RP_TRY(close_pass(state, error));
    open_pass(state, state->tip);
    return RP_OK;
}

static bool has_masks(const rp_node *node) {
    for (int camera = 0; camera < node->count; camera++)
        if (node->cameras[camera].has_mask)
            return true;
    return false;
}

static void store_in_port(fuser *state) {
    const rp_node *node = &state->nodes[state->tip];
    if (has_masks(node)) {
        state->pass.outputs[state->pass.output_count++] = rp_mask_port(state->plan, node->port);
        state->step_count++;
    }
    state->pass.outputs[state->pass.output_count++] = node->port;
    for (int camera = 0; camera < node->count; camera++) {
        const rp_camera_state *own = &node->cameras[camera];
        if (own->has_mask)
            rp_draft_store(&state->drafts[camera], &state->plan->graph, state->tip, camera,
                           (rp_storage){RP_U8, .is_mask = true}, state->pass.output_count - 2);
        if (own->layout.width && own->port.type)
            rp_draft_store(&state->drafts[camera], &state->plan->graph, state->tip, camera, own->port,
                           state->pass.output_count - 1);
    }
}

/* Whether the open pass can take the node's steps and stores, and `spare` more stores after them. */
static bool has_room(const fuser *state, const rp_node *node, int spare) {
    int masks = has_masks(node), stores = node->port != RP_NONE;
    return state->step_count + 1 + masks + spare <= RP_MAX_STEPS &&
           state->pass.output_count + stores + masks + spare <= RP_MAX_STORES;
}

static bool can_join(const fuser *state, const rp_node *node) {
    unsigned shapes = node->shapes;
    /* Room is kept for the store that ends the pass. */
    if (!has_room(state, node, 1))
        return false;
    /* Warps in a row sample once, with or without fusing. Like gathers, they read what is in memory. */
    if (shapes & (RP_SHAPE(WARP) | RP_SHAPE(GATHER) | RP_SHAPE(PICK)))
        return (shapes | state->shapes) == RP_SHAPE(WARP);
    if (state->request->options->no_fuse)
        return false;
    /* What comes before a stencil or a merge may be computed more than once, so it must leave no trace. */
    unsigned barring = RP_WINDOWED | RP_MERGING | RP_SHAPE(GATHER) | RP_SHAPE(OUTPUT);
    if (shapes & (RP_WINDOWED | RP_MERGING))
        return !state->has_state &&
               !(state->shapes & (shapes & RP_WINDOWED ? barring | RP_SHAPE(WARP) : barring));
    return true;
}

/* Where the images go two ways, the later chain computes the open pass's steps again, which costs less than
 * storing floats. Steps that leave a trace, or that read many samples, run only once. */
static bool can_repeat(const fuser *state) {
    return !state->has_state && !(state->shapes & (RP_MERGING | RP_SHAPE(GATHER) | RP_SHAPE(OUTPUT)));
}

static void add_to_title(fuser *state, const rp_node *node) {
    if (node->position != RP_NONE &&
        (!state->title.length || node->position != state->nodes[node->input].position))
        rp_text_print(
            &state->title, "%s%s", state->title.length ? " | " : "",
            rp_stage_entries[rp_stage_at_position(state->request->pipeline, node->position)->stage].name);
}

static int add_operations(fuser *state, int index, rp_error *error) {
    const rp_node *node = &state->nodes[index];
    state->tip = index;
    for (int camera = 0; camera < node->count; camera++) {
        const rp_phase *phase = rp_phase_at(node, camera);
        if (!phase || phase->destination)
            continue;
        const rp_expression *expression = node->cameras[camera].expression;
        int mode = expression ? rp_pass_add_expression(&state->pass, expression, error) : phase->mode;
        if (mode < 0)
            return mode;
        rp_layout input = rp_input_layout(&state->plan->graph, node, camera);
        rp_draft_add(&state->drafts[camera], &state->plan->graph, index, camera, &input, mode);
        state->has_state |= phase->state_planes > 0;
    }
    add_to_title(state, node);
    return RP_OK;
}

/* The members' chains become entries of the pass, and the merged camera's chain begins. */
static int end_members(fuser *state, const rp_node *merge, rp_error *error) {
    for (int i = 0; i < merge->member_count; i++)
        RP_TRY(add_entry(state, merge->members[i], error));
    state->pass.merges = true;
    state->drafts[0] = (rp_draft){.chain.channels = rp_input_layout(&state->plan->graph, merge, 0).channels};
    return RP_OK;
}

static int add_step(fuser *state, int index, rp_error *error) {
    const rp_node *node = &state->nodes[index];
    if (state->step_count && !can_join(state, node))
        RP_TRY(store_scratch(state, error));
    if (node->member_count)
        RP_TRY(end_members(state, node, error));
    RP_TRY(add_operations(state, index, error));
    state->step_count++;
    state->shapes |= node->shapes;
    if (node->port != RP_NONE)
        store_in_port(state);
    return RP_OK;
}

/* Fills the gaps that a launch has left in its images. */
static int copy_left_out(fuser *state, int index, rp_error *error) {
    const rp_node *node = &state->nodes[index];
    bool any = false;
    open_pass(state, node->input);
    for (int camera = 0; camera < node->count; camera++) {
        if (!node->cameras[camera].layout.width || rp_phase_at(node, camera))
            continue;
        rp_draft_store(&state->drafts[camera], &state->plan->graph, index, camera,
                       (rp_storage){.type = node->cameras[camera].stored}, 0);
        any = true;
    }
    state->tip = index;
    state->pass.outputs[state->pass.output_count++] = state->buffers[index];
    return any ? close_pass(state, error) : RP_OK;
}

/* The GPU sums the open pass's images without storing them, if no other pass reads them. So later steps
 * compute them again, where that is cheap. */
static bool is_summed_in_passing(const fuser *state, const rp_phase *phase) {
    return state->step_count && !state->has_state && !state->pass.output_count &&
           !(state->shapes & ~(RP_SHAPE(SAMPLE) | RP_SHAPE(COLOUR))) && !state->request->options->no_fuse &&
           rp_reader_of(&(rp_step){.operation = phase->operation}) == RP_READS_SUMS;
}

static int add_launch(fuser *state, int index, rp_error *error) {
    const rp_node *node = &state->nodes[index];
    const rp_phase *phase = rp_first_phase(node);
    const bool forgets_input = is_summed_in_passing(state, phase);
    if (state->step_count)
        RP_TRY(store_scratch(state, error));
    rp_pass *pass = &state->pass;
    pass->is_alone = true;
    pass->runs_once = phase->tiles == RP_ONCE_FOR_ALL;
    pass->list_input = node->list_input;
    pass->user_path = node->user_path;
    pass->user_source = node->user_source;
    pass->user_columns = node->user_source ? &state->plan->ports[node->first_list].list->columns : NULL;
    RP_TRY(add_operations(state, index, error));
    if (forgets_input)
        state->buffers[node->input] = RP_NONE;
    state->buffers[index] = state->buffers[node->input];
    if (node->port != RP_NONE)
        pass->outputs[pass->output_count++] = node->port;
    if (phase->writes)
        RP_TRY(add_scratch(state, error));
    RP_TRY(close_pass(state, error));
    if (phase->writes)
        RP_TRY(copy_left_out(state, index, error));
    open_pass(state, index);
    return RP_OK;
}

static int add_store(fuser *state, int index, rp_error *error) {
    int port = state->nodes[index].port;
    if (port != RP_NONE && !has_room(state, &state->nodes[index], 0))
        RP_TRY(store_scratch(state, error));
    state->tip = index;
    if (port == RP_NONE)
        return store_scratch(state, error);
    if (state->plan->ports[port].is_input)
        return RP_OK;
    store_in_port(state);
    RP_TRY(close_pass(state, error));
    if (!rp_is_leaf(&state->plan->graph, index)) {
        state->buffers[index] = port;
        open_pass(state, index);
    }
    return RP_OK;
}

/* Opens a pass that has come to `node`: from the nearest images that are stored, by the steps since. Before a
 * warp those include all warps in a row, so that the frame is still sampled only once. */
static int return_to(fuser *state, int node, bool before_warp, rp_error *error) {
    before_warp &= state->nodes[node].shapes == RP_SHAPE(WARP);
    if (!before_warp && state->buffers[node] != RP_NONE) {
        open_pass(state, node);
        return RP_OK;
    }
    RP_TRY(return_to(state, state->nodes[node].input, before_warp, error));
    if (state->nodes[node].kind != RP_NODE_LAUNCH)
        return add_step(state, node, error);
    state->tip = node;
    return RP_OK;
}

static bool has_input_at_hand(const fuser *state, const rp_node *node) {
    return state->tip == node->input &&
           (state->step_count || state->buffers[node->input] != RP_NONE ||
            (node->kind == RP_NODE_LAUNCH && rp_first_phase(node)->reads_no_samples));
}

static int add_node(fuser *state, int index, rp_error *error) {
    const rp_node *node = &state->nodes[index];
    if (!has_input_at_hand(state, node))
        RP_TRY(return_to(state, node->input, node->shapes == RP_SHAPE(WARP), error));
    bool is_fork = node->end < state->nodes[node->input].end;
    if (is_fork && !can_repeat(state))
        RP_TRY(store_scratch(state, error));
    RP_TRY((node->kind == RP_NODE_STEP     ? add_step
            : node->kind == RP_NODE_LAUNCH ? add_launch
                                           : add_store)(state, index, error));
    return state->step_count && rp_is_leaf(&state->plan->graph, index) ? close_pass(state, error) : RP_OK;
}

static int add_nodes(fuser *state, rp_error *error) {
    for (int node = 1; node < state->plan->graph.count; node++)
        state->buffers[node] = RP_NONE;
    open_pass(state, 0);
    for (int node = 1; node < state->plan->graph.count; node++)
        RP_TRY(add_node(state, node, error));
    return RP_OK;
}

int rp_fuse_nodes(const rp_plan_request *request, rp_plan *plan, rp_error *error) {
    fuser state = {request, plan, plan->graph.nodes, calloc(plan->graph.count, sizeof(int)),
                   .drafts = calloc(request->camera_count, sizeof(rp_draft))};
    int status = state.buffers && state.drafts ? add_nodes(&state, error) : rp_fail_memory(error);
    rp_pass_free(&state.pass);
    free(state.title.data);
    free(state.drafts);
    free(state.buffers);
    return status;
}
