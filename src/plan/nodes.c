#include "plan/nodes.h"

#include "formats/text/data_file.h"
#include "kernels/engine/stage.h"
#include "plan/batch.h"
#include "plan/pairs.h"
#include "plan/phase.h"
#include "plan/ports.h"

/* The stage at hand. */
typedef struct stage_use {
    const rp_plan_request *request;
    rp_plan *plan;
    int position;
    const rp_invocation *invocation;
    const rp_stage *stage;
    rp_selection selected;
    rp_pairing pairings[RP_MAX_CAMERAS]; /* by camera */
    int tip;                             /* the node whose images go on */
    int first_port;                      /* of the stage's own */
    int list_input;                      /* as in rp_node */
    bool points_already;                 /* the message of a failure shows its place in the pipeline */

    /* The next node. Its cameras move into the graph once it is known which kind it is. */
    rp_node next;
    int phase_numbers[RP_MAX_CAMERAS];
    rp_image *dry_runs; /* by camera; NULL without a dry run */
    bool is_prepared;   /* the merge's members had one */
} stage_use;

#define EACH_CAMERA(selection)                                                                               \
    for (const int *camera = (selection)->cameras; camera < (selection)->cameras + (selection)->count;       \
         camera++)

static const rp_node *tip_of(const stage_use *use) {
    return &use->plan->graph.nodes[use->tip];
}

static const rp_layout *layout_of(const stage_use *use, int camera) {
    return &tip_of(use)->cameras[camera].layout;
}

static const char *name_of(const stage_use *use, int camera) {
    return rp_camera_names(use->request, tip_of(use))[camera];
}

static int name_camera(const stage_use *use, int camera, int status, rp_error *error) {
    if (status < 0)
        rp_error_prepend(error, "camera %s: ", name_of(use, camera));
    return status;
}

static void forget_phase(rp_camera_state *camera) {
    free(camera->planned);
    rp_expression_free(camera->expression);
    *camera = (rp_camera_state){0};
}

static void begin_next(stage_use *use, bool prepares) {
    const rp_node *tip = tip_of(use);
    use->next = (rp_node){.input = use->tip,
                          .position = use->position,
                          .prepares = prepares,
                          .selected_count = use->selected.count,
                          .list_input = use->list_input,
                          .first_list = use->stage->lists->name ? use->first_port : RP_NONE,
                          .merge = tip->merge,
                          .first_member = tip->first_member,
                          .cameras = use->next.cameras,
                          .count = tip->count};
    for (const rp_camera_state *camera = tip->cameras; camera < tip->cameras + tip->count; camera++)
        use->next.reads_floats |= camera->layout.width && camera->stored != RP_U16;
    for (int camera = 0; camera < tip->count; camera++)
        use->next.cameras[camera].pairing = use->pairings[camera];
}

static int parse_expression(stage_use *use, const char *camera, rp_expression_inputs inputs,
                            rp_expression **expression, rp_error *error) {
    const char *text;
    RP_TRY(rp_expression_text(use->invocation, camera, &text, error));
    int status = text ? rp_expression_parse(text, inputs, expression, error) : RP_OK;
    use->points_already = status != RP_OK;
    return status;
}

/* What a camera's first phase needs beside its options. */
static int gather_inputs(stage_use *use, int camera, rp_error *error) {
    const char *names[RP_FORMULA_CONSTANTS + RP_MAX_CONSTANTS] = {"v", "x", "y"};
    int count = RP_FORMULA_CONSTANTS;
    for (int i = 0; i < RP_MAX_CONSTANTS && use->stage->constants[i]; i++)
        names[count++] = use->stage->constants[i];
    rp_camera_state *own = &use->next.cameras[camera];
    RP_TRY(rp_request_map(use->request, use->invocation, name_of(use, camera), layout_of(use, camera),
                          &own->file_map, error));
    return parse_expression(use, name_of(use, camera), (rp_expression_inputs){names, count, false},
                            &own->expression, error);
}

