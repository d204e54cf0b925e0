#include "plan/phase.h"

#include "core/hash.h"
#include "core/path.h"
#include "kernels/engine/stage.h"
#include "plan/white.h"

/* A whole chain's values must fit in the GPU's shared memory, beside a stencil's tile. */
enum { MOST_VALUE_BYTES = 320 };

const rp_invocation *rp_stage_at_position(const rp_script *script, int position) {
    static const rp_invocation decoding = {.stage = RP_OP_decode};
    return position == RP_DECODING ? &decoding : &script->stages[position];
}

const char *const *rp_camera_names(const rp_plan_request *request, const rp_node *node) {
    static const char *const merged[] = {RP_MERGED_NAME};
    return node->merge ? merged : request->names;
}

rp_layout rp_input_layout(const rp_graph *graph, const rp_node *node, int camera) {
    const rp_camera_state *inputs = graph->nodes[node->input].cameras;
    if (!node->member_count)
        return inputs[camera].layout;
    rp_layout common = inputs[node->members[0]].layout;
    bool has_floats = false;
    for (int i = 0; i < node->member_count; i++) {
        const rp_layout *member = &inputs[node->members[i]].layout;
        common.type = rp_wider_type(common.type, member->type);
        common.eight_bit &= member->eight_bit;
        common.white = fmax(common.white, member->white);
        common.white_source =
            member->white_source < common.white_source ? member->white_source : common.white_source;
        common.has_holes = member->type == RP_F32 ? member->has_holes && !has_floats : common.has_holes;
        has_floats |= rp_is_float_source(member);
        common.full_scale = fmax(common.full_scale, member->full_scale);
        common.floats = member->floats > common.floats ? member->floats : common.floats;
        common.is_picture &= member->is_picture;
        common.is_srgb &= member->is_srgb;
        common.changes |= member->changes | RP_CHANGED_CAMERA;
        if (!rp_placement_equal(&member->placement, &common.placement) ||
            member->view.camera != common.view.camera)
            common.placement = rp_warped_placement(&common.placement);
    }
    return common;
}

/* A stage's arguments for one camera, with {cam} replaced in paths. */
typedef struct resolved {
    rp_argument arguments[RP_MAX_OPTIONS];
    char *paths[RP_MAX_OPTIONS];
    rp_readable files[RP_MAX_OPTIONS];
} resolved;

static int resolve(const rp_invocation *stage, const char *camera, resolved *found, rp_error *error) {
    memset(found->paths, 0, sizeof found->paths);
    memset(found->files, 0, sizeof found->files);
    RP_TRY(rp_resolve_arguments(stage, camera, found->arguments, error));
    for (int i = 0; i < rp_option_count(rp_stage_of(stage)); i++) {
        if (!found->arguments[i].text || !(1u << rp_stage_of(stage)->options[i].text & RP_TEXT_FILES))
            continue;
        found->paths[i] = rp_path_expand(found->arguments[i].text, &(rp_path_fields){.camera = camera});
        if (!(found->arguments[i].text = found->paths[i]))
            return rp_fail_memory(error);
    }
    return RP_OK;
}

static int release(resolved *found, int status) {
    for (int i = 0; i < RP_MAX_OPTIONS; i++)
        free(found->paths[i]);
    return status;
}

int rp_request_map(const rp_plan_request *request, const rp_invocation *stage, const char *camera,
                   const rp_layout *frame, rp_map **map, rp_error *error) {
    int option = rp_find_text_option(rp_stage_of(stage), 1u << RP_TEXT_MAP | 1u << RP_TEXT_MASK);
    if (option < 0)
        return RP_OK;
    resolved found;
    rp_camera_options options = rp_options_for_camera(request->options, camera);
    int status = resolve(stage, camera, &found, error);
    if (status == RP_OK && found.paths[option])
        status = rp_maps_request(request->maps, request->memory_files, found.paths[option], &options, frame,
                                 map, error);
    return release(&found, status);
}

int rp_expression_text(const rp_invocation *stage, const char *camera, const char **text, rp_error *error) {
    int option = rp_find_text_option(rp_stage_of(stage), 1u << RP_TEXT_EXPRESSION);
    rp_argument arguments[RP_MAX_OPTIONS];
    *text = NULL;
    if (option < 0)
        return RP_OK;
    RP_TRY(rp_resolve_arguments(stage, camera, arguments, error));
    *text = arguments[option].text;
    return RP_OK;
}

