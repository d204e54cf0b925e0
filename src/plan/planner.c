/* Takes each stage through its phases for the cameras that it is for, and checks that it fits them. */
#include "plan/plan.h"

#include "plan/lists.h"
#include "plan/phase.h"

#include <stdlib.h>
#include <string.h>

typedef struct planner {
    rp_stage_use use;
    rp_builder builder;
    const rp_stage_entry *entry;
    rp_selection selected;

    /* By camera. */
    rp_phase *phases;
    rp_image *rehearsals;
    rp_layout *member_layouts;
    const char **member_names;
} planner;

#define EACH_CAMERA(selection)                                                                               \
    for (const int *camera = (selection)->cameras; camera < (selection)->cameras + (selection)->count;       \
         camera++)

static rp_layout *layout_of(const planner *state, int camera) {
    return &state->builder.strands[camera].layout;
}

static int name_camera(const planner *state, int camera, int status, rp_error *error) {
    if (status < 0)
        rp_error_prepend(error, "camera %s: ", state->use.names[camera]);
    return status;
}

static void reset_phase(planner *state, int camera, int number) {
    rp_expression_free(state->phases[camera].expression);
    bool rehearsed = state->rehearsals[camera].data;
    state->phases[camera] =
        (rp_phase){.setup = {.phase = number, .rehearsal = rehearsed ? &state->rehearsals[camera] : NULL}};
}

static int set_up_all(planner *state, rp_set_up *set_up, int number, const rp_selection *active,
                      rp_error *error) {
    state->use.reads_floats = rp_builder_holds_floats(&state->builder);
    EACH_CAMERA(active) {
        reset_phase(state, *camera, number);
        if (number == 0)
            RP_TRY(name_camera(state, *camera,
                               rp_request_map(&state->use, *camera, &state->phases[*camera].map, error),
                               error));
    }
    rp_maps_load(state->use.request->maps, state->use.request->pool);
    EACH_CAMERA(active) {
        int status = rp_set_up_phase(&state->use, set_up, *camera, layout_of(state, *camera),
                                     &state->phases[*camera], error);
        RP_TRY(name_camera(state, *camera, status, error));
    }
    return RP_OK;
}

/* Leaves in `active` the cameras that have another phase. */
static int add_all(planner *state, rp_selection *active, rp_error *error) {
    unsigned shapes = rp_has_shape(state->use.invocation->stage, RP_SHAPE(OUTPUT)) ? RP_SHAPE(OUTPUT) : 0;
    bool has_state = false;
    EACH_CAMERA(active) {
        const rp_setup *setup = &state->phases[*camera].setup;
        shapes |= setup->passes_through ? 0 : 1u << rp_stage_entries[setup->operation].shape;
        has_state |= setup->state_planes > 0;
    }
    if (!shapes && active->count)
        return rp_fail(error, RP_ERROR_INVALID, "it fits no camera: it needs %s, and here %s is %s",
                       state->entry->stage->fits, state->use.names[active->cameras[0]],
                       rp_layout_describe(layout_of(state, active->cameras[0])).text);
    const rp_setup *first = &state->phases[active->cameras[0]].setup;
    if (shapes & RP_ALONE)
        RP_TRY(rp_builder_begin_alone(&state->builder, state->use.invocation, active, first->stored_type,
                                      error));
    else if (shapes)
        RP_TRY(rp_builder_begin_steps(&state->builder, state->use.invocation, shapes, has_state, error));
    int going_on = 0;
    EACH_CAMERA(active) {
        rp_phase *phase = &state->phases[*camera];
        if (phase->setup.passes_through)
            continue;
        RP_TRY(rp_add_phase(&state->use, *camera, phase, error));
        if (phase->setup.more)
            active->cameras[going_on++] = *camera;
    }
    active->count = going_on;
    return shapes & RP_ALONE ? rp_builder_end_alone(&state->builder, first->writes, error) : RP_OK;
}

static int run_phases(planner *state, rp_set_up *set_up, int number, rp_error *error) {
    rp_selection active = {0};
    EACH_CAMERA(&state->selected) {
        if (layout_of(state, *camera)->width)
            active.cameras[active.count++] = *camera;
    }
    do {
        RP_TRY(set_up_all(state, set_up, number++, &active, error));
        RP_TRY(add_all(state, &active, error));
    } while (active.count);
    return RP_OK;
}

static void list_members(planner *state) {
    for (int i = 0; i < state->selected.count; i++) {
        state->member_layouts[i] = *layout_of(state, state->selected.cameras[i]);
        state->member_names[i] = state->use.names[state->selected.cameras[i]];
    }
}

/* An expression's members are the cameras that it names. */
static int choose_named_members(planner *state, rp_expression **expression, rp_error *error) {
    rp_selection *members = &state->selected;
    list_members(state);
    RP_TRY(rp_read_expression(&state->use, 0,
                              (rp_expression_inputs){state->member_names, members->count, true}, expression,
                              error));
    if (!*expression)
        return RP_OK;
    for (int i = 0, kept = 0; i < members->count; i++)
        if (rp_expression_uses(*expression, i))
            members->cameras[kept++] = members->cameras[i];
    members->count = rp_expression_compact_inputs(*expression);
    if (!members->count)
        return rp_fail(error, RP_ERROR_INVALID, "the expression names no camera; write one as {%s}",
                       state->member_names[0]);
    return RP_OK;
}

