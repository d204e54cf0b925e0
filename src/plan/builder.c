#include "plan/builder.h"

#include "plan/level_table.h"

#include <math.h>
#include <stdlib.h>

static int init_port(const rp_builder *builder, rp_port *port, rp_role role, rp_error *error) {
    *port = (rp_port){role,
                      builder->merged,
                      builder->first_member,
                      builder->count,
                      calloc(builder->count, sizeof(rp_layout)),
                      .destinations = calloc(builder->count, sizeof(char *))};
    return port->layouts && port->destinations ? RP_OK : rp_fail_memory(error);
}

int rp_builder_add_port(rp_builder *builder, rp_role role, rp_port **port, rp_error *error) {
    *port = &builder->plan->ports[builder->plan->port_count++];
    return init_port(builder, *port, role, error);
}

static const rp_port *stored_images(const rp_builder *builder) {
    return builder->source == RP_FROM_INPUT ? builder->plan->ports : &builder->plan->scratch[builder->source];
}

static void open_pass(rp_builder *builder) {
    const rp_layout *inputs = stored_images(builder)->layouts;
    builder->pass.source = builder->source;
    builder->pass.turn = builder->source != RP_FROM_INPUT && !builder->plan->passes[builder->source].turn;
    builder->step_count = 0;
    builder->shapes = 0;
    builder->has_state = false;
    builder->last_stage = NULL;
    for (int camera = 0; camera < builder->count; camera++) {
        rp_chain *chain = &builder->strands[camera].draft.chain;
        chain->type = inputs[camera].type;
        chain->channels = inputs[camera].channels;
        builder->strands[camera].draft.input = inputs[camera];
    }
}

int rp_builder_init(rp_builder *builder, const rp_plan_request *request, rp_error *error) {
    *builder = (rp_builder){.plan = rp_plan_allocate(request->pipeline->count, request->camera_count),
                            .fuse = !request->options->no_fuse,
                            .source = RP_FROM_INPUT,
                            .strands = calloc(request->camera_count, sizeof(rp_strand))};
    if (!builder->plan || !builder->strands)
        return rp_fail_memory(error);
    builder->count = request->camera_count;
    rp_port *input;
    RP_TRY(rp_builder_add_port(builder, RP_PORT_INPUT, &input, error));
    for (int camera = 0; camera < builder->count; camera++) {
        builder->strands[camera].layout = input->layouts[camera] = request->layouts[camera];
        builder->strands[camera].layout.type =
            request->origin ? request->origin : request->layouts[camera].type;
        builder->strands[camera].unpredictable = request->layouts[camera].type == RP_F32;
    }
    open_pass(builder);
    return RP_OK;
}

void rp_builder_release(rp_builder *builder) {
    for (int camera = 0; camera < builder->count; camera++)
        rp_draft_clear(&builder->strands[camera].draft);
    free(builder->strands);
    free(builder->title.data);
    rp_pass_free(&builder->pass);
    rp_plan_free(builder->plan);
}

static rp_port *latest_output(const rp_builder *builder) {
    int port = builder->pass.outputs[builder->pass.output_count - 1];
    return port == RP_TO_SCRATCH ? &builder->plan->scratch[builder->plan->pass_count]
                                 : &builder->plan->ports[port];
}

static int add_output(rp_builder *builder, rp_role role, rp_error *error) {
    builder->pass.outputs[builder->pass.output_count++] =
        role == RP_PORT_SCRATCH ? RP_TO_SCRATCH : builder->plan->port_count++;
    return init_port(builder, latest_output(builder), role, error);
}

static rp_type stored_type(const rp_layout *layout, rp_type wanted) {
    return wanted ? wanted : layout->eight_bit ? RP_U8 : layout->type;
}

void rp_builder_store(rp_builder *builder, int camera, rp_type type, const char *destination) {
    rp_strand *strand = &builder->strands[camera];
    rp_layout stored = strand->layout;
    stored.type = stored_type(&stored, type);
    stored.white = stored.type == RP_U8 ? 255 : stored.white;
    /* The rest is kept positive, so that an infinite sample stays one. */
    double scale = stored.white / strand->layout.white;
    float most = nextafterf((float)scale, 0);
    bool exact = stored.type == RP_U8 && !strand->approximate;
    struct {
        rp_store_values store;
        unsigned levels[RP_LEVEL_ENTRIES];
    } values = {.store = {exact ? most : (float)scale, (float)(scale - most)}};
    bool has_levels = stored.type == RP_U8 && !destination &&
                      rp_tabulate_last_step(&strand->draft, values.store.scale, values.levels);
    rp_step step = {.operation = RP_STORE,
                    .mode = scale == 1 ? RP_KEEP_COUNTS
                            : exact    ? RP_SCALE_EXACTLY
                                       : RP_SCALE_ONCE,
                    .channels = stored.channels,
                    .out_channels = stored.channels,
                    .type = stored.type,
                    .has_levels = has_levels,
                    .output = builder->pass.output_count - 1};
    rp_draft_add(&strand->draft, step, &values, has_levels ? sizeof values : sizeof values.store,
                 (rp_map_use){0});
    latest_output(builder)->layouts[camera] = stored;
    latest_output(builder)->destinations[camera] = destination;
}

