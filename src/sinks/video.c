/* -o and `save` into videos. Each has one frame for every set, black where the set has none, so that all
 * cameras stay in step. A dropped live set is a pause in all of them, as frames for it would only add to the
 * load that dropped it. A file gets its name with its first frame, and then grows. */
#include "formats/image/video.h"

#include "core/file.h"
#include "core/module.h"
#include "core/path.h"
#include "core/system.h"
#include "sinks/kinds.h"
#include "sinks/set_files.h"
#include "sinks/video_rate.h"
#include "sinks/video_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DEFAULT_QUALITY = 85 };

typedef struct video_file {
    rp_video_settings settings; /* the width is 0 until a frame or the plan tells it */
    rp_video_file_writer *writer;
    rp_new_file hidden;
    bool is_begun, is_hidden;
    bool keeps_existing; /* until it is whole; then the two are compared, or it replaces the other */
    bool has_warned;
    int64_t frames, black_frames;
    int status; /* of the last step */
    rp_error error;
} video_file;

typedef struct video_sink {
    rp_sink sink; /* from `open` on, each item has the destination of its own number */
    const rp_video_writer_ops *library;
    video_file *files;
    int64_t sets;  /* committed */
    int64_t first; /* the first one's number */

    /* The set that is being committed. */
    const rp_sink_set *set;
    rp_sink_task *tasks;
} video_sink;

static int check_target(const rp_target *target, const rp_options *options, rp_error *error) {
    const rp_format *format = rp_format_of_output(target->text);
    if (!format)
        return rp_fail(error, RP_ERROR_UNSUPPORTED,
                       "%s: cannot write this kind of video; use .mp4 for H.264, or .mkv for lossless FFV1",
                       target->text);
    if (rp_path_varies_by_set(target->text))
        return rp_fail(error, RP_ERROR_INVALID,
                       "%s: a video holds all sets, so {cam} is the only placeholder that its name can have",
                       target->text);
    if (!target->stage && options->format)
        return rp_fail(error, RP_ERROR_INVALID, "-o %s writes %s, but --format is %s; drop one of them",
                       target->text, format->name, options->format);
    return RP_OK;
}

/* Replaces the targets' patterns by each item's own path. */
static int expand_destinations(rp_sink *sink, rp_error *error) {
    int patterns = sink->destination_count;
    for (int i = 0; i < sink->item_count; i++) {
        rp_sink_item *item = &sink->items[i];
        const char *target = sink->destinations[item->destination].target;
        if (i && item[-1].port == item->port && sink->destinations[patterns + i - 1].target == target &&
            !rp_path_has_placeholder(target))
            return rp_fail(
                error, RP_ERROR_INVALID,
                "%s would hold cameras %s and %s; put {cam} in its name, or merge them, as grid does", target,
                item[-1].camera, item->camera);
        char *path = rp_path_expand(target, &(rp_path_fields){.camera = item->camera});
        int status = path ? rp_add_destination(sink, RP_TO_FILE, path, error) : rp_fail_memory(error);
        free(path);
        RP_TRY(status);
        sink->destinations[patterns + i].target = target;
        item->destination = i;
    }
    for (int i = 0; i < patterns; i++) {
        free(sink->destinations[i].text);
        free(sink->destinations[i].resolved);
    }
    sink->destination_count -= patterns;
    memmove(sink->destinations, sink->destinations + patterns, sink->item_count * sizeof *sink->destinations);
    return RP_OK;
}

static int check_layout(const rp_sink_item *item, const char *path, const rp_layout *layout,
                        rp_error *error) {
    if (rp_format_check(rp_format_of_output(path), layout, error) == RP_OK)
        return RP_OK;
    rp_error_prepend(error, "camera %s, to %s: ", item->camera, path);
    return RP_ERROR_UNSUPPORTED;
}

static int open_videos(rp_sink *sink, rp_error *error) {
    video_sink *self = (video_sink *)sink;
    const rp_sink_env *env = sink->env;
    RP_TRY(rp_add_target_items(sink, error));
    RP_TRY(expand_destinations(sink, error));
    if (!(self->files = calloc(sink->item_count + 1, sizeof *self->files)))
        return rp_fail_memory(error);
    double timed_rate;
    RP_TRY(rp_find_timed_rate(env->source, &timed_rate, error));
    for (int i = 0; i < sink->item_count; i++) {
        const rp_sink_item *item = &sink->items[i];
        rp_video_settings *settings = &self->files[i].settings;
        const char *path = sink->destinations[i].text;
        bool is_lossless = rp_format_of_output(path) == &rp_format_ffv1;
        *settings = (rp_video_settings){
            .is_lossless = is_lossless,
            .is_live = env->source->ops->live,
            .layout = env->engine->plan->ports[item->port].layouts[item->index],
            .rate = rp_choose_video_rate(env->source, item->source, timed_rate),
            .quality = env->options->quality ? (int)env->options->quality : DEFAULT_QUALITY,
            .threads = (int)rp_divide_up(rp_pool_threads(env->pool), is_lossless ? 1 : sink->item_count),
            .path = path};
        if (settings->layout.width)
            RP_TRY(check_layout(item, path, &settings->layout, error));
        RP_TRY(self->library->check(settings->is_lossless, error));
    }
    return RP_OK;
}

