#include "plan/phase.h"

#include "core/path.h"
#include "formats/image/format.h"
#include "formats/text/data_file.h"
#include "kernels/engine/picture.h"

#include <stdlib.h>
#include <string.h>

static const rp_stage *stage_of(const rp_stage_use *use) {
    return rp_stage_of(use->invocation);
}

static rp_port *list_port(const rp_stage_use *use, int list) {
    return &use->builder->plan->ports[use->builder->first_list + list];
}

/* The arguments, with {cam} replaced in paths. */
typedef struct resolved {
    rp_argument arguments[RP_MAX_OPTIONS];
    char *paths[RP_MAX_OPTIONS];
} resolved;

static int resolve(const rp_stage_use *use, int camera, resolved *found, rp_error *error) {
    *found = (resolved){0};
    RP_TRY(rp_resolve_arguments(use->invocation, use->names[camera], found->arguments, error));
    for (int i = 0; i < rp_option_count(stage_of(use)); i++) {
        rp_text_kind kind = stage_of(use)->options[i].text;
        if (!found->arguments[i].text || kind == RP_TEXT_PLAIN || kind == RP_TEXT_EXPRESSION)
            continue;
        found->paths[i] =
            rp_path_expand(found->arguments[i].text, &(rp_path_fields){.camera = use->names[camera]});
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

/* A map or an expression is always the first option. */
static rp_text_kind first_kind(const rp_stage_use *use) {
    return stage_of(use)->options[0].text;
}

int rp_request_map(const rp_stage_use *use, int camera, rp_map **map, rp_error *error) {
    if (first_kind(use) != RP_TEXT_MAP && first_kind(use) != RP_TEXT_MASK)
        return RP_OK;
    resolved found;
    rp_camera_options options = rp_options_for_camera(use->request->options, use->names[camera]);
    int status = resolve(use, camera, &found, error);
    if (status == RP_OK)
        status = rp_maps_request(use->request->maps, found.paths[0], &options, map, error);
    return release(&found, status);
}

int rp_read_expression(const rp_stage_use *use, int camera, rp_expression_inputs inputs,
                       rp_expression **expression, rp_error *error) {
    if (first_kind(use) != RP_TEXT_EXPRESSION)
        return RP_OK;
    resolved found;
    int status = resolve(use, camera, &found, error);
    if (status == RP_OK)
        status = rp_expression_parse(found.arguments[0].text, inputs, expression, error);
    return release(&found, status);
}

static int check_result(const rp_layout *before, const rp_setup *setup, rp_error *error) {
    const rp_layout *after = &setup->layout;
    if (setup->values_size > RP_MOST_VALUE_BYTES)
        return rp_fail(error, RP_ERROR_UNSUPPORTED, "its values exceed %d bytes", RP_MOST_VALUE_BYTES);
    if (!(after->white >= 1e-12 && after->white <= 1e30))
        return rp_fail(error, RP_ERROR_INVALID,
                       "it would take white from %g to %g; check its values, and --bits, --white and --shift",
                       before->white, after->white);
    return rp_check_size(after->width, after->height, after->channels, error);
}

static int call(const rp_stage_use *use, rp_set_up *set_up, const rp_layout *layout, rp_phase *phase,
                rp_error *error) {
    rp_setup *setup = &phase->setup;
    if (phase->map)
        RP_TRY(rp_map_check(phase->map, layout, first_kind(use) == RP_TEXT_MASK, error));
    RP_TRY(set_up(setup, error));
    if (setup->passes_through)
        return RP_OK;
    RP_TRY(check_result(layout, setup, error));
    if (rp_has_shape(setup->operation, RP_SHAPE(WARP)))
        *(rp_bounds *)phase->values = (rp_bounds){(float)(layout->width - 1), (float)(layout->height - 1)};
    if (rp_has_shape(setup->operation, RP_SHAPE(OUTPUT)))
        phase->destination = setup->arguments[0].text;
    if (rp_has_shape(setup->operation, RP_SHAPE(FORMULA)))
        RP_TRY(rp_read_expression(use, setup->camera_index, rp_sample_inputs, &phase->expression, error));
    if (setup->state_planes || setup->work_bytes)
        return rp_maps_state(use->request->maps, (int)(use->invocation - use->request->pipeline->stages),
                             setup->work_is_shared ? 0 : setup->camera_index, &phase->map, error);
    return setup->made.data ? rp_maps_adopt(use->request->maps, &setup->made, &phase->map, error) : RP_OK;
}

int rp_set_up_phase(const rp_stage_use *use, rp_set_up *set_up, int camera, const rp_layout *layout,
                    rp_phase *phase, rp_error *error) {
    resolved found;
    rp_setup *setup = &phase->setup;
    setup->arguments = found.arguments;
    setup->camera = use->names[camera];
    setup->camera_index = camera;
    setup->camera_count = use->builder->count;
    setup->is_limited = use->invocation->only;
    setup->reads_floats = use->reads_floats;
    setup->record_size = stage_of(use)->lists->name ? list_port(use, 0)->list->columns.record_size : 0;
    setup->map = phase->map ? &phase->map->facts : NULL;
    setup->layout = *layout;
    setup->values = phase->values;
    setup->values_size = stage_of(use)->values_size;
    setup->operation = use->invocation->stage;
    int status = resolve(use, camera, &found, error);
    if (status == RP_OK)
        status = call(use, set_up, layout, phase, error);
    setup->arguments = NULL;
    rp_image_free(&setup->made);
    return release(&found, status);
}

static int read_user_kernel(const rp_stage_use *use, rp_pass *pass, rp_error *error) {
    pass->user_columns = &list_port(use, 0)->list->columns;
    if (!(pass->user_path = strdup(rp_setting_text(use->invocation, 0, NULL))))
        return rp_fail_memory(error);
    return rp_name_file(pass->user_path, rp_read_text_file(pass->user_path, &pass->user_source, error),
                        error);
}

static int note_own_launch(const rp_stage_use *use, int camera, const rp_setup *setup, rp_error *error) {
    rp_pass *pass = &use->builder->pass;
    pass->runs_once = setup->tiles == RP_ONCE_FOR_ALL;
    use->builder->strands[camera].draft.tiles = pass->runs_once ? 1 : setup->tiles;
    if (setup->list_capacity) {
        rp_port *port = list_port(use, setup->list);
        size_t bytes = sizeof(rp_list) + setup->list_capacity * port->list->columns.record_size;
        port->layouts[camera] = (rp_layout){(int)(bytes / RP_F32), 1, 1, .type = RP_F32};
        pass->outputs[0] = use->builder->first_list + setup->list;
        pass->output_count = 1;
    }
    bool lacks_source = rp_has_shape(setup->operation, RP_SHAPE(USER)) && !pass->user_source;
    return lacks_source ? read_user_kernel(use, pass, error) : RP_OK;
}

int rp_add_phase(const rp_stage_use *use, int camera, rp_phase *phase, rp_error *error) {
    const rp_setup *setup = &phase->setup;
    rp_strand *strand = &use->builder->strands[camera];
    if (phase->destination) {
        bool jpeg = rp_format_of_path(phase->destination) == &rp_format_jpeg;
        rp_builder_store(use->builder, camera, !setup->mode && jpeg ? RP_U8 : setup->mode,
                         phase->destination);
        return RP_OK;
    }
    if (rp_has_shape(setup->operation, RP_ALONE))
        RP_TRY(note_own_launch(use, camera, setup, error));
    bool has_map = phase->map && !setup->made_is_table && !setup->state_planes && !setup->work_bytes;
    rp_step step = {.operation = setup->operation,
                    .mode = setup->mode,
                    .channels = strand->layout.channels,
                    .out_channels = setup->layout.channels,
                    .mosaic = strand->layout.bayer != RP_BAYER_NONE && strand->layout.channels == 1,
                    .radius = setup->radius,
                    .type = has_map ? (int)phase->map->image.layout.type : 0,
                    .map_channels = has_map ? phase->map->image.layout.channels : 0,
                    .has_state = setup->state_planes > 0};
    if (phase->expression) {
        step.mode = rp_pass_add_expression(&use->builder->pass, phase->expression, error);
        phase->expression = NULL;
        if (step.mode < 0)
            return step.mode;
        strand->unpredictable = true;
    }
    rp_draft_add(&strand->draft, step, phase->values, setup->values_size,
                 (rp_map_use){.map = phase->map,
                              .state_planes = setup->state_planes,
                              .layout = strand->layout,
                              .work_bytes = setup->work_bytes});
    strand->layout = setup->layout;
    strand->approximate |= stage_of(use)->approximate;
    return RP_OK;
}