static unsigned constants_used(const rp_node *node, int camera) {
    const rp_expression *expression = node->cameras[camera].expression;
    unsigned used = 0;
    for (int i = 0; expression && !node->member_count && i < RP_MAX_CONSTANTS; i++)
        used |= (unsigned)rp_expression_uses(expression, RP_FORMULA_CONSTANTS + i) << i;
    return used;
}

static int place_in_batch(const rp_plan *plan, int camera) {
    const rp_port *port = rp_plan_batch(plan);
    for (int place = 0; port && place < port->batch->cameras.count; place++)
        if (port->batch->cameras.cameras[place] == camera)
            return place;
    return RP_NONE;
}

static const rp_layout *listed_layout(const rp_plan *plan, const rp_node *node, int camera) {
    const rp_port *port = node->list_input == RP_NONE ? NULL : &plan->ports[node->list_input];
    return port && port->layouts[camera].width ? &plan->graph.nodes[port->node].cameras[camera].layout : NULL;
}

static const rp_layout *stage_input(const rp_graph *graph, const rp_node *node, int camera) {
    const rp_node *input = &graph->nodes[node->input];
    while (input->position == node->position || input->kind == RP_NODE_STORE)
        input = &graph->nodes[input->input];
    return &input->cameras[camera].layout;
}

/* All but the arguments, the members and the dry run. */
static rp_setup describe_camera(const rp_plan_request *request, const rp_plan *plan, const rp_node *node,
                                int camera) {
    const rp_invocation *stage = rp_stage_at_position(request->pipeline, node->position);
    const rp_map *map = node->cameras[camera].file_map;
    const rp_node *input = &plan->graph.nodes[node->input];
    const rp_frame *frame =
        request->frames ? &request->frames[node->merge ? node->first_member : camera] : NULL;
    int64_t time = 0;
    bool has_time = frame && rp_frame_time(frame, &time);
    return (rp_setup){.options = rp_stage_of(stage)->options,
                      .camera = rp_camera_names(request, node)[camera],
                      .camera_index = camera,
                      .camera_count = node->count,
                      .selected_count = node->selected_count,
                      .is_limited = stage->only,
                      .place_in_batch = place_in_batch(plan, camera),
                      .is_for_gpu = request->is_for_gpu,
                      .camera_names = rp_camera_names(request, input),
                      .layouts = (const char *)&input->cameras->layout,
                      .layout_stride = sizeof *input->cameras,
                      .pairing = node->cameras[camera].pairing,
                      .map = map ? &map->facts : NULL,
                      .coarse_map = map && rp_stage_of(stage)->takes_coarse_map &&
                                            rp_is_coarse_map(map, &input->cameras[camera].layout)
                                        ? &map->image
                                        : NULL,
                      .stage_input = stage_input(&plan->graph, node, camera),
                      .source = &request->layouts[node->merge ? node->first_member : camera],
                      .listed = listed_layout(plan, node, camera),
                      .tags = frame && frame->present ? &frame->tags : NULL,
                      .time = has_time ? (double)(time - request->start) / 1e9 : NAN,
                      .constants_used = constants_used(node, camera),
                      .record_size = node->first_list == RP_NONE
                                         ? 0
                                         : plan->ports[node->first_list].list->columns.record_size,
                      .reads_floats = node->reads_floats};
}

static int call_with_members(const rp_plan_request *request, const rp_graph *graph, const rp_node *node,
                             rp_setup setup, rp_phase *phase, rp_error *error) {
    const rp_node *input = &graph->nodes[node->input];
    rp_layout *layouts = calloc(node->member_count, sizeof *layouts);
    const char **names = calloc(node->member_count, sizeof *names);
    for (int i = 0; layouts && names && i < node->member_count; i++) {
        layouts[i] = input->cameras[node->members[i]].layout;
        names[i] = rp_camera_names(request, input)[node->members[i]];
    }
    setup.members = layouts;
    setup.member_names = names;
    setup.member_count = node->member_count;
    setup.members_are_prepared = node->has_prepared_members;
    const rp_stage *stage = rp_stage_of(rp_stage_at_position(request->pipeline, node->position));
    int status = layouts && names ? stage->set_up(&setup, phase, error) : rp_fail_memory(error);
    free(layouts);
    free(names);
    return status;
}