static int introduce_videos(rp_sink *sink, const rp_sinks *all, rp_error *error) {
    (void)all;
    (void)error;
    enum { LISTED = 16 };
    const rp_log *log = sink->env->log;
    bool has_mosaic = false;
    for (int i = 0; i < sink->item_count; i++) {
        const rp_video_settings *own = &((video_sink *)sink)->files[i].settings;
        bool is_padded = !own->is_lossless && (own->layout.width % 2 || own->layout.height % 2);
        has_mosaic |= !own->is_lossless && own->layout.bayer != RP_BAYER_NONE;
        if (i < LISTED && own->layout.width)
            rp_log_write(log, RP_NOTE, "%s: %s, %d-bit, in %s at %.5g fps%s", own->path,
                         rp_layout_describe(&own->layout).text, 8 * (int)RP_TYPE_SIZE(own->layout.type),
                         rp_format_of_output(own->path)->name, own->rate,
                         is_padded ? "; the last row or column is repeated, for an even size" : "");
    }
    if (has_mosaic)
        rp_log_write(
            log, RP_WARNING,
            "H.264 shows a mosaic as gray, and spoils its colours for good; add demosaic, or write .mkv");
    return RP_OK;
}

static int begin_file(const video_sink *self, video_file *file, rp_error *error) {
    const char *path = file->settings.path;
    const rp_sink_env *env = self->sink.env;
    file->keeps_existing = (!env->mode->replaces || env->options->resume) && access(path, F_OK) == 0;
    RP_TRY(rp_new_file_begin(&file->hidden, path, error));
    file->is_begun = file->is_hidden = true;
    /* Naming the file closes its first descriptor. */
    if ((file->settings.descriptor = fcntl(file->hidden.descriptor, F_DUPFD_CLOEXEC, 0)) < 0)
        return rp_fail_write(path, errno, error);
    return self->library->open(&file->settings, &file->writer, error);
}

static int name_file(const video_sink *self, video_file *file, rp_error *error) {
    file->is_hidden = false;
    int status = rp_new_file_commit(&file->hidden, self->sink.env->mode->replaces, error);
    return status == RP_ERROR_ALREADY_THERE ? RP_OK : status;
}

/* Brings the file up to the sink's sets, of which the last has `image` unless that is NULL. */
static int extend_file(const video_sink *self, video_file *file, const rp_image *image, rp_error *error) {
    if (!file->is_begun)
        RP_TRY(begin_file(self, file, error));
    int64_t dropped = self->set->number - self->first + 1 - self->sets;
    for (; file->frames < self->sets; file->frames++) {
        const rp_image *own = file->frames == self->sets - 1 ? image : NULL;
        file->black_frames += !own;
        RP_TRY(self->library->add(file->writer, own, file->frames + dropped, error));
    }
    bool is_due = file->is_hidden && !file->keeps_existing && self->library->is_playable(file->writer);
    return is_due ? name_file(self, file, error) : RP_OK;
}

static int admit_frame(const video_sink *self, int index, const rp_layout *layout, rp_error *error) {
    video_file *file = &self->files[index];
    const rp_layout *first = &file->settings.layout;
    const char *path = file->settings.path;
    if (!file->is_begun) {
        RP_TRY(check_layout(&self->sink.items[index], path, layout, error));
        file->settings.layout = *layout;
    }
    if (layout->width != first->width || layout->height != first->height ||
        layout->channels != first->channels || layout->type != first->type)
        return rp_fail(
            error, RP_ERROR_UNSUPPORTED,
            "%s holds %s of %d bits, and this frame is %s of %d; add resize or --depth, or write images",
            path, rp_layout_describe(first).text, 8 * (int)RP_TYPE_SIZE(first->type),
            rp_layout_describe(layout).text, 8 * (int)RP_TYPE_SIZE(layout->type));
    if (file->settings.is_lossless && !file->has_warned &&
        (layout->white != first->white || layout->bayer != first->bayer)) {
        file->has_warned = true;
        rp_log_write(self->sink.env->log, RP_WARNING,
                     "%s remembers the white and pattern of its first frame, and those of frame %" PRId64
                     " differ",
                     path, self->sets - 1);
    }
    return RP_OK;
}

