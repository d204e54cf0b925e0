#include "capture/files/directory.h"

#include "capture/files/discover.h"
#include "capture/files/first_headers.h"
#include "capture/files/keys.h"
#include "capture/files/load.h"
#include "capture/files/matcher.h"
#include "capture/files/parts.h"
#include "capture/files/tracks.h"
#include "core/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct directory {
    rp_capture base;
    rp_rig rig;
    rp_matching matching;
    int64_t first_set, next_set, end_set; /* in the matching's numbers */
    int64_t first_frame[RP_MAX_CAMERAS], next_frame[RP_MAX_CAMERAS], end_frame[RP_MAX_CAMERAS];
    int64_t unused[RP_MAX_CAMERAS]; /* the frames of a held camera that serve in no set */
} directory;

static void describe_frame(const rp_file_camera *camera, int64_t frame, rp_frame_ref *ref) {
    rp_page_key storage;
    rp_span key = rp_frame_key(camera, frame, &storage);
    ref->index = frame;
    ref->path = camera->files.at[camera->pages ? 0 : frame].path;
    ref->page = (rp_page){camera->part, camera->pages ? frame : 0};
    if (camera->track)
        ref->path = rp_track_path(camera->track, frame, ref->path);
    /* Where a card's counter starts again, so do its names. */
    bool is_named_by_key = camera->pages > 1 || camera->track ||
                           rp_has_folders_in_key(&camera->files.at[camera->pages ? 0 : frame]);
    rp_span name = is_named_by_key ? key : rp_stem(ref->path);
    rp_span_copy(key, ref->key, sizeof ref->key);
    rp_span_copy(name, ref->name, sizeof ref->name);
}

/* A repeated frame takes its set's key, so that its outputs get different names. */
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
    while (*next < self->end_frame[camera] && rp_set_of(&self->matching, camera, *next) == self->next_set)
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
    if (self->next_set == self->end_set)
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
    const directory *self = (const directory *)source;
    const rp_track *track = self->rig.cameras[camera].track;
    int64_t unused = self->unused[camera], lost = track ? track->lost : 0;
    return (rp_account){.frames = unused + lost, .unmatched = unused, .corrupt = lost};
}

static void rewind_sets(rp_capture *source) {
    directory *self = (directory *)source;
    self->next_set = self->first_set;
    memcpy(self->next_frame, self->first_frame, sizeof self->next_frame);
}

static int load(rp_capture *source, int camera, const rp_frame_ref *ref, const rp_frame_target *target,
                rp_error *error) {
    const rp_file_camera *files = &((const directory *)source)->rig.cameras[camera];
    if (files->track)
        return rp_load_track_frame(source, camera, files, ref->index, target, error);
    bool is_page = files->pages > 1;
    return rp_load_frame(source, camera, ref->path, is_page ? ref->index : RP_WHOLE_FILE, target, error);
}

static void close_directory(rp_capture *source) {
    directory *self = (directory *)source;
    rp_matching_free(&self->matching);
    rp_rig_free(&self->rig);
}

static bool has_frame(directory *self, int camera, int64_t set) {
    int64_t *frame = &self->first_frame[camera], count = rp_frame_count(&self->rig.cameras[camera]);
    while (*frame < count && rp_set_of(&self->matching, camera, *frame) < set)
        ++*frame;
    return (*frame < count && rp_set_of(&self->matching, camera, *frame) == set) ||
           (*frame > 0 && self->base.cameras[camera].options.hold);
}

static int skip_to_whole_set(directory *self, rp_error *error) {
    for (; self->first_set < self->matching.set_count; self->first_set++) {
        int present = 0;
        while (present < self->rig.count && has_frame(self, present, self->first_set))
            present++;
        if (present == self->rig.count)
            return RP_OK;
    }
    return rp_fail(error, RP_ERROR_INVALID,
                   "no set has every camera; see what is missing with `rigpipe probe`");
}

static void count_frames(directory *self, int64_t limit) {
    rp_capture *source = &self->base;
    int64_t left = self->matching.set_count - self->first_set;
    source->set_count = limit && limit < left ? limit : left;
    self->end_set = self->first_set + source->set_count;
    for (int i = 0; i < source->camera_count; i++) {
        int64_t end = rp_frame_count(&self->rig.cameras[i]);
        while (end > 0 && rp_set_of(&self->matching, i, end - 1) >= self->end_set)
            end--;
        self->end_frame[i] = end;
        source->cameras[i].frame_count = end - self->first_frame[i];
    }
}

static void count_unused(directory *self, int camera, const rp_log *log) {
    const rp_capture *source = &self->base;
    int64_t end = self->end_frame[camera], *unused = &self->unused[camera];
    if (self->end_set == self->matching.set_count)
        *unused = rp_frame_count(&self->rig.cameras[camera]) - end;
    for (int64_t frame = self->first_frame[camera] + 1; frame < end; frame++)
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
    RP_TRY(rp_assign_keys(rig, error));
    RP_TRY(rp_split_into_parts(rig, error));
    for (int i = 0; i < rig->count; i++) {
        RP_TRY(rp_capture_add_camera(*source, rig->cameras[i].name, request->options, error));
        self->base.cameras[i].part = rig->cameras[i].part;
        self->base.cameras[i].parts = rig->cameras[i].parts;
    }
    self->base.reads_bag = rig->has_bag;
    RP_TRY(rp_capture_check_options(*source, request->options, error));
    RP_TRY(rp_read_first_headers(rig, self->base.cameras, error));
    RP_TRY(rp_match_frames(rig, &self->matching, error));
    if (request->options->sets == RP_SETS_FROM_FIRST_WHOLE)
        RP_TRY(skip_to_whole_set(self, error));
    count_frames(self, request->options->frames);
    rewind_sets(*source);
    for (int i = 0; i < rig->count; i++)
        count_unused(self, i, request->log);
    rig->request = NULL;
    return RP_OK;
}
