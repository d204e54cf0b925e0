/* --record: each frame as it enters the pipeline, in a file of its own, and an index that only grows. A set's
 * line is appended once its files are whole, so a run that is killed leaves a recording that replays.
 * It reads only a set's refs and its input port. */
#include "capture/files/recording.h"
#include "capture/files/replay.h"
#include "core/file.h"
#include "core/path.h"
#include "sinks/kinds.h"
#include "sinks/safeguard.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct file_name {
    char text[RP_NAME_SIZE + 8];
} file_name;

typedef struct recorder_sink {
    rp_sink sink; /* its items are the rig's cameras */
    const char *folder;
    char *index_path;
    rp_text header, line;
    int index; /* -1 until the first set */
    rp_frame_ref *listed;
    file_name *latest; /* each camera's newest file, which its repeats refer to */
} recorder_sink;

static bool is_output(const rp_sinks *all, const char *folder) {
    char *resolved = rp_path_resolve(folder);
    bool is = false;
    for (int i = 0; resolved && i < all->count; i++) {
        const rp_destination *first = all->all[i]->destinations;
        is |= first && first->resolved && rp_is_output(all->all[i], first) &&
              strcmp(first->resolved, resolved) == 0;
    }
    free(resolved);
    return is;
}

static int check_folder(rp_sink *sink, const rp_sinks *all, rp_error *error) {
    const recorder_sink *self = (recorder_sink *)sink;
    if (is_output(all, self->folder))
        return rp_fail(error, RP_ERROR_INVALID, "--record and -o are both %s; give each its own folder",
                       self->folder);
    bool taken = rp_is_recording(self->folder);
    for (int i = 0; i < sink->item_count && !taken; i++) {
        char *path;
        if (asprintf(&path, "%s/%s", self->folder, sink->items[i].camera) < 0)
            return rp_fail_memory(error);
        taken = access(path, F_OK) == 0;
        free(path);
    }
    if (taken && !sink->env->mode->replaces)
        return rp_fail(error, RP_ERROR_INVALID,
                       "--record %s: it holds frames already; choose a new folder, or add --overwrite",
                       self->folder);
    return rp_check_folder_of(self->index_path, error);
}

static int open_recorder(rp_sink *sink, rp_error *error) {
    recorder_sink *self = (recorder_sink *)sink;
    const rp_capture *source = sink->env->source;
    if (!*self->folder)
        return rp_fail(error, RP_ERROR_INVALID, "--record needs a folder");
    if (!source->ops->live)
        return rp_fail(error, RP_ERROR_INVALID,
                       "--record is for live cameras, and synthetic ones with --fps; to copy other frames, "
                       "use -o without a pipeline");
    for (int camera = 0; camera < source->camera_count; camera++) {
        RP_TRY(rp_add_item(sink, 0, camera, -1, error));
        sink->items[camera].is_written = true;
    }
    self->latest = calloc(source->camera_count, sizeof *self->latest);
    self->listed = calloc(source->camera_count, sizeof *self->listed);
    rp_text path = {0};
    rp_text_print(&path, "%s/" RP_RECORDING_INDEX, self->folder);
    self->index_path = rp_text_finish(&path);
    if (!self->latest || !self->listed || !self->index_path)
        return rp_fail_memory(error);
    return rp_recording_write_header(source, &self->header, error);
}

/* Uncompressed either way, so that the disk is the only limit. */
static const rp_format *choose_format(const rp_layout *layout) {
    rp_error unused;
    return rp_format_check(&rp_format_tiff, layout, &unused) == RP_OK ? &rp_format_tiff : &rp_format_pnm;
}

static file_name name_file(const rp_frame_ref *ref, const rp_layout *layout) {
    file_name name;
    snprintf(name.text, sizeof name.text, "%s.%s", ref->key,
             rp_format_extension(choose_format(layout), layout));
    return name;
}

