#include "capture/directory.h"

#include "capture/discover.h"
#include "capture/keys.h"
#include "capture/load.h"
#include "capture/matcher.h"
#include "core/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct directory {
    rp_capture base;
    rp_rig rig;
    rp_matching matching;
    int64_t next_set;
    int64_t next_frame[RP_MAX_CAMERAS];
    int64_t unused[RP_MAX_CAMERAS]; /* the frames of a held camera that serve in no set */
} directory;

static void describe_frame(const rp_file_camera *camera, int64_t frame, rp_frame_ref *ref) {
    rp_page_key storage;
    rp_span key = rp_frame_key(camera, frame, &storage);
    ref->index = frame;
    ref->path = camera->files.at[camera->pages ? 0 : frame].path;
    rp_span name = camera->pages > 1 ? key : rp_stem(ref->path);
    rp_span_copy(key, ref->key, sizeof ref->key);
    rp_span_copy(name, ref->name, sizeof ref->name);
}

/* A frame that serves again goes by its set's key, so that its outputs differ in name. */
static void rename_repeat(const rp_file *file, const char *set_key, rp_frame_ref *ref) {
    rp_span stem = rp_stem(file->path), key = rp_file_key(file);
    bool key_in_stem = key.length && key.text >= stem.text && rp_span_end(key) <= rp_span_end(stem);
    if (!key_in_stem)
        stem = key;
    snprintf(ref->key, sizeof ref->key, "%s", set_key);
    snprintf(ref->name, sizeof ref->name, "%.*s%s%.*s", RP_SPAN(rp_span_between(stem.text, key.text)),
             set_key, RP_SPAN(rp_span_between(rp_span_end(key), rp_span_end(stem))));
}

static void take_frame(directory *self, int camera, rp_frame_ref *ref) {
    const rp_camera *described = &self->base.cameras[camera];
    int64_t *next = &self->next_frame[camera], first = *next;
    while (*next < described->frame_count && rp_set_of(&self->matching, camera, *next) == self->next_set)
        ++*next;
    *ref = (rp_frame_ref){.index = -1, .repeat = *next == first && first > 0 && described->options.hold};
    ref->present = *next > first || ref->repeat;
    if (ref->present)
        describe_frame(&self->rig.cameras[camera], *next - 1, ref);
    ref->timed = ref->present && self->matching.set_times;
    if (ref->timed) {
        ref->time = self->matching.times[camera][ref->index];
        ref->skew = ref->time - self->matching.set_times[self->next_set];
    }
}

static int next_set(rp_capture *source, rp_frame_ref *refs, rp_error *error) {
    (void)error;
    directory *self = (directory *)source;
    if (self->next_set == source->set_count)
        return RP_END;
    const char *set_key = NULL;
    for (int i = 0; i < source->camera_count; i++) {
        take_frame(self, i, &refs[i]);
        if (!set_key && refs[i].present && !refs[i].repeat)
            set_key = refs[i].key;
    }
    for (int i = 0; i < source->camera_count; i++) {
        const rp_file_camera *camera = &self->rig.cameras[i];
        if (refs[i].repeat)
            rename_repeat(&camera->files.at[camera->pages ? 0 : refs[i].index], set_key, &refs[i]);
    }
    self->next_set++;
    return RP_OK;
}

static rp_account account(rp_capture *source, int camera) {
    int64_t unused = ((const directory *)source)->unused[camera];
    return (rp_account){.frames = unused, .unmatched = unused};
}

static void rewind_sets(rp_capture *source) {
    directory *self = (directory *)source;
    self->next_set = 0;
    memset(self->next_frame, 0, sizeof self->next_frame);
}

static int load(rp_capture *source, int camera, const rp_frame_ref *ref, const rp_frame_target *target,
                rp_error *error) {
    bool is_page = ((const directory *)source)->rig.cameras[camera].pages > 1;
    return rp_load_frame(source, camera, ref->path, is_page ? ref->index : RP_WHOLE_FILE, target, error);
}

static void close_directory(rp_capture *source) {
    directory *self = (directory *)source;
    rp_matching_free(&self->matching);
    rp_rig_free(&self->rig);
}

static bool refuses_run(int status) {
    return status == RP_ERROR_INVALID || status == RP_ERROR_MEMORY;
}