static int set_up_all(stage_use *use, const rp_selection *active, rp_error *error) {
    EACH_CAMERA(active) {
        if (!use->phase_numbers[*camera])
            RP_TRY(name_camera(use, *camera, gather_inputs(use, *camera, error), error));
    }
    rp_maps_load(use->request->maps, use->request->pool);
    EACH_CAMERA(active) {
        int status = rp_set_up_phase(
            use->request, use->plan, &use->next, *camera, use->phase_numbers[*camera],
            use->dry_runs ? &use->dry_runs[*camera] : NULL, &use->next.cameras[*camera].planned, error);
        RP_TRY(name_camera(use, *camera, status, error));
    }
    return rp_check_claims(use->request, &use->next, error);
}

/* A launch of its own is one operation, so cameras that want another must wait for the next node. */
static void settle_shapes(rp_node *next) {
    int launched = RP_NONE;
    for (int camera = 0; launched == RP_NONE && camera < next->count; camera++)
        if (rp_phase_at(next, camera) && rp_has_shape(rp_phase_at(next, camera)->operation, RP_ALONE))
            launched = rp_phase_at(next, camera)->operation;
    for (int camera = 0; camera < next->count; camera++) {
        const rp_phase *phase = rp_phase_at(next, camera);
        if (phase && launched != RP_NONE && phase->operation != launched)
            forget_phase(&next->cameras[camera]);
        else if (phase)
            next->shapes |= 1u << rp_stage_entries[phase->operation].shape;
    }
}

/* Has the images stored as the launch reads them. A camera that it leaves out may keep its floats; its counts
 * are widened, for a kernel that reads it anyway. */
static int convert_for_launch(stage_use *use, rp_type type, rp_error *error) {
    bool differs = false;
    for (int camera = 0; type && camera < use->next.count; camera++) {
        rp_type stored = tip_of(use)->cameras[camera].stored;
        differs |= layout_of(use, camera)->width &&
                   stored != (rp_phase_at(&use->next, camera) ? type : rp_wider_type(stored, type));
    }
    if (!differs)
        return RP_OK;
    rp_node *store;
    RP_TRY(rp_graph_add(&use->plan->graph, RP_NODE_STORE, use->tip, 0, &store, error));
    for (int camera = 0; camera < store->count; camera++)
        store->cameras[camera].stored = rp_phase_at(&use->next, camera) ? type : RP_F32;
    use->tip = use->plan->graph.count - 1;
    return RP_OK;
}

static int read_user_kernel(const stage_use *use, rp_node *node, rp_error *error) {
    int option = rp_find_text_option(use->stage, 1u << RP_TEXT_PATH);
    if (!(node->user_path = strdup(rp_setting_text(use->invocation, use->stage->options[option].name, NULL))))
        return rp_fail_memory(error);
    /* Not even the cameras that it leaves out can have a dry run. */
    for (int camera = 0; camera < node->count; camera++)
        node->cameras[camera].effects |=
            RP_RAN_USER_KERNEL | RP_UNPREDICTABLE | (node->reads_floats ? RP_INVALIDATED : 0);
    return rp_name_file(node->user_path, rp_read_text_file(node->user_path, &node->user_source, error),
                        error);
}

static unsigned effects_of(const rp_stage *stage, const rp_camera_state *camera) {
    const rp_phase *phase = &camera->planned->phase;
    const rp_map *file = camera->file_map;
    bool copies =
        stage->effect == RP_ONLY_READS || phase->is_exact || rp_has_shape(phase->operation, RP_SHAPE(STACK));
    bool leaves_gaps = rp_has_shape(phase->operation, RP_SHAPE(WARP) | RP_SHAPE(PICK)) && !phase->is_exact;
    bool masks = file && (file->facts.has_invalid || rp_find_text_option(stage, 1u << RP_TEXT_MASK) >= 0);
    return (copies ? 0 : RP_COMPUTED_SAMPLES) | (stage->approximate ? RP_APPROXIMATED : 0) |
           (leaves_gaps || masks ? RP_INVALIDATED : 0) |
           (camera->expression || phase->host_step || stage->pairs == RP_JOINS_PAIRS
                ? RP_INVALIDATED | RP_UNPREDICTABLE
                : 0) |
           (stage->moves_saturation || file ? RP_MOVED_SATURATION : 0);
}