static int check_result(const rp_layout *before, const rp_phase *phase, rp_error *error) {
    const rp_layout *after = &phase->layout;
    if (phase->values_size > MOST_VALUE_BYTES)
        return rp_fail(error, RP_ERROR_UNSUPPORTED, "its values exceed %d bytes", MOST_VALUE_BYTES);
    if (!(after->white >= 1e-12 && after->white <= 1e30))
        return rp_fail(error, RP_ERROR_INVALID,
                       "it would take white from %g to %g; check its values, and --bits, --white and --shift",
                       before->white, after->white);
    return rp_check_size(after->width, after->height, after->channels, error);
}

/* Adds what the engine knows to what the stage has said, and finds the memory that it asks for. */
static int complete(const rp_plan_request *request, const rp_node *node, int camera, const rp_layout *before,
                    rp_phase *phase, rp_map **map, rp_error *error) {
    static const unsigned changes[] = {[RP_CHANGES_SAMPLES] = RP_CHANGED_VALUES,
                                       [RP_MOVES_PIXELS] = RP_CHANGED_VALUES | RP_CHANGED_PLACES,
                                       [RP_ONLY_READS] = 0};
    if (phase->passes_through) {
        *phase = (rp_phase){
            .layout = *before, .passes_through = true, .values = phase->values, .made = phase->made};
        return RP_OK;
    }
    RP_TRY(check_result(before, phase, error));
    const rp_stage *stage = rp_stage_of(rp_stage_at_position(request->pipeline, node->position));
    rp_effect effect = stage->effect;
    if (stage->moves_saturation && !phase->more)
        phase->layout.corrected |= RP_OTHER_SCALING;
    phase->layout.changes |= changes[effect];
    if (effect == RP_MOVES_PIXELS && !phase->is_placed)
        phase->layout.placement = rp_warped_placement(&phase->layout.placement);
    if (rp_has_shape(phase->operation, RP_SHAPE(WARP)))
        *(rp_bounds *)phase->values = (rp_bounds){(float)(before->width - 1), (float)(before->height - 1)};
    if (phase->state_planes || phase->work_bytes)
        return rp_maps_state(request->maps, node->position, phase->work_is_shared ? 0 : camera, map, error);
    if (phase->made.data)
        return rp_maps_adopt(request->maps, &phase->made, phase->made_is_table, map, error);
    *map = node->cameras[camera].file_map;
    return RP_OK;
}

static int call(const rp_plan_request *request, rp_plan *plan, const rp_node *node, const rp_setup *setup,
                rp_phase *phase, rp_map **map, rp_error *error) {
    const rp_stage *stage = rp_stage_of(rp_stage_at_position(request->pipeline, node->position));
    const rp_map *file = node->cameras[setup->camera_index].file_map;
    const rp_layout before = phase->layout;
    if (file && !setup->coarse_map)
        RP_TRY(rp_map_check(file, &before, rp_find_text_option(stage, 1u << RP_TEXT_MASK) >= 0, error));
    RP_TRY(node->member_count ? call_with_members(request, &plan->graph, node, *setup, phase, error)
                              : (node->prepares ? stage->prepare : stage->set_up)(setup, phase, error));
    int status =
        phase->passes_through ? RP_OK : rp_check_white(request, plan, &before, phase->white_need, error);
    if (status != RP_OK && file)
        rp_error_prepend(error, "for the units of %s ", file->path);
    RP_TRY(status);
    return complete(request, node, setup->camera_index, &before, phase, map, error);
}

/* Lets the stage read its files from the program's memory, if they are there. Maps have been read already. */
static int open_memory_files(const rp_plan_request *request, const rp_stage *stage, resolved *found,
                             rp_error *error) {
    for (int i = 0; i < rp_option_count(stage); i++) {
        const char *name = found->paths[i];
        if (!name || !rp_memory_file_edition(request->memory_files, name))
            continue;
        if (request->options->resume)
            return rp_fail(error, RP_ERROR_INVALID,
                           "resume cannot tell whether %s has changed; save it as a file", name);
        if (stage->options[i].text == RP_TEXT_PATH) {
            RP_TRY(rp_readable_open(request->memory_files, name, &found->files[i], error));
            found->arguments[i].text = found->files[i].path;
        }
    }
    return RP_OK;
}