/* Damaged files are left to fail as frames. If all are, the error is that of the first. */
static int read_first_header(rp_camera *camera, const rp_file_list *files, int64_t *pages, rp_error *error) {
    int first = rp_describe_camera(camera, files->at[0].path, pages, error);
    for (size_t i = 1; i < files->count && first != RP_OK && !refuses_run(first); i++) {
        rp_error later;
        int status = rp_describe_camera(camera, files->at[i].path, NULL, &later);
        if (refuses_run(status))
            *error = later;
        if (status == RP_OK || refuses_run(status))
            return status;
    }
    return first;
}

/* A numbered file that was found beside longer sequences is one frame of a sequence, not a stack. */
static bool may_be_stack(const rp_file_camera *camera, bool rig_has_sequences) {
    return camera->files.count == 1 &&
           (camera->is_one_file || !rig_has_sequences || !camera->files.at[0].key_length);
}

static int read_headers(directory *self, rp_error *error) {
    rp_rig *rig = &self->rig;
    bool has_sequences = false, any_readable = false;
    for (int i = 0; i < rig->count; i++)
        has_sequences |= rig->cameras[i].files.count > 1;
    int status = RP_OK;
    for (int i = rig->count; i-- > 0;) { /* backwards, so that the error left is the first camera's */
        rp_file_camera *camera = &rig->cameras[i];
        int64_t pages = 0;
        rp_error problem;
        int result = read_first_header(&self->base.cameras[i], &camera->files,
                                       may_be_stack(camera, has_sequences) ? &pages : NULL, &problem);
        if (result != RP_OK && (refuses_run(result) || !refuses_run(status))) {
            status = result;
            *error = problem;
        }
        any_readable |= result == RP_OK;
        camera->pages = pages > 1 ? pages : 0;
    }
    if (refuses_run(status))
        return status;
    if (any_readable)
        return RP_OK;
    rp_error_prepend(error, "no frame can be read: ");
    return status;
}

/* A file without a key is page 0; so is any file given beside stacks, which may be a stack cut short. */
static void count_lone_images_as_pages(rp_rig *rig) {
    bool has_stacks = false;
    for (int i = 0; i < rig->count; i++)
        has_stacks |= rig->cameras[i].pages > 0;
    for (rp_file_camera *camera = rig->cameras; camera < rig->cameras + rig->count; camera++)
        if (!camera->pages && (!camera->files.at[0].key_length || (has_stacks && camera->is_one_file)))
            camera->pages = 1;
}

static void count_frames(directory *self, int64_t limit) {
    rp_capture *source = &self->base;
    source->set_count = limit && limit < self->matching.set_count ? limit : self->matching.set_count;
    for (int i = 0; i < source->camera_count; i++) {
        int64_t count = rp_frame_count(&self->rig.cameras[i]);
        while (count > 0 && rp_set_of(&self->matching, i, count - 1) >= source->set_count)
            count--;
        source->cameras[i].frame_count = count;
    }
}

static void count_unused(directory *self, int camera, const rp_log *log) {
    const rp_capture *source = &self->base;
    int64_t count = source->cameras[camera].frame_count, *unused = &self->unused[camera];
    if (source->set_count == self->matching.set_count)
        *unused = rp_frame_count(&self->rig.cameras[camera]) - count;
    for (int64_t frame = 1; frame < count; frame++)
        *unused += rp_set_of(&self->matching, camera, frame) == rp_set_of(&self->matching, camera, frame - 1);
    if (*unused)
        rp_log_write(log, RP_WARNING,
                     "held camera %s has %" PRId64
                     " frame%s that no set needs; without --hold all are processed",
                     source->names[camera], *unused, rp_plural(*unused));
}

int rp_directory_open(const rp_capture_request *request, rp_capture **source, rp_error *error) {
    static const rp_capture_ops ops = {
        .next = next_set, .rewind = rewind_sets, .load = load, .close = close_directory, .account = account};
    directory *self = calloc(1, sizeof *self);
    if (!self)
        return rp_fail_memory(error);
    self->base.ops = &ops;
    *source = &self->base;

    rp_rig *rig = &self->rig;
    rig->request = request;
    RP_TRY(rp_discover_cameras(rig, error));
    for (int i = 0; i < rig->count; i++)
        RP_TRY(rp_capture_add_camera(*source, rig->cameras[i].name, request->options, error));
    RP_TRY(rp_capture_check_options(*source, request->options, error));
    RP_TRY(rp_assign_keys(rig, error));
    RP_TRY(read_headers(self, error));
    count_lone_images_as_pages(rig);
    RP_TRY(rp_match_frames(rig, &self->matching, error));
    count_frames(self, request->options->frames);
    for (int i = 0; i < rig->count; i++)
        count_unused(self, i, request->log);
    rig->request = NULL;
    return RP_OK;
}