/* Moves the next node's phases into a node of the graph. `count` is as for rp_graph_add. */
static int add_next(stage_use *use, rp_node_kind kind, int count, rp_node **added, rp_error *error) {
    RP_TRY(rp_graph_add(&use->plan->graph, kind, use->tip, count, added, error));
    rp_node *node = *added;
    use->tip = use->plan->graph.count - 1;
    node->position = use->next.position;
    node->shapes = use->next.shapes;
    node->prepares = use->next.prepares;
    node->had_dry_run = use->dry_runs;
    node->reads_floats = use->next.reads_floats;
    node->selected_count = use->next.selected_count;
    node->first_list = use->next.first_list;
    node->list_input = use->list_input;
    for (int camera = 0; camera < node->count; camera++) {
        rp_camera_state *from = &use->next.cameras[camera], *to = &node->cameras[camera];
        to->planned = from->planned;
        to->file_map = from->file_map;
        to->expression = from->expression;
        to->pairing = use->stage->pairs ? use->pairings[camera] : to->pairing;
        *from = (rp_camera_state){0};
        const rp_phase *phase = rp_phase_at(node, camera);
        if (!phase)
            continue;
        to->layout = phase->layout;
        to->stored = phase->written_type ? phase->written_type : to->stored;
        to->effects |= effects_of(use->stage, to);
        use->plan->reads_tags |= phase->reads_tags;
    }
    return RP_OK;
}

static int add_phases(stage_use *use, const rp_selection *active, rp_error *error) {
    settle_shapes(&use->next);
    const rp_phase *first = rp_first_phase(&use->next);
    if (!first)
        return rp_fail(error, RP_ERROR_INVALID, "it fits no camera: it needs %s, and here %s is %s",
                       use->stage->fits, name_of(use, active->cameras[0]),
                       rp_layout_describe(layout_of(use, active->cameras[0])).text);
    bool is_launch = use->next.shapes & RP_ALONE;
    if (is_launch)
        RP_TRY(convert_for_launch(use, first->stored_type, error));
    rp_node *node;
    RP_TRY(add_next(use, is_launch ? RP_NODE_LAUNCH : RP_NODE_STEP, 0, &node, error));
    if (first->list_capacity || first->destination)
        RP_TRY(rp_connect_port(use->request, use->plan, use->first_port + first->list, error));
    return node->shapes & RP_SHAPE(USER) ? read_user_kernel(use, node, error) : RP_OK;
}

static int run_phases(stage_use *use, bool prepares, int first_number, rp_error *error) {
    rp_selection active = {0};
    EACH_CAMERA(&use->selected) {
        use->phase_numbers[*camera] = first_number;
        if (layout_of(use, *camera)->width)
            active.cameras[active.count++] = *camera;
    }
    while (active.count) {
        begin_next(use, prepares);
        RP_TRY(set_up_all(use, &active, error));
        RP_TRY(add_phases(use, &active, error));
        int going_on = 0;
        EACH_CAMERA(&active) {
            const rp_planned_phase *planned = tip_of(use)->cameras[*camera].planned;
            use->phase_numbers[*camera] += planned != NULL;
            if (!planned || planned->phase.more)
                active.cameras[going_on++] = *camera;
        }
        active.count = going_on;
    }
    return RP_OK;
}

/* An expression's members are the cameras that it names. */
static int choose_named_members(stage_use *use, rp_expression **expression, rp_error *error) {
    rp_selection *members = &use->selected;
    const char *names[RP_MAX_CAMERAS] = {0};
    for (int i = 0; i < members->count; i++)
        names[i] = name_of(use, members->cameras[i]);
    RP_TRY(
        parse_expression(use, NULL, (rp_expression_inputs){names, members->count, true}, expression, error));
    if (!*expression)
        return RP_OK;
    for (int i = 0, kept = 0; i < members->count; i++)
        if (rp_expression_uses(*expression, i))
            members->cameras[kept++] = members->cameras[i];
    members->count = rp_expression_compact_inputs(*expression);
    if (!members->count)
        return rp_fail(error, RP_ERROR_INVALID, "the expression names no camera; write one as {%s}",
                       names[0]);
    return RP_OK;
}