static int narrow(const rp_image *image, rp_image *bytes, rp_error *error) {
    rp_layout layout = image->layout;
    layout.type = RP_U8;
    RP_TRY(rp_image_allocate(bytes, &layout, error));
    size_t samples = rp_layout_row_bytes(&layout);
    for (int y = 0; y < layout.height; y++) {
        const uint16_t *restrict from = rp_image_row(image, y);
        uint8_t *restrict to = rp_image_row(bytes, y);
        for (size_t i = 0; i < samples; i++)
            to[i] = (uint8_t)from[i];
    }
    return RP_OK;
}

static int write_frame(const rp_sink *sink, const rp_sink_set *set, int camera, rp_sink_task *task,
                       rp_error *error) {
    if (set->refs[camera].repeat)
        return RP_OK;
    rp_image image = rp_sink_image(set, &sink->items[camera]), bytes = {0};
    rp_text *path = &task->data;
    rp_text_print(path, "%s/%s/%s", ((const recorder_sink *)sink)->folder, sink->items[camera].camera,
                  name_file(&set->refs[camera], &image.layout).text);
    if (path->failed)
        return rp_fail_memory(error);
    int status = image.layout.eight_bit ? narrow(&image, &bytes, error) : RP_OK;
    if (status == RP_OK)
        status = rp_write_image(path->data, choose_format(&image.layout), bytes.data ? &bytes : &image,
                                &(rp_write_options){.overwrite = sink->env->mode->replaces}, error);
    rp_image_free(&bytes);
    return status;
}

static int begin_index(recorder_sink *self, rp_error *error) {
    RP_TRY(rp_write_file(self->index_path, self->header.data, self->header.length, true, error));
    self->index = open(self->index_path, O_WRONLY | O_APPEND | O_CLOEXEC);
    return self->index < 0 ? rp_fail_write(self->index_path, errno, error) : RP_OK;
}

static int add_to_index(rp_sink *sink, const rp_sink_set *set, rp_sink_task *tasks, rp_error *error) {
    (void)tasks;
    recorder_sink *self = (recorder_sink *)sink;
    const rp_frame_ref *refs = set->refs;
    const rp_frameset *frames = &set->slot->ports[0];
    bool any = false;
    for (int i = 0; i < frames->count; i++) {
        file_name *latest = &self->latest[i];
        if (refs[i].present && !refs[i].repeat)
            *latest =
                frames->frames[i].present ? name_file(&refs[i], &frames->frames[i].layout) : (file_name){""};
        self->listed[i] = refs[i];
        self->listed[i].path = latest->text;
        self->listed[i].present = frames->frames[i].present && *latest->text;
        any |= self->listed[i].present;
    }
    if (!any)
        return RP_OK;
    if (self->index < 0)
        RP_TRY(begin_index(self, error));
    self->line.length = 0;
    rp_recording_write_set(self->listed, frames->count, &self->line);
    return self->line.failed
               ? rp_fail_memory(error)
               : rp_write_all(self->index, self->index_path, self->line.data, self->line.length, error);
}

static int sync_index(rp_sink *sink, rp_ending ending, rp_error *error) {
    (void)ending;
    const recorder_sink *self = (recorder_sink *)sink;
    return self->index >= 0 && fdatasync(self->index) != 0 ? rp_fail_write(self->index_path, errno, error)
                                                           : RP_OK;
}

static void close_recorder(rp_sink *sink) {
    recorder_sink *self = (recorder_sink *)sink;
    if (self->index >= 0)
        close(self->index);
    free(self->index_path);
    free(self->header.data);
    free(self->line.data);
    free(self->listed);
    free(self->latest);
}

int rp_make_recorder_sink(rp_sink_request *request, rp_error *error) {
    static const rp_sink_ops ops = {.name = "recording",
                                    .state = RP_KEEPS_NOTHING, /* live input is never resumed or divided */
                                    .open = open_recorder,
                                    .start = check_folder,
                                    .write = write_frame,
                                    .commit = add_to_index,
                                    .finish = sync_index,
                                    .close = close_recorder};
    if (!request->options->record)
        return RP_OK;
    recorder_sink *self = rp_add_sink(request->sinks, request->env, &ops, sizeof *self);
    if (!self)
        return rp_fail_memory(error);
    self->sink.reads = RP_READS_INPUT;
    self->folder = request->options->record;
    self->index = -1;
    return RP_OK;
}