static int keep_pass(rp_builder *builder, rp_error *error) {
    builder->pass.is_merged = builder->merged;
    builder->pass.title = rp_text_finish(&builder->title);
    if (!builder->pass.title)
        return rp_fail_memory(error);
    if (builder->plan->scratch[builder->plan->pass_count].count)
        builder->source = builder->plan->pass_count;
    builder->plan->passes[builder->plan->pass_count++] = builder->pass;
    builder->pass = (rp_pass){0};
    open_pass(builder);
    return RP_OK;
}

static int close_pass(rp_builder *builder, rp_role role, rp_type type, rp_error *error) {
    RP_TRY(add_output(builder, role, error));
    for (int camera = 0; camera < builder->count; camera++) {
        rp_strand *strand = &builder->strands[camera];
        if (!strand->layout.width)
            continue;
        rp_builder_store(builder, camera, strand->left_out ? RP_F32 : type, NULL);
        RP_TRY(rp_pass_add_lane(&builder->pass, camera, &strand->draft, &strand->layout, error));
    }
    if (!builder->step_count)
        rp_text_print(&builder->title, "copy");
    builder->pass.measures = builder->shapes & RP_SHAPE(MEASURE);
    return keep_pass(builder, error);
}

static bool can_join(const rp_builder *builder, unsigned shapes) {
    /* Room is kept for the store that ends the pass. */
    if (builder->step_count == RP_MAX_STEPS - 1 || builder->shapes & RP_SHAPE(MEASURE))
        return false;
    /* Warps in a row sample once, with or without fusing. Like gathers, they read what is in memory. */
    if (shapes & (RP_SHAPE(WARP) | RP_SHAPE(GATHER) | RP_SHAPE(PICK)))
        return (shapes | builder->shapes) == RP_SHAPE(WARP);
    if (!builder->fuse)
        return false;
    /* What comes before a stencil or a merge may be computed more than once, so it must leave no trace. */
    unsigned barring = RP_WINDOWED | RP_MERGING | RP_SHAPE(GATHER) | RP_SHAPE(OUTPUT);
    if (shapes & (RP_WINDOWED | RP_MERGING))
        return !builder->has_state &&
               !(builder->shapes & (shapes & RP_WINDOWED ? barring | RP_SHAPE(WARP) : barring));
    return !(shapes & RP_SHAPE(OUTPUT)) || builder->pass.output_count < RP_MAX_STORES - 1;
}

int rp_builder_begin_steps(rp_builder *builder, const rp_invocation *stage, unsigned shapes, bool has_state,
                           rp_error *error) {
    if (builder->step_count && !can_join(builder, shapes))
        RP_TRY(close_pass(builder, RP_PORT_SCRATCH, RP_F32, error));
    if (stage != builder->last_stage)
        rp_text_print(&builder->title, "%s%s", builder->step_count ? " | " : "",
                      rp_stage_entries[stage->stage].name);
    builder->last_stage = stage;
    builder->step_count++;
    builder->shapes |= shapes;
    builder->has_state |= has_state;
    return shapes & RP_SHAPE(OUTPUT) ? add_output(builder, RP_PORT_SAVED, error) : RP_OK;
}

/* A camera that is left out may keep its floats. Its counts are widened, for a kernel that reads it anyway.
 */
static bool stores_other_than(const rp_builder *builder, rp_type type) {
    const rp_port *stored = stored_images(builder);
    for (int camera = 0; camera < stored->count; camera++) {
        const rp_layout *layout = &stored->layouts[camera];
        if (layout->width && (builder->strands[camera].left_out ? layout->type < type : layout->type != type))
            return true;
    }
    return false;
}

bool rp_builder_holds_floats(const rp_builder *builder) {
    return builder->step_count || stores_other_than(builder, RP_U16);
}

int rp_builder_begin_alone(rp_builder *builder, const rp_invocation *stage, const rp_selection *cameras,
                           rp_type type, rp_error *error) {
    for (int camera = 0; camera < builder->count; camera++)
        builder->strands[camera].left_out = builder->strands[camera].layout.width;
    for (int i = 0; i < cameras->count; i++)
        builder->strands[cameras->cameras[i]].left_out = false;
    if (builder->step_count || (type && stores_other_than(builder, type)))
        RP_TRY(close_pass(builder, RP_PORT_SCRATCH, type ? type : RP_F32, error));
    rp_text_print(&builder->title, "%s", rp_stage_entries[stage->stage].name);
    builder->pass.is_alone = true;
    return RP_OK;
}

