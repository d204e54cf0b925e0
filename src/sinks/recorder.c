#include "sinks/recorder.h"

#include "capture/files/recording.h"
#include "capture/files/replay.h"
#include "core/file.h"
#include "core/path.h"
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

struct rp_recorder {
    const rp_capture *source;
    const char *folder;
    rp_write_options write_options;
    char *index_path;
    rp_text header;
    int index; /* -1 until the first set */
    rp_frame_ref *listed;
    file_name latest[]; /* each camera's newest file, which its repeats refer to */
};

static int check_folder(const rp_recorder *self, const char *output, rp_error *error) {
    char *ours = rp_path_resolve(self->folder), *theirs = output ? rp_path_resolve(output) : NULL;
    bool shared = ours && theirs && strcmp(ours, theirs) == 0;
    free(ours);
    free(theirs);
    if (shared)
        return rp_fail(error, RP_ERROR_INVALID, "--record and -o are both %s; give each its own folder",
                       self->folder);
    bool taken = rp_is_recording(self->folder);
    for (int i = 0; i < self->source->camera_count && !taken; i++) {
        char *path;
        if (asprintf(&path, "%s/%s", self->folder, self->source->names[i]) < 0)
            return rp_fail_memory(error);
        taken = access(path, F_OK) == 0;
        free(path);
    }
    if (taken && !self->write_options.overwrite)
        return rp_fail(error, RP_ERROR_INVALID,
                       "--record %s: it holds frames already; choose a new folder, or add --overwrite",
                       self->folder);
    return rp_check_folder_of(self->index_path, error);
}

int rp_recorder_open(const rp_options *options, const rp_capture *source, rp_recorder **recorder,
                     rp_error *error) {
    if (!*options->record)
        return rp_fail(error, RP_ERROR_INVALID, "--record needs a folder");
    if (!source->ops->live)
        return rp_fail(error, RP_ERROR_INVALID,
                       "--record is for live cameras, and synthetic ones with --fps; to copy other frames, "
                       "use -o without a pipeline");
    rp_recorder *self = *recorder = calloc(1, sizeof *self + source->camera_count * sizeof *self->latest);
    if (!self)
        return rp_fail_memory(error);
    self->source = source;
    self->folder = options->record;
    self->write_options.overwrite = options->overwrite;
    self->index = -1;
    self->listed = calloc(source->camera_count, sizeof *self->listed);
    rp_text path = {0};
    rp_text_print(&path, "%s/" RP_RECORDING_INDEX, self->folder);
    self->index_path = rp_text_finish(&path);
    if (!self->listed || !self->index_path)
        return rp_fail_memory(error);
    RP_TRY(rp_recording_write_header(source, &self->header, error));
    return check_folder(self, options->output, error);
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

int rp_recorder_write_frame(const rp_recorder *recorder, int camera, const rp_frame_ref *ref,
                            const rp_image *image, rp_error *error) {
    char *path;
    if (asprintf(&path, "%s/%s/%s", recorder->folder, recorder->source->names[camera],
                 name_file(ref, &image->layout).text) < 0)
        return rp_fail_memory(error);
    rp_image bytes = {0};
    int status = image->layout.eight_bit ? narrow(image, &bytes, error) : RP_OK;
    if (status == RP_OK)
        status = rp_write_image(path, choose_format(&image->layout), bytes.data ? &bytes : image,
                                &recorder->write_options, error);
    rp_image_free(&bytes);
    free(path);
    return status;
}

static int begin_index(rp_recorder *self, rp_error *error) {
    RP_TRY(rp_write_file(self->index_path, self->header.data, self->header.length, true, error));
    self->index = open(self->index_path, O_WRONLY | O_APPEND | O_CLOEXEC);
    return self->index < 0 ? rp_fail_write(self->index_path, errno, error) : RP_OK;
}

int rp_recorder_add_set(rp_recorder *recorder, const rp_frame_ref *refs, const rp_frameset *frames,
                        rp_error *error) {
    bool any = false;
    for (int i = 0; i < frames->count; i++) {
        file_name *latest = &recorder->latest[i];
        if (refs[i].present && !refs[i].repeat)
            *latest =
                frames->frames[i].present ? name_file(&refs[i], &frames->frames[i].layout) : (file_name){""};
        recorder->listed[i] = refs[i];
        recorder->listed[i].path = latest->text;
        recorder->listed[i].present = frames->frames[i].present && *latest->text;
        any |= recorder->listed[i].present;
    }
    if (!any)
        return RP_OK;
    if (recorder->index < 0)
        RP_TRY(begin_index(recorder, error));
    rp_text line = {0};
    rp_recording_write_set(recorder->listed, frames->count, &line);
    int status = line.failed
                     ? rp_fail_memory(error)
                     : rp_write_all(recorder->index, recorder->index_path, line.data, line.length, error);
    free(line.data);
    return status;
}

int rp_recorder_finish(rp_recorder *recorder, rp_error *error) {
    return recorder && recorder->index >= 0 && fdatasync(recorder->index) != 0
               ? rp_fail_write(recorder->index_path, errno, error)
               : RP_OK;
}

void rp_recorder_close(rp_recorder *recorder) {
    if (!recorder)
        return;
    if (recorder->index >= 0)
        close(recorder->index);
    free(recorder->index_path);
    free(recorder->header.data);
    free(recorder->listed);
    free(recorder);
}
