#include "capture/files/replay.h"

#include "capture/files/load.h"
#include "capture/files/recording.h"
#include "capture/files/scan.h"
#include "core/path.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* One camera's part in one set; all zero if it has none. */
typedef struct entry {
    const char *path, *key;
    int64_t time, skew;
    bool timed, repeat;
} entry;

typedef struct replay {
    rp_capture base;
    rp_arena strings;
    rp_text entries; /* set by set */
    int64_t next_set;
} replay;

static bool find_index(const char *folder, char path[PATH_MAX]) {
    struct stat file;
    return *folder &&
           snprintf(path, PATH_MAX, "%s%s" RP_RECORDING_INDEX, folder, rp_separator_after(folder)) <
               PATH_MAX &&
           stat(path, &file) == 0 && S_ISREG(file.st_mode);
}

bool rp_is_recording(const char *input) {
    char path[PATH_MAX];
    return find_index(input, path);
}

static int next_set(rp_capture *source, rp_frame_ref *refs, rp_error *error) {
    (void)error;
    replay *self = (replay *)source;
    if (self->next_set == source->set_count)
        return RP_END;
    const entry *frame = (const entry *)self->entries.data + self->next_set++ * source->camera_count;
    for (rp_frame_ref *ref = refs; ref < refs + source->camera_count; ref++, frame++) {
        *ref = (rp_frame_ref){.present = frame->path != NULL,
                              .path = frame->path,
                              .repeat = frame->repeat,
                              .timed = frame->timed,
                              .time = frame->time,
                              .skew = frame->skew};
        snprintf(ref->key, sizeof ref->key, "%s", ref->present ? frame->key : "");
        memcpy(ref->name, ref->key, sizeof ref->name);
    }
    return RP_OK;
}

static void rewind_sets(rp_capture *source) {
    ((replay *)source)->next_set = 0;
}

static int load(rp_capture *source, int camera, const rp_frame_ref *ref, const rp_frame_target *target,
                rp_error *error) {
    return rp_load_frame(source, camera, ref->path, RP_WHOLE_FILE, target, error);
}

static void close_replay(rp_capture *source) {
    rp_arena_free(&((replay *)source)->strings);
    free(((replay *)source)->entries.data);
}

/* Takes out of the set what the rule has no use for. False if the set is to be passed over. */
static bool trim_set(const rp_capture *source, rp_set_rule rule, rp_frame_ref *refs) {
    int present = 0;
    for (rp_frame_ref *ref = refs; ref < refs + source->camera_count; ref++) {
        ref->present &= !(ref->repeat && rule == RP_SETS_UNRELATED);
        present += ref->present;
    }
    return rule == RP_SETS_FROM_FIRST_WHOLE && !source->set_count ? present == source->camera_count
                                                                  : present > 0;
}

static int keep_set(replay *self, const rp_capture_request *request, rp_frame_ref *refs, rp_error *error) {
    if (!trim_set(&self->base, request->options->sets, refs))
        return RP_OK;
    const char *folder = request->inputs[0], *key = NULL;
    for (int i = 0; i < self->base.camera_count; i++) {
        const rp_frame_ref *ref = &refs[i];
        entry frame = {0};
        if (ref->present) {
            char path[PATH_MAX + 2 * RP_NAME_SIZE];
            snprintf(path, sizeof path, "%s%s%s/%s", folder, rp_separator_after(folder), self->base.names[i],
                     ref->name);
            key = key ? key : rp_arena_copy(&self->strings, rp_span_of(ref->key));
            frame = (entry){rp_arena_copy(&self->strings, rp_span_of(path)),
                            key,
                            ref->time,
                            ref->skew,
                            ref->timed,
                            ref->repeat};
            self->entries.failed |= !frame.path || !key;
            self->base.cameras[i].frame_count += !ref->repeat;
        }
        rp_text_add(&self->entries, (const char *)&frame, sizeof frame);
    }
    self->base.set_count++;
    return self->entries.failed ? rp_fail_memory(error) : RP_OK;
}

typedef struct index_reader {
    char path[PATH_MAX];
    FILE *file;
    char *line;
    size_t room;
    int64_t number;
    rp_frame_ref refs[RP_MAX_CAMERAS];
} index_reader;