static int check_members(const stage_use *use, rp_error *error) {
    int first = use->selected.cameras[0];
    EACH_CAMERA(&use->selected) {
        const rp_layout *a = layout_of(use, first), *b = layout_of(use, *camera);
        if (!b->width)
            return rp_fail(error, RP_ERROR_INVALID,
                           "camera %s has no readable frame; leave it out with only=", name_of(use, *camera));
        bool equal = a->width == b->width && a->height == b->height && a->channels == b->channels &&
                     a->bayer == b->bayer;
        if (!equal && !rp_has_shape(use->invocation->stage, RP_SHAPE(PICK)))
            return rp_fail(
                error, RP_ERROR_INVALID,
                "it needs equal cameras, but %s is %s and %s is %s; match them with crop, resize or warp, "
                "or choose some with only=",
                name_of(use, first), rp_layout_describe(a).text, name_of(use, *camera),
                rp_layout_describe(b).text);
    }
    rp_note_left_out(use->invocation, &use->selected, rp_camera_names(use->request, tip_of(use)),
                     tip_of(use)->count, use->request->log);
    return RP_OK;
}

static unsigned effects_of_members(const stage_use *use) {
    unsigned effects = 0;
    EACH_CAMERA(&use->selected) {
        effects |= tip_of(use)->cameras[*camera].effects;
    }
    return effects;
}

/* RP_AGAIN if the stage has no use for them. */
static int review_dry_runs(stage_use *use, bool is_predictable, rp_error *error) {
    rp_argument arguments[RP_MAX_OPTIONS];
    RP_TRY(rp_resolve_arguments(use->invocation, NULL, arguments, error));
    const rp_selection *members = &use->selected;
    rp_image *images = calloc(members->count, sizeof *images);
    if (!images)
        return rp_fail_memory(error);
    for (int i = 0; i < members->count; i++)
        images[i] = use->dry_runs[members->cameras[i]];
    int status = use->stage->review(&(rp_setup){.options = use->stage->options, .arguments = arguments},
                                    images, members->count, is_predictable, error);
    for (int i = 0; i < members->count; i++)
        use->dry_runs[members->cameras[i]] = images[i];
    free(images);
    return status;
}

static void drop_dry_runs(stage_use *use) {
    for (int camera = 0; use->dry_runs && camera < use->request->camera_count; camera++)
        rp_image_free(&use->dry_runs[camera]);
    free(use->dry_runs);
    use->dry_runs = NULL;
}

static int prepare_members(stage_use *use, rp_error *error) {
    const rp_plan_request *request = use->request;
    int status = RP_OK;
    /* For all members or none, so that all are treated alike. */
    unsigned effects = effects_of_members(use);
    rp_dry_run_use purpose = use->stage->dry_run;
    bool is_predictable = !(effects & RP_UNPREDICTABLE);
    bool reviews = use->stage->review && rp_setting_text(use->invocation, use->stage->review_option, NULL);
    use->is_prepared =
        request->dry_run && !(effects & RP_RAN_USER_KERNEL) &&
        (purpose == RP_FINDS_INVALID ? is_predictable || reviews : purpose && effects & RP_MOVED_SATURATION);
    if (use->is_prepared)
        status = (use->dry_runs = calloc(request->camera_count, sizeof(rp_image)))
                     ? request->dry_run(request, use->position, use->dry_runs, error)
                     : rp_fail_memory(error);
    if (status == RP_OK && use->is_prepared && reviews)
        status = review_dry_runs(use, is_predictable, error);
    if (status == RP_AGAIN) {
        drop_dry_runs(use);
        use->is_prepared = false;
        status = RP_OK;
    }
    if (status == RP_OK && use->stage->prepare && (use->is_prepared || purpose != RP_FINDS_SATURATION))
        status = run_phases(use, true, 0, error);
    drop_dry_runs(use);
    return status;
}