static int check_members(const planner *state, rp_error *error) {
    int first = state->selected.cameras[0];
    EACH_CAMERA(&state->selected) {
        const rp_layout *a = layout_of(state, first), *b = layout_of(state, *camera);
        if (!b->width)
            return rp_fail(
                error, RP_ERROR_INVALID,
                "camera %s has no readable frame; leave it out with only=", state->use.names[*camera]);
        bool equal = a->width == b->width && a->height == b->height && a->channels == b->channels &&
                     a->bayer == b->bayer;
        if (!equal && state->entry->shape != RP_SHAPE_PICK)
            return rp_fail(
                error, RP_ERROR_INVALID,
                "it needs equal cameras, but %s is %s and %s is %s; match them with crop, resize or warp, "
                "or choose some with only=",
                state->use.names[first], rp_layout_describe(a).text, state->use.names[*camera],
                rp_layout_describe(b).text);
    }
    rp_note_left_out(state->use.invocation, &state->selected, state->use.names, state->builder.count,
                     state->use.request->log);
    return RP_OK;
}

static int prepare_members(planner *state, rp_error *error) {
    const rp_plan_request *request = state->use.request;
    bool rehearses = state->entry->stage->rehearses && request->rehearse;
    /* For all members or none, so that all are treated alike. */
    EACH_CAMERA(&state->selected) {
        rehearses &= !state->builder.strands[*camera].unpredictable;
    }
    int status = RP_OK;
    if (rehearses)
        status = request->rehearse(request, (int)(state->use.invocation - request->pipeline->stages),
                                   state->rehearsals, error);
    if (status == RP_OK && state->entry->stage->prepare)
        status = run_phases(state, state->entry->stage->prepare, 0, error);
    for (int camera = 0; camera < request->camera_count; camera++)
        rp_image_free(&state->rehearsals[camera]);
    return status;
}

static rp_layout common_layout(const rp_layout *members, int count) {
    rp_layout common = members[0];
    for (int i = 1; i < count; i++) {
        common.type = members[i].type > common.type ? members[i].type : common.type;
        common.white = members[i].white > common.white ? members[i].white : common.white;
        common.eight_bit &= members[i].eight_bit;
    }
    return common;
}

static int merge(planner *state, rp_phase *phase, rp_error *error) {
    static const char *const merged_names[] = {RP_MERGED_NAME};
    RP_TRY(choose_named_members(state, &phase->expression, error));
    RP_TRY(check_members(state, error));
    RP_TRY(prepare_members(state, error));
    list_members(state);
    phase->setup = (rp_setup){.members = state->member_layouts,
                              .member_names = state->member_names,
                              .member_count = state->selected.count};
    rp_layout common = common_layout(state->member_layouts, state->selected.count);
    state->use.names = merged_names;
    RP_TRY(rp_set_up_phase(&state->use, state->entry->stage->set_up, 0, &common, phase, error));
    RP_TRY(rp_builder_begin_steps(&state->builder, state->use.invocation, 1u << state->entry->shape, false,
                                  error));
    RP_TRY(rp_builder_merge(&state->builder, &state->selected, &common, error));
    RP_TRY(rp_add_phase(&state->use, 0, phase, error));
    state->selected = (rp_selection){.count = 1};
    return phase->setup.more ? run_phases(state, state->entry->stage->set_up, 1, error) : RP_OK;
}

static int apply_stage(planner *state, rp_error *error) {
    const rp_script *pipeline = state->use.request->pipeline;
    const rp_invocation *invocation = state->use.invocation;
    RP_TRY(rp_select_cameras(pipeline, invocation, state->use.names, state->builder.count, &state->selected,
                             error));
    RP_TRY(rp_add_list_ports(&state->builder, pipeline, invocation, error));
    rp_phase merging = {0};
    int status = rp_has_shape(invocation->stage, RP_MERGING)
                     ? merge(state, &merging, error)
                     : run_phases(state, state->entry->stage->set_up, 0, error);
    rp_expression_free(merging.expression);
    /* An expression's own refusal points at its place already. */
    if (status != RP_OK && pipeline->count > 1 && !strchr(error->message, '\n'))
        rp_point_at(pipeline->text, invocation->span, error);
    return status;
}

static int plan_stages(planner *state, rp_plan **plan, rp_error *error) {
    const rp_plan_request *request = state->use.request;
    RP_TRY(rp_builder_init(&state->builder, request, error));
    if (!state->phases || !state->rehearsals || !state->member_layouts || !state->member_names)
        return rp_fail_memory(error);
    for (int i = 0; i < request->pipeline->count; i++) {
        state->use.invocation = &request->pipeline->stages[i];
        state->entry = &rp_stage_entries[state->use.invocation->stage];
        int status = apply_stage(state, error);
        if (status != RP_OK) {
            rp_error_prepend(error, "%s: ", state->entry->name);
            return status;
        }
    }
    return rp_builder_finish(&state->builder, request, plan, error);
}

int rp_plan_make(const rp_plan_request *request, rp_plan **plan, rp_error *error) {
    size_t count = request->camera_count;
    planner state = {.use = {request, &state.builder, NULL, request->names, false},
                     .phases = calloc(count, sizeof(rp_phase)),
                     .rehearsals = calloc(count, sizeof(rp_image)),
                     .member_layouts = calloc(count, sizeof(rp_layout)),
                     .member_names = calloc(count, sizeof(char *))};
    int status = plan_stages(&state, plan, error);
    for (size_t camera = 0; state.phases && camera < count; camera++)
        rp_expression_free(state.phases[camera].expression);
    free(state.phases);
    free(state.rehearsals);
    free(state.member_layouts);
    free(state.member_names);
    rp_builder_release(&state.builder);
    return status;
}