static int read_lines(replay *self, index_reader *index, const rp_capture_request *request, rp_error *error) {
    static const char BOM[] = "\xef\xbb\xbf";
    rp_capture *source = &self->base;
    int64_t limit = request->options->frames ? request->options->frames : INT64_MAX;
    for (ssize_t length;
         source->set_count < limit && (length = getline(&index->line, &index->room, index->file)) > 0;) {
        const char *line = index->line + (index->number++ == 0 && strncmp(index->line, BOM, 3) == 0 ? 3 : 0);
        if (line + strspn(line, " \t\r\n") == index->line + length)
            continue;
        if (!source->camera_count) {
            RP_TRY(rp_recording_read_header(line, request->options, source, error));
            continue;
        }
        int status = rp_recording_read_set(line, index->refs, source->camera_count, error);
        if (status != RP_OK && index->line[length - 1] != '\n')
            rp_log_write(request->log, RP_WARNING,
                         "%s: line %" PRId64 ", the last, is cut short, as by a crash; its set is left out",
                         index->path, index->number);
        else
            RP_TRY(status == RP_OK ? keep_set(self, request, index->refs, error) : status);
    }
    return ferror(index->file) ? rp_fail(error, RP_ERROR_IO, "cannot read: %s", strerror(errno)) : RP_OK;
}

static int read_index(replay *self, index_reader *index, const rp_capture_request *request, rp_error *error) {
    find_index(request->inputs[0], index->path);
    index->file = fopen(index->path, "re");
    if (!index->file)
        return rp_fail(error, RP_ERROR_IO, "%s: cannot read: %s", index->path, strerror(errno));
    int status = read_lines(self, index, request, error);
    fclose(index->file);
    free(index->line);
    if (status != RP_OK)
        rp_error_prepend(error, "%s, line %" PRId64 ": ", index->path, index->number);
    else if (!self->base.set_count)
        return rp_fail(error, RP_ERROR_DATA,
                       "%s lists no set%s; to read the frames alone, give the cameras' folders", index->path,
                       request->options->sets == RP_SETS_FROM_FIRST_WHOLE ? " with every camera" : "");
    return status;
}

/* The index trails the frames, so a run that was killed leaves some that it does not list. */
static void warn_of_unlisted_frames(const replay *self, const rp_capture_request *request) {
    const entry *last =
        (const entry *)self->entries.data + self->base.set_count * self->base.camera_count - 1;
    while (!last->path)
        last--;
    const char *folder = request->inputs[0];
    int64_t count = 0;
    for (int i = 0; i < self->base.camera_count; i++) {
        char *path = rp_path_join(folder, self->base.names[i]);
        DIR *frames = path ? opendir(path) : NULL;
        for (const struct dirent *file; frames && (file = readdir(frames));)
            count += rp_is_recorded_name(file->d_name) &&
                     rp_compare_keys(rp_stem(file->d_name), rp_span_of(last->key)) > 0;
        if (frames)
            closedir(frames);
        free(path);
    }
    if (count)
        rp_log_write(request->log, RP_WARNING,
                     "%s: leaving out %" PRId64
                     " frame%s after set %s, where the index ends, as after a crash; to "
                     "read all frames, give the cameras' folders",
                     folder, count, rp_plural(count), last->key);
}

/* Not all of a recording's files state their pattern and white, so the index's values become the camera's
 * options, unless the user gave others. */
static int describe_files(rp_camera *camera, rp_error *error) {
    RP_TRY(rp_apply_camera_options(camera, &camera->layout, error));
    camera->options.white = camera->layout.white;
    camera->options.bayer = camera->layout.bayer;
    camera->options.bayer_given = true;
    camera->is_recorded = true;
    return RP_OK;
}

int rp_replay_open(const rp_capture_request *request, rp_capture **source, rp_error *error) {
    static const rp_capture_ops ops = {
        .next = next_set, .rewind = rewind_sets, .load = load, .close = close_replay};
    replay *self = calloc(1, sizeof *self);
    if (!self)
        return rp_fail_memory(error);
    self->base.ops = &ops;
    *source = &self->base;
    index_reader *index = calloc(1, sizeof *index);
    int status = index ? read_index(self, index, request, error) : rp_fail_memory(error);
    free(index);
    RP_TRY(status);
    RP_TRY(rp_capture_check_options(*source, request->options, error));
    if (!request->options->frames)
        warn_of_unlisted_frames(self, request);
    bool asks_to_match = request->options->match != RP_MATCH_AUTO || request->options->tolerance_given;
    for (rp_camera *camera = self->base.cameras; camera < self->base.cameras + self->base.camera_count;
         camera++) {
        RP_TRY(describe_files(camera, error));
        asks_to_match |= camera->options.hold;
    }
    if (asks_to_match)
        rp_log_write(request->log, RP_NOTE,
                     "a recording keeps the sets that it was made with; --match, --tolerance and --hold "
                     "change nothing");
    return RP_OK;
}