/* Gives the open pass a result of the layouts that it reads. */
static int add_output_like_input(rp_builder *builder, rp_error *error) {
    RP_TRY(add_output(builder, RP_PORT_SCRATCH, error));
    for (int camera = 0; camera < builder->count; camera++)
        latest_output(builder)->layouts[camera] = builder->strands[camera].draft.input;
    return RP_OK;
}

/* With the source of the launch before, this pass has its turn too, and so fills the gaps in its result. */
static int copy_left_out(rp_builder *builder, int source, rp_error *error) {
    builder->source = source;
    open_pass(builder);
    RP_TRY(add_output_like_input(builder, error));
    for (int camera = 0; camera < builder->count; camera++) {
        rp_strand *strand = &builder->strands[camera];
        if (!strand->left_out)
            continue;
        rp_builder_store(builder, camera, strand->draft.input.type, NULL);
        RP_TRY(rp_pass_add_lane(&builder->pass, camera, &strand->draft, &strand->layout, error));
    }
    rp_text_print(&builder->title, "copy");
    return keep_pass(builder, error);
}

int rp_builder_end_alone(rp_builder *builder, bool writes, rp_error *error) {
    int source = builder->source;
    bool leaves_out = false;
    if (writes)
        RP_TRY(add_output_like_input(builder, error));
    for (int camera = 0; camera < builder->count; camera++) {
        rp_strand *strand = &builder->strands[camera];
        /* Not even the others can be rehearsed, as that is done on the CPU. */
        strand->unpredictable |= builder->pass.user_source != NULL;
        leaves_out |= strand->left_out;
        if (strand->draft.chain.count)
            RP_TRY(rp_pass_add_lane(&builder->pass, camera, &strand->draft, &strand->layout, error));
    }
    RP_TRY(keep_pass(builder, error));
    if (writes && leaves_out)
        RP_TRY(copy_left_out(builder, source, error));
    for (int camera = 0; camera < builder->count; camera++)
        builder->strands[camera].left_out = false;
    return RP_OK;
}

int rp_builder_merge(rp_builder *builder, const rp_selection *members, const rp_layout *layout,
                     rp_error *error) {
    bool unpredictable = false;
    for (const int *camera = members->cameras; camera < members->cameras + members->count; camera++) {
        rp_strand *member = &builder->strands[*camera];
        RP_TRY(rp_pass_add_lane(&builder->pass, *camera, &member->draft, &member->layout, error));
        unpredictable |= member->unpredictable;
        builder->plan->needed[*camera] |= !builder->merged;
    }
    if (!builder->merged)
        builder->first_member = members->cameras[0];
    while (builder->count)
        rp_draft_clear(&builder->strands[--builder->count].draft);
    builder->merged = builder->pass.merges = true;
    builder->strands[builder->count++] = (rp_strand){
        .layout = *layout, .unpredictable = unpredictable, .draft.chain.channels = layout->channels};
    return RP_OK;
}

/* Floats are not among them, as a store gives them one NaN and one zero. */
static bool stores_counts_unchanged(const rp_builder *builder, rp_type type) {
    bool unchanged =
        builder->source == RP_FROM_INPUT && !builder->step_count && !stores_other_than(builder, RP_U16);
    for (const rp_strand *strand = builder->strands; strand < builder->strands + builder->count; strand++)
        unchanged &= !strand->layout.width || stored_type(&strand->layout, type) == RP_U16;
    return unchanged;
}

static int store_result(rp_builder *builder, const rp_plan_request *request, rp_error *error) {
    bool is_dropped = request->drops_result && builder->plan->pass_count && !builder->step_count;
    bool is_input = request->lends_result && stores_counts_unchanged(builder, request->result_type);
    if (!is_dropped && !is_input)
        return close_pass(builder, RP_PORT_RESULT, request->result_type, error);
    rp_port *result;
    RP_TRY(rp_builder_add_port(builder, RP_PORT_RESULT, &result, error));
    result->is_input = is_input;
    for (int camera = 0; is_input && camera < builder->count; camera++)
        result->layouts[camera] = builder->plan->ports->layouts[camera];
    return RP_OK;
}

int rp_builder_finish(rp_builder *builder, const rp_plan_request *request, rp_plan **plan, rp_error *error) {
    RP_TRY(store_result(builder, request, error));
    for (int camera = 0; camera < builder->count; camera++)
        if (builder->strands[camera].layout.type > builder->plan->origin)
            builder->plan->origin = builder->strands[camera].layout.type;
    *plan = builder->plan;
    builder->plan = NULL;
    return RP_OK;
}