static int close_memory_files(resolved *found, rp_claim *claim, int status, rp_error *error) {
    for (rp_readable *file = found->files; file < found->files + RP_MAX_OPTIONS; file++) {
        /* A claim tells files apart by their paths, but one copy's path serves again for the next. */
        if (file->name && claim->item)
            claim->item = rp_hash(claim->item, file->name, strlen(file->name));
        status = rp_readable_close(file, status, error);
    }
    return status;
}

static int call_with_partner(const rp_plan_request *request, rp_plan *plan, const rp_node *node,
                             rp_setup setup, rp_phase *phase, rp_map **map, rp_error *error) {
    const rp_invocation *stage = rp_stage_at_position(request->pipeline, node->position);
    resolved found;
    setup.partner_arguments = found.arguments;
    int status = resolve(stage, setup.camera_names[setup.pairing.partner], &found, error);
    if (status == RP_OK)
        status = open_memory_files(request, rp_stage_of(stage), &found, error);
    if (status == RP_OK)
        status = call(request, plan, node, &setup, phase, map, error);
    return release(&found, close_memory_files(&found, &(rp_claim){0}, status, error));
}

int rp_set_up_phase(const rp_plan_request *request, rp_plan *plan, const rp_node *node, int camera,
                    int number, const rp_image *dry_run, rp_planned_phase **planned, rp_error *error) {
    const rp_invocation *stage = rp_stage_at_position(request->pipeline, node->position);
    resolved found;
    rp_setup setup = describe_camera(request, plan, node, camera);
    setup.arguments = found.arguments;
    setup.phase_number = number;
    setup.dry_run = dry_run;
    alignas(16) char values[MOST_VALUE_BYTES] = {0};
    rp_phase phase = {.layout = rp_input_layout(&plan->graph, node, camera),
                      .operation = stage->stage,
                      .values = values,
                      .values_size = rp_stage_of(stage)->values_size};
    setup.likely_white = rp_likely_white(request, &phase.layout);
    rp_map *map = NULL;
    int status = resolve(stage, setup.camera, &found, error);
    if (status == RP_OK)
        status = open_memory_files(request, rp_stage_of(stage), &found, error);
    if (status == RP_OK)
        status = rp_stage_of(stage)->pairs && setup.pairing.role
                     ? call_with_partner(request, plan, node, setup, &phase, &map, error)
                     : call(request, plan, node, &setup, &phase, &map, error);
    status = close_memory_files(&found, &phase.claim, status, error);
    rp_image_free(&phase.made);
    RP_TRY(release(&found, status));

    if (!(*planned = malloc(sizeof **planned + phase.values_size)))
        return rp_fail_memory(error);
    **planned = (rp_planned_phase){phase, number, map};
    (*planned)->phase.values = memcpy((*planned)->values, values, phase.values_size);
    return RP_OK;
}

int rp_check_claims(const rp_plan_request *request, const rp_node *node, rp_error *error) {
    const rp_invocation *invocation = rp_stage_at_position(request->pipeline, node->position);
    const rp_stage *stage = rp_stage_of(invocation);
    if (!stage->check_claims || node->merge)
        return RP_OK;
    const char *const *names = request->names;
    for (int second = 1; second < node->count; second++) {
        const rp_phase *b = rp_phase_at(node, second);
        if (!b || !b->claim.item)
            continue;
        int option = rp_find_text_option(stage, RP_TEXT_FILES);
        const char *file =
            option < 0 ? NULL : rp_setting_text(invocation, stage->options[option].name, names[second]);
        for (int first = 0; first < second; first++) {
            const rp_phase *a = rp_phase_at(node, first);
            int status = a && a->claim.item ? stage->check_claims(&a->claim, &b->claim, file, error) : RP_OK;
            if (status != RP_OK) {
                rp_error_prepend(error, "cameras %s and %s: ", names[first], names[second]);
                return status;
            }
        }
    }
    return RP_OK;
}

void rp_name_stage(const rp_script *script, int position, bool points, rp_error *error) {
    if (points && position >= 0 && script->count > 1)
        rp_point_at(script->text, script->stages[position].span, error);
    rp_error_prepend(error, "%s: ", rp_stage_entries[rp_stage_at_position(script, position)->stage].name);
}