/* Takes the expression over. */
static int add_merge(stage_use *use, rp_expression *expression, rp_error *error) {
    rp_node *next = &use->next, *node;
    bool is_first = !tip_of(use)->merge;
    unsigned effects = effects_of_members(use) & ~RP_APPROXIMATED;
    begin_next(use, false);
    next->shapes = 1u << rp_stage_entries[use->invocation->stage].shape;
    next->count = 1;
    next->members = use->selected.cameras;
    next->member_count = use->selected.count;
    next->merge = is_first ? use->plan->graph.count : next->merge;
    next->first_member = is_first ? next->members[0] : next->first_member;
    next->has_prepared_members = use->is_prepared;
    next->cameras->expression = expression;
    RP_TRY(rp_set_up_phase(use->request, use->plan, next, 0, 0, NULL, &next->cameras->planned, error));

    RP_TRY(add_next(use, RP_NODE_STEP, 1, &node, error));
    node->merge = next->merge;
    node->first_member = next->first_member;
    node->cameras->stored = RP_F32;
    node->cameras->effects |= effects;
    node->has_prepared_members = next->has_prepared_members;
    if (!(node->members = calloc(next->member_count, sizeof *node->members)))
        return rp_fail_memory(error);
    EACH_CAMERA(&use->selected) {
        node->members[node->member_count++] = *camera;
        use->plan->needed[*camera] |= is_first;
    }
    return RP_OK;
}

static int merge(stage_use *use, rp_error *error) {
    rp_expression *expression = NULL;
    int status = choose_named_members(use, &expression, error);
    if (status == RP_OK)
        status = check_members(use, error);
    if (status == RP_OK)
        status = prepare_members(use, error);
    if (status != RP_OK) {
        rp_expression_free(expression);
        return status;
    }
    RP_TRY(add_merge(use, expression, error));
    use->selected = (rp_selection){.count = 1};
    return rp_first_phase(tip_of(use))->more ? run_phases(use, false, 1, error) : RP_OK;
}

static int find_list_input(stage_use *use, rp_error *error) {
    const char *wanted = use->stage->reads_list;
    const rp_node *nodes = use->plan->graph.nodes;
    for (int at = use->tip; wanted && at != RP_NONE && nodes[at].merge == tip_of(use)->merge;
         at = nodes[at].input) {
        const rp_list_form *form = nodes[at].port == RP_NONE ? NULL : use->plan->ports[nodes[at].port].list;
        if (form && strcmp(form->kind->name, wanted) == 0) {
            use->list_input = nodes[at].port;
            use->plan->ports[use->list_input].is_read = true;
            return RP_OK;
        }
    }
    return wanted
               ? rp_fail(error, RP_ERROR_INVALID, "it needs %s before it, with no merge in between", wanted)
               : RP_OK;
}

static int add_batch(stage_use *use, rp_error *error) {
    RP_TRY(rp_begin_batch(use->request, use->plan, use->position, use->tip, &use->selected, error));
    use->tip = use->plan->graph.count - 1;
    RP_TRY(run_phases(use, false, 0, error));
    rp_connect_batch(use->plan);
    return RP_OK;
}

/* `before` are the cameras that were selected, of which the pairs' first ones are left. */
static int join_pairs(stage_use *use, const rp_selection *before, rp_error *error) {
    rp_graph *graph = &use->plan->graph;
    rp_keep_whole_pairs(tip_of(use), use->pairings, &use->selected);
    if (rp_has_colours_taken(use->request->pipeline, use->position)) {
        RP_TRY(rp_add_colours(use->request, use->plan, use->tip, &use->selected, error));
        use->tip = graph->count - 1;
    }
    rp_node *unused;
    RP_TRY(use->selected.count ? run_phases(use, false, 0, error)
                               : rp_graph_add(graph, RP_NODE_STORE, use->tip, 0, &unused, error));
    use->tip = graph->count - 1;
    rp_end_pairs(use->request, use->plan, use->invocation, before, use->pairings);
    return RP_OK;
}