static int commit_item(const video_sink *self, int index, rp_error *error) {
    const rp_sink_item *item = &self->sink.items[index];
    video_file *file = &self->files[index];
    rp_image image = {0};
    if (rp_sink_has(self->set, item)) {
        image = rp_sink_image(self->set, item);
        int status = admit_frame(self, index, &image.layout, error);
        if (status != RP_OK) {
            image.data = NULL;
            RP_TRY(rp_count_write(&self->sink, self->set, index, &self->tasks[index], status, error));
        }
    }
    int status =
        file->settings.layout.width ? extend_file(self, file, image.data ? &image : NULL, error) : RP_OK;
    self->tasks[index].counts.frames_written = image.data && status == RP_OK;
    return status;
}

static void run_commit(void *user, int64_t index, int seat) {
    (void)seat;
    const video_sink *self = user;
    double start = rp_now();
    self->files[index].status = commit_item(self, (int)index, &self->files[index].error);
    self->tasks[index].counts.seconds_writing = rp_now() - start;
}

static int for_each_file(video_sink *self, rp_share_body *step, rp_error *error) {
    rp_pool_share(self->sink.env->pool, self->sink.item_count, step, self);
    for (const video_file *file = self->files; file < self->files + self->sink.item_count; file++) {
        if (file->status != RP_OK) {
            *error = file->error;
            return file->status;
        }
    }
    return RP_OK;
}

static int commit_videos(rp_sink *sink, const rp_sink_set *set, rp_sink_task *tasks, rp_error *error) {
    video_sink *self = (video_sink *)sink;
    if (sink->env->mode->is_trial)
        return RP_OK;
    self->first = self->sets++ ? self->first : set->number;
    self->set = set;
    self->tasks = tasks;
    return for_each_file(self, run_commit, error);
}

static int finish_file(const video_sink *self, video_file *file, rp_error *error) {
    RP_TRY(self->library->finish(file->writer, error));
    if (file->is_hidden)
        RP_TRY(name_file(self, file, error));
    file->is_begun = false;
    if (close(file->settings.descriptor) != 0)
        return rp_fail_write(file->settings.path, errno, error);
    if (file->black_frames)
        rp_log_write(self->sink.env->log, RP_WARNING,
                     "%s: %" PRId64 " of %" PRId64 " frames are black, in place of absent or failed ones",
                     file->settings.path, file->black_frames, file->frames);
    return RP_OK;
}

static void run_finish(void *user, int64_t index, int seat) {
    (void)seat;
    const video_sink *self = user;
    video_file *file = &self->files[index];
    /* A file's own failure has been reported, and the others are still worth finishing. */
    bool is_sound = file->is_begun && file->status == RP_OK;
    file->status = is_sound ? finish_file(self, file, &file->error) : RP_OK;
}

static int finish_videos(rp_sink *sink, rp_ending ending, rp_error *error) {
    video_sink *self = (video_sink *)sink;
    /* A part of a video is no reason to give up the file that is there. */
    for (int i = 0; ending != RP_ENDED_WHOLE && i < sink->item_count; i++)
        if (self->files[i].keeps_existing)
            self->files[i].status = RP_ERROR_INCOMPLETE;
    return for_each_file(self, run_finish, error);
}

static void close_videos(rp_sink *sink) {
    video_sink *self = (video_sink *)sink;
    for (int i = 0; self->files && i < sink->item_count; i++) {
        video_file *file = &self->files[i];
        self->library->close(file->writer);
        if (file->is_begun && file->settings.descriptor >= 0)
            close(file->settings.descriptor);
        if (file->is_hidden)
            rp_new_file_abandon(&file->hidden);
    }
    free(self->files);
}

static int take_target(rp_sink_request *request, video_sink **self, const rp_target *target,
                       rp_error *error) {
    static const rp_sink_ops ops = {.name = "video",
                                    .state = RP_NEEDS_EVERY_SET,
                                    .open = open_videos,
                                    .start = introduce_videos,
                                    .commit = commit_videos,
                                    .finish = finish_videos,
                                    .close = close_videos};
    RP_TRY(check_target(target, request->options, error));
    if (!*self && !(*self = rp_add_sink(request->sinks, request->env, &ops, sizeof **self)))
        return rp_fail_memory(error);
    (*self)->sink.takes_fps = true;
    if (!target->stage)
        request->result_format = rp_format_of_output(target->text);
    RP_TRY(rp_module_find(RP_MODULE_VIDEO, "rp_video_writer", (void **)&(*self)->library, error));
    return rp_take_target(&(*self)->sink, RP_TO_PATTERN, target, error);
}

int rp_make_video_sink(rp_sink_request *request, rp_error *error) {
    video_sink *self = NULL;
    for (rp_target target = {0}; rp_next_target(request, &target);) {
        int status = rp_is_video_path(target.text) ? take_target(request, &self, &target, error) : RP_OK;
        if (status != RP_OK && target.stage)
            rp_error_prepend(error, "%s: ", target.stage);
        RP_TRY(status);
    }
    return RP_OK;
}
