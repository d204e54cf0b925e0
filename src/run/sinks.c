#include "run/sinks.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int add_destination(rp_sinks *sinks, const char *text, const char *format, rp_error *error) {
    rp_destination *grown = reallocarray(sinks->destinations, sinks->destination_count + 1, sizeof *grown);
    if (!grown)
        return rp_fail_memory(error);
    sinks->destinations = grown;
    RP_TRY(rp_destination_parse(text, format, &grown[sinks->destination_count], error));
    sinks->destination_count++;
    return RP_OK;
}

static int parse_output(rp_sinks *sinks, const rp_options *options, rp_error *error) {
    static const rp_type types[] = {RP_U8, RP_U16, RP_F32};
    int depth = options->depth ? rp_choice_index("8|16|f32", options->depth) : 0;
    if (depth < 0)
        return rp_fail(error, RP_ERROR_INVALID, "--depth takes 8|16|f32, not '%s'", options->depth);
    sinks->result_type = options->depth ? types[depth] : 0;
    if (!options->output && options->format)
        return rp_fail(error, RP_ERROR_INVALID, "--format has no output to apply to; add -o");
    if (!options->output)
        return RP_OK;
    RP_TRY(add_destination(sinks, options->output, options->format, error));
    sinks->has_output = true;
    if (sinks->destinations[0].kind == RP_TO_STREAM && isatty(STDOUT_FILENO))
        return rp_fail(error, RP_ERROR_INVALID,
                       "-o - would fill the terminal with samples; pipe or redirect it");
    if (!options->depth && sinks->destinations[0].format == &rp_format_jpeg)
        sinks->result_type = RP_U8;
    return RP_OK;
}

static int parse_saves(rp_sinks *sinks, const rp_invocation *invocation, rp_error *error) {
    for (int i = 0; i < invocation->setting_count; i++) {
        const rp_setting *setting = &invocation->settings[i];
        if (setting->option != 0)
            continue;
        int status = strcmp(setting->argument.text, "-") == 0
                         ? rp_fail(error, RP_ERROR_INVALID, "only -o can stream; give a folder or a pattern")
                         : add_destination(sinks, setting->argument.text, NULL, error);
        if (status != RP_OK) {
            rp_error_prepend(error, "%s: ", rp_stage_entries[invocation->stage].name);
            return status;
        }
    }
    return RP_OK;
}

int rp_sinks_parse(rp_sinks *sinks, const rp_options *options, const rp_script *pipeline, rp_error *error) {
    sinks->write_options = (rp_write_options){.quality = (int)options->quality,
                                              .overwrite = options->overwrite,
                                              .compression = options->compression};
    RP_TRY(parse_output(sinks, options, error));
    for (int i = 0; i < pipeline->count; i++)
        if (rp_stage_entries[pipeline->stages[i].stage].shape == RP_SHAPE_OUTPUT)
            RP_TRY(parse_saves(sinks, &pipeline->stages[i], error));
    return RP_OK;
}

static const rp_destination *find_destination(const rp_sinks *sinks, const rp_layer *layer, int index) {
    if (layer->role == RP_LAYER_RESULT)
        return sinks->has_output ? &sinks->destinations[0] : NULL;
    for (int i = 0; i < sinks->destination_count; i++)
        if (sinks->destinations[i].text == layer->destinations[index])
            return &sinks->destinations[i];
    return NULL;
}

static int choose_format(const rp_sink *sink, const rp_layout *layout, const rp_format **format,
                         rp_error *error) {
    if (rp_destination_format(sink->destination, sink->input_format, layout, format, error) == RP_OK)
        return RP_OK;
    rp_error_prepend(error, "camera %s, to %s: ", sink->camera, sink->destination->text);
    return RP_ERROR_UNSUPPORTED;
}

int rp_sinks_connect(rp_sinks *sinks, const rp_plan *plan, const rp_capture *source, rp_error *error) {
    sinks->all = calloc((size_t)plan->layer_count * source->camera_count, sizeof *sinks->all);
    if (!sinks->all)
        return rp_fail_memory(error);
    for (int i = 1; i < plan->layer_count; i++) {
        const rp_layer *layer = &plan->layers[i];
        for (int index = 0; index < layer->count; index++) {
            int camera = layer->merged ? plan->first_member : index;
            rp_sink sink = {i,
                            index,
                            camera,
                            layer->merged ? RP_MERGED_NAME : source->names[camera],
                            source->cameras[camera].format,
                            find_destination(sinks, layer, index)};
            const rp_format *format;
            if (sink.destination && layer->layouts[index].width)
                RP_TRY(choose_format(&sink, &layer->layouts[index], &format, error));
            if (sink.destination)
                sinks->all[sinks->count++] = sink;
        }
    }
    return RP_OK;
}

void rp_sinks_free(rp_sinks *sinks) {
    for (int i = 0; i < sinks->destination_count; i++)
        free(sinks->destinations[i].resolved);
    free(sinks->destinations);
    free(sinks->all);
    *sinks = (rp_sinks){0};
}

int rp_sink_path(const rp_sink *sink, const rp_frame_ref *frame, const rp_layout *layout, bool resolved,
                 char **path, const rp_format **format, rp_error *error) {
    const rp_format *chosen;
    RP_TRY(choose_format(sink, layout, &chosen, error));
    if (format)
        *format = chosen;
    *path = rp_destination_path(sink->destination, resolved, sink->camera, frame,
                                rp_format_extension(chosen, layout));
    return *path ? RP_OK : rp_fail_memory(error);
}

int rp_sink_write(const rp_sinks *sinks, const rp_sink *sink, const rp_frame_ref *frame,
                  const rp_image *image, rp_error *error) {
    if (sink->destination->kind == RP_TO_STREAM)
        return rp_write_rows(STDOUT_FILENO, "standard output", image, error);
    char *path;
    const rp_format *format;
    RP_TRY(rp_sink_path(sink, frame, &image->layout, false, &path, &format, error));
    int status = rp_write_image(path, format, image, &sinks->write_options, error);
    free(path);
    return status;
}
