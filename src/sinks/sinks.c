#include "sinks/sinks.h"

#include "core/file.h"
#include "core/path.h"
#include "formats/image/video.h"

#include <stdlib.h>
#include <string.h>

bool rp_sinks_append(rp_sinks *sinks, rp_sink *sink) {
    rp_sink **grown = reallocarray(sinks->all, sinks->count + 1, sizeof(rp_sink *));
    if (grown) {
        sinks->all = grown;
        grown[sinks->count++] = sink;
    }
    return grown;
}

void *rp_add_sink(rp_sinks *sinks, const rp_sink_env *env, const rp_sink_ops *ops, size_t size) {
    rp_sink *sink = calloc(1, size);
    if (!sink || !rp_sinks_append(sinks, sink)) {
        free(sink);
        return NULL;
    }
    sink->ops = ops;
    sink->env = env;
    return sink;
}

void rp_sinks_close(rp_sinks *sinks) {
    for (int i = 0; i < sinks->count; i++) {
        rp_sink *sink = sinks->all[i];
        if (sink->ops->close)
            sink->ops->close(sink);
        for (int own = 0; own < sink->destination_count; own++) {
            free(sink->destinations[own].text);
            free(sink->destinations[own].resolved);
        }
        free(sink->destinations);
        free(sink->items);
        free(sink);
    }
    free(sinks->all);
    *sinks = (rp_sinks){0};
}

/* -1 if the sink has not taken it. */
static int find_target(const rp_sink *sink, const char *text) {
    for (int i = 0; text && i < sink->destination_count; i++)
        if (sink->destinations[i].target == text)
            return i;
    return -1;
}

static bool is_taken(const rp_sinks *sinks, const char *text) {
    for (int i = 0; i < sinks->count; i++)
        if (find_target(sinks->all[i], text) >= 0)
            return true;
    return false;
}

bool rp_next_target(const rp_sink_request *request, rp_target *target) {
    const char *output = request->options->output;
    if (!target->text && output && !is_taken(request->sinks, output)) {
        target->text = output;
        return true;
    }
    for (; target->position < request->script->count; target->position++, target->setting = 0) {
        const rp_invocation *stage = &request->script->stages[target->position];
        bool saves = rp_has_shape(stage->stage, RP_SHAPE(OUTPUT)) &&
                     !rp_is_handed_off(request->script, target->position);
        while (saves && target->setting < stage->setting_count) {
            const rp_setting *setting = &stage->settings[target->setting++];
            target->text = setting->argument.text;
            target->stage = rp_stage_entries[stage->stage].name;
            if (strcmp(rp_stage_of(stage)->options[setting->option].name, "value") == 0 &&
                !is_taken(request->sinks, target->text))
                return true;
        }
    }
    return false;
}

int rp_add_destination(rp_sink *sink, rp_destination_kind kind, const char *text, rp_error *error) {
    rp_destination *grown = reallocarray(sink->destinations, sink->destination_count + 1, sizeof *grown);
    if (!grown)
        return rp_fail_memory(error);
    sink->destinations = grown;
    rp_destination *added = &grown[sink->destination_count++];
    *added = (rp_destination){kind, .text = strdup(text)};
    if (!added->text)
        return rp_fail_memory(error);
    if (kind != RP_TO_STREAM && kind != RP_TO_LIBRARY && !(added->resolved = rp_path_resolve(text)))
        return rp_fail(error, RP_ERROR_IO, "%.200s: the path is too long, or the current folder is gone",
                       text);
    return RP_OK;
}

int rp_check_folder_name(const char *folder, rp_error *error) {
    static const char of_files[] =
        "mp4|mkv|avi|mov|m4v|webm|mpg|mpeg|wmv|flv|mxf|ogv|h264|h265|hevc|mjpg|mjpeg|y4m|yuv|ser|apng|tga|"
        "psd|ico|"
        "svg|pdf|dcm|nii|czi|nd2|npz|mat|h5|hdf5|nc|mcap|bag|db3|ply|pcd|csv|tsv|txt|json|jsonl|yaml|yml|xml|"
        "html|gz|bz2|xz|zst|tar|zip";
    if (!rp_is_image_path(folder) && rp_choice_index(of_files, rp_extension_of(folder)) < 0)
        return RP_OK;
    return rp_fail(error, RP_ERROR_UNSUPPORTED,
                   "%s: cannot write a .%s file here; give another name, or end it with / to make a folder",
                   folder, rp_extension_of(folder));
}

