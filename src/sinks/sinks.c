#include "sinks/sinks.h"

#include "core/file.h"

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

/* Errs on the safe side: a stage counts for every camera, and for a `save` before it. */
static unsigned find_changes(const rp_script *pipeline) {
    unsigned in_place = RP_SHAPE(SAMPLE) | RP_SHAPE(COLOUR) | RP_SHAPE(FORMULA) | RP_SHAPE(MEASURE) |
                        RP_WINDOWED | RP_SHAPE(GATHER) | RP_SHAPE(ACROSS) | RP_SHAPE(FORMULA_ACROSS) |
                        RP_SHAPE(STACK);
    unsigned changes = 0;
    for (int i = 0; i < pipeline->count; i++) {
        if (rp_stage_of(&pipeline->stages[i])->only_reads)
            continue;
        changes |= RP_CHANGED_VALUES;
        if (!rp_has_shape(pipeline->stages[i].stage, in_place))
            changes |= RP_CHANGED_PLACES;
    }
    return changes;
}

int rp_sinks_parse(rp_sinks *sinks, const rp_options *options, const rp_script *pipeline, rp_error *error) {
    sinks->write_options = (rp_write_options){.quality = (int)options->quality,
                                              .overwrite = options->overwrite,
                                              .compression = options->compression,
                                              .origin.changes = find_changes(pipeline)};
    RP_TRY(parse_output(sinks, options, error));
    for (int i = 0; i < pipeline->count; i++)
        if (rp_stage_entries[pipeline->stages[i].stage].shape == RP_SHAPE_OUTPUT)
            RP_TRY(parse_saves(sinks, &pipeline->stages[i], error));
    return RP_OK;
}

static const rp_destination *find_destination(const rp_sinks *sinks, const rp_port *port, int index) {
    if (port->role == RP_PORT_RESULT)
        return sinks->has_output ? &sinks->destinations[0] : NULL;
    for (int i = 0; port->role == RP_PORT_SAVED && i < sinks->destination_count; i++)
        if (sinks->destinations[i].text == port->destinations[index])
            return &sinks->destinations[i];
    return NULL;
}

static int name_refusal(const rp_sink *sink, int status, rp_error *error) {
    if (status == RP_OK)
        return RP_OK;
    rp_error_prepend(error, "camera %s, to %s: ", sink->camera, sink->destination->text);
    return RP_ERROR_UNSUPPORTED;
}

static int choose_format(const rp_sink *sink, const rp_layout *layout, const rp_format **format,
                         rp_error *error) {
    return name_refusal(
        sink, rp_destination_format(sink->destination, sink->input_format, layout, format, error), error);
}

static int check_compression(const rp_sinks *sinks, const rp_sink *sink, const rp_format *format,
                             rp_error *error) {
    return name_refusal(sink, rp_format_check_compression(format, sinks->write_options.compression, error),
                        error);
}

static int check_formats(rp_sinks *sinks, const rp_plan *plan, rp_error *error) {
    rp_compression compression = sinks->write_options.compression;
    for (const rp_sink *sink = sinks->all; sink < sinks->all + sinks->count; sink++) {
        const rp_layout *layout = &plan->ports[sink->port].layouts[sink->index];
        if (!layout->width)
            continue;
        const rp_format *format;
        RP_TRY(choose_format(sink, layout, &format, error));
        RP_TRY(check_compression(sinks, sink, format, error));
        if (rp_format_compresses(format) || (compression == RP_COMPRESSION_NONE && format != &rp_format_jpeg))
            sinks->heeds_compression = true;
        sinks->last_format = format;
    }
    return RP_OK;
}

int rp_refuse_idle_compression(const rp_sinks *first, const rp_sinks *second, rp_error *error) {
    const rp_format *format = second->last_format ? second->last_format : first->last_format;
    if (first->write_options.compression == RP_COMPRESSION_AUTO || !format || first->heeds_compression ||
        second->heeds_compression)
        return RP_OK;
    return rp_fail(error, RP_ERROR_INVALID, "--compression is for PNG and TIFF, but the output is %s; %s",
                   format->name,
                   format == &rp_format_jpeg ? "use --quality" : "leave it out, or write one of those");
}

/* Whether the samples of a pipeline without stages still differ from the file's. */
static bool is_rescaled(const rp_camera *camera, const rp_layout *result) {
    return camera->options.shift || (result->type == RP_U8 && camera->layout.white != UINT8_MAX);
}

int rp_sinks_connect(rp_sinks *sinks, const rp_plan *plan, const rp_capture *source, rp_error *error) {
    sinks->all = calloc((size_t)plan->port_count * source->camera_count, sizeof *sinks->all);
    if (!sinks->all)
        return rp_fail_memory(error);
    sinks->count = 0;
    for (int i = 1; i < plan->port_count; i++) {
        const rp_port *port = &plan->ports[i];
        for (int index = 0; index < port->count; index++) {
            int camera = port->merged ? port->first_member : index;
            rp_sink sink = {i,
                            index,
                            camera,
                            port->merged ? RP_MERGED_NAME : source->names[camera],
                            source->cameras[camera].format,
                            find_destination(sinks, port, index),
                            sinks->write_options.origin.changes};
            if (!sink.destination)
                continue;
            if (port->merged)
                sink.changes |= RP_CHANGED_CAMERA;
            if (is_rescaled(&source->cameras[camera], &port->layouts[index]))
                sink.changes |= RP_CHANGED_VALUES;
            sinks->all[sinks->count++] = sink;
        }
    }
    return check_formats(sinks, plan, error);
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

/* Opens the frame's file again, if the output is to have its tags; else `reader` stays NULL. */
static int open_origin(const rp_sink *sink, const rp_frame_ref *frame, const rp_format *format,
                       rp_reader **reader, rp_error *error) {
    if (!frame->path || !rp_format_carries_tags(format) ||
        (sink->input_format != format && rp_format_of_path(frame->path) != format))
        return RP_OK;
    int status = rp_reader_open(frame->path, NULL, reader, error);
    if (status == RP_ERROR_INVALID || (status == RP_OK && rp_reader_info(*reader)->format != format)) {
        rp_reader_close(*reader); /* its name misled, or it is headerless */
        *reader = NULL;
        return RP_OK;
    }
    if (status == RP_OK && rp_reader_page_count(*reader) > 1)
        status = rp_reader_seek(*reader, frame->index, error);
    if (status != RP_OK)
        rp_error_prepend(error, "its tags cannot be copied: ");
    return name_refusal(sink, status, error);
}

int rp_sink_write(const rp_sinks *sinks, const rp_sink *sink, const rp_frame_ref *frame, const char *path,
                  const rp_format *format, const rp_image *image, rp_error *error) {
    RP_TRY(check_compression(sinks, sink, format, error));
    rp_reader *origin = NULL;
    int status = open_origin(sink, frame, format, &origin, error);
    rp_write_options options = sinks->write_options;
    options.origin = (rp_origin){origin, sink->changes};
    if (status == RP_OK)
        status = rp_write_image(path, format, image, &options, error);
    rp_reader_close(origin);
    return status == RP_ERROR_ALREADY_THERE ? RP_OK : status;
}