static int run_on_pairs(stage_use *use, rp_error *error) {
    const rp_selection before = use->selected;
    RP_TRY(rp_choose_pairs(use->request, use->invocation, tip_of(use), &use->selected, use->pairings, error));
    return use->stage->pairs == RP_JOINS_PAIRS ? join_pairs(use, &before, error)
                                               : run_phases(use, false, 0, error);
}

static int try_stage(stage_use *use, rp_error *error) {
    const rp_node *tip = tip_of(use);
    int stage = use->invocation->stage, position = use->position;
    int status = rp_select_cameras(use->request->pipeline, use->invocation,
                                   rp_camera_names(use->request, tip), tip->count, &use->selected, error);
    use->points_already = status != RP_OK;
    RP_TRY(status);
    RP_TRY(rp_leave_out_dropped(use->request, use->invocation, tip, &use->selected, error));
    use->list_input = RP_NONE;
    if (use->stage->pairs)
        return run_on_pairs(use, error);
    if (rp_has_shape(stage, RP_SHAPE(END)))
        return rp_add_handoff(use->request, use->plan,
                              use->invocation->depth ? RP_PORT_HANDOFF : RP_PORT_RESULT, position, use->tip,
                              error);
    RP_TRY(find_list_input(use, error));
    if (rp_stage_of(use->invocation)->makes_batch)
        return add_batch(use, error);
    bool saves = rp_has_shape(stage, RP_SHAPE(OUTPUT));
    use->first_port = use->plan->port_count + saves; /* after its masks' */
    RP_TRY(saves ? rp_add_written_port(use->plan, RP_PORT_SAVED, position, use->tip, error)
                 : rp_add_list_ports(use->plan, use->invocation, position, use->tip, error));
    if (use->stage->lists->join)
        use->plan->ports[use->first_port].list->input = use->list_input;
    return rp_has_shape(stage, RP_MERGING) ? merge(use, error) : run_phases(use, false, 0, error);
}

static int add_stage(stage_use *use, int position, rp_error *error) {
    use->position = position;
    use->invocation = rp_stage_at_position(use->request->pipeline, position);
    use->stage = rp_stage_of(use->invocation);
    int status = try_stage(use, error);
    if (status != RP_OK)
        rp_name_stage(use->request->pipeline, position, !use->points_already, error);
    return status;
}

static int add_stages(stage_use *use, rp_error *error) {
    const rp_script *script = use->request->pipeline;
    RP_TRY(rp_add_input(use->request, use->plan, error));
    if (rp_has_packets(use->request))
        RP_TRY(add_stage(use, RP_DECODING, error));
    /* By stage, from the input's -1 on: the node that has its images, or RP_NONE from an END on. */
    int room[1 + RP_MAX_STAGES] = {use->tip}, *tips = room + 1;
    for (int position = 0; position < script->count; position++) {
        use->tip = tips[script->stages[position].input];
        if (use->tip != RP_NONE)
            RP_TRY(add_stage(use, position, error));
        tips[position] = rp_has_shape(script->stages[position].stage, RP_SHAPE(END)) ? RP_NONE : use->tip;
    }
    int last = tips[rp_script_last(script)];
    return last == RP_NONE || rp_plan_batch(use->plan) ? RP_OK
                                                       : rp_add_result(use->request, use->plan, last, error);
}

int rp_add_nodes(const rp_plan_request *request, rp_plan *plan, rp_error *error) {
    stage_use use = {request, plan, .next.cameras = calloc(request->camera_count, sizeof(rp_camera_state))};
    plan->needed = calloc(request->camera_count, sizeof *plan->needed);
    int status = use.next.cameras && plan->needed ? add_stages(&use, error) : rp_fail_memory(error);
    for (int camera = 0; use.next.cameras && camera < request->camera_count; camera++)
        forget_phase(&use.next.cameras[camera]);
    free(use.next.cameras);
    return status;
}