int rp_take_target(rp_sink *sink, rp_destination_kind kind, const rp_target *target, rp_error *error) {
    if (kind == RP_TO_FOLDER)
        RP_TRY(rp_check_folder_name(target->text, error));
    RP_TRY(rp_add_destination(sink, kind, target->text, error));
    sink->destinations[sink->destination_count - 1].target = target->text;
    sink->reads |= target->stage ? 0 : RP_READS_RESULT;
    return RP_OK;
}

int rp_add_item(rp_sink *sink, int port, int index, int destination, rp_error *error) {
    const rp_port *own = &sink->env->engine->plan->ports[port];
    rp_sink_item *grown = reallocarray(sink->items, sink->item_count + 1, sizeof *grown);
    if (!grown)
        return rp_fail_memory(error);
    sink->items = grown;
    grown[sink->item_count++] =
        (rp_sink_item){.port = port,
                       .index = index,
                       .source = own->merged ? own->first_member : index,
                       .camera = own->merged ? RP_MERGED_NAME : sink->env->source->names[index],
                       .destination = destination,
                       .is_written = destination >= 0 && sink->ops->write};
    return RP_OK;
}

int rp_add_target_items(rp_sink *sink, rp_error *error) {
    const rp_plan *plan = sink->env->engine->plan;
    for (int i = 0; i < plan->port_count; i++) {
        const rp_port *port = &plan->ports[i];
        for (int index = 0; index < port->count; index++) {
            int destination = find_target(sink, port->role == RP_PORT_RESULT  ? sink->env->options->output
                                                : port->role == RP_PORT_SAVED ? port->destinations[index]
                                                                              : NULL);
            if (destination >= 0 && !rp_port_drops(plan, port, index))
                RP_TRY(rp_add_item(sink, i, index, destination, error));
        }
    }
    return RP_OK;
}

unsigned rp_sinks_read(const rp_sinks *sinks) {
    unsigned reads = 0;
    for (int i = 0; i < sinks->count; i++)
        reads |= sinks->all[i]->reads;
    return reads;
}

bool rp_sinks_stream(const rp_sinks *sinks) {
    for (int i = 0; i < sinks->count; i++)
        for (int own = 0; own < sinks->all[i]->destination_count; own++)
            if (sinks->all[i]->destinations[own].kind == RP_TO_STREAM)
                return true;
    return false;
}

const rp_sink *rp_sink_needing_every_set(const rp_sinks *sinks) {
    for (int i = 0; i < sinks->count; i++)
        if (sinks->all[i]->ops->state == RP_NEEDS_EVERY_SET)
            return sinks->all[i];
    return NULL;
}

static bool owns(const rp_destination *destination, const char *path, bool is_folder) {
    if (!destination->resolved || is_folder != (destination->kind == RP_TO_FOLDER))
        return false;
    /* Resolving costs system calls, which a million inputs should not pay. */
    if (!is_folder && !rp_path_fits(rp_base_name(destination->resolved), rp_base_name(path)))
        return false;
    char *resolved = rp_path_resolve(path);
    bool owned = resolved && (is_folder ? strcmp(resolved, destination->resolved) == 0
                                        : rp_path_fits(destination->resolved, resolved));
    free(resolved);
    /* Another program's video is a camera, which the checks of inputs then protect. */
    return owned && (is_folder || !rp_is_video_path(path) || rp_is_our_video(path));
}

bool rp_sinks_own(const rp_sinks *sinks, const char *path, bool is_folder) {
    for (int i = 0; i < sinks->count; i++)
        for (int own = 0; own < sinks->all[i]->destination_count; own++)
            if (owns(&sinks->all[i]->destinations[own], path, is_folder))
                return true;
    return false;
}

void rp_sinks_tidy(const rp_sinks *sinks) {
    for (int i = 0; i < sinks->count; i++)
        for (int own = 0; own < sinks->all[i]->destination_count; own++)
            if (sinks->all[i]->destinations[own].kind == RP_TO_FILE)
                rp_remove_fragments(sinks->all[i]->destinations[own].text);
}
