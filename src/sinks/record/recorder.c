/* --record: each frame as it would enter the pipeline, in a file of its own, and an index that only grows. It
 * takes its sets from a tap on the cameras, not from the ring. */
#include "capture/files/recording.h"
#include "capture/files/replay.h"
#include "core/path.h"
#include "sinks/kinds.h"
#include "sinks/record/backlog.h"
#include "sinks/record/compressor.h"
#include "sinks/record/retire.h"
#include "sinks/safeguard.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct recorder_sink {
    rp_sink sink;
    rp_sink_tap tap;
    const char *folder;
    rp_index *index;
    rp_lanes *lanes;
    rp_backlog *backlog;
} recorder_sink;

static int open_recorder(rp_sink *sink, rp_error *error) {
    recorder_sink *self = (recorder_sink *)sink;
    const rp_capture *source = sink->env->source;
    if (!*self->folder)
        return rp_fail(error, RP_ERROR_INVALID, "--record needs a folder");
    if (!source->ops->live)
        return rp_fail(error, RP_ERROR_INVALID,
                       "--record is for live cameras, and synthetic ones with --fps; to copy other frames, "
                       "use -o without a pipeline");
    if (sink->env->options->record_compression) {
        RP_TRY(rp_format_check(&rp_format_tiff, &source->cameras->layout, error));
        RP_TRY(rp_format_check_compression(&rp_format_tiff, RP_COMPRESSION_FAST, error));
    }
    return rp_index_open(self->folder, source, &self->index, error);
}

static int check_folder(const recorder_sink *self, rp_error *error) {
    const rp_sink_env *env = self->sink.env;
    bool taken = rp_is_recording(self->folder);
    for (int i = 0; i < env->source->camera_count && !taken; i++) {
        char *path = rp_path_join(self->folder, env->source->names[i]);
        if (!path)
            return rp_fail_memory(error);
        taken = access(path, F_OK) == 0;
        free(path);
    }
    if (taken && !env->mode->replaces)
        return rp_fail(error, RP_ERROR_INVALID,
                       "--record %s: it holds frames already; choose a new folder, or add --overwrite",
                       self->folder);
    char *index = rp_path_join(self->folder, RP_RECORDING_INDEX);
    int status = index ? rp_check_folder_of(index, error) : rp_fail_memory(error);
    free(index);
    return status;
}

static int retire_old(void *user, rp_error *error) {
    const recorder_sink *self = user;
    return rp_retire_recording(self->folder, self->sink.env->source, error);
}

static bool take_set(void *user, const rp_tapped_set *set) {
    return rp_backlog_take(((recorder_sink *)user)->backlog, set);
}

static int start_recorder(rp_sink *sink, const rp_sinks *all, rp_error *error) {
    (void)all;
    recorder_sink *self = (recorder_sink *)sink;
    const rp_sink_env *env = sink->env;
    RP_TRY(check_folder(self, error));
    /* Only once the cameras run can nothing refuse this run any more. */
    self->tap.client = (rp_tap_client){rp_is_recording(self->folder) ? retire_old : NULL, take_set, self};
    sink->tap = &self->tap;
    if (env->engine->codecs.choice.records)
        self->lanes = rp_open_recording_lanes(env->source, env->options, env->engine->backend, env->log);
    rp_backlog_request request = {env->source,         env->options, env->log,
                                  env->mode->replaces, self->index,  self->lanes};
    return rp_backlog_open(&request, &self->backlog, error);
}

static int finish_recording(rp_sink *sink, rp_ending ending, rp_error *error) {
    (void)ending;
    recorder_sink *self = (recorder_sink *)sink;
    const rp_sink_env *env = sink->env;
    rp_recording_counts *counts = &self->tap.counts;
    rp_error of_index;
    int writing = rp_backlog_finish(self->backlog, &counts->dropped, error);
    counts->encoded_on_gpu = rp_lanes_counts(self->lanes).encoded;
    int listing = rp_index_finish(self->index, &counts->sets, &of_index);
    /* The cameras' own queue drops sets only if they cannot even be decoded and copied in time. */
    counts->dropped += env->source->ops->live->dropped_sets(env->source);
    rp_log_write(env->log, RP_NOTE, "%" PRId64 " set%s recorded in %s", counts->sets, rp_plural(counts->sets),
                 self->folder);
    RP_TRY(writing);
    *error = of_index;
    RP_TRY(listing);
    if (!counts->dropped)
        return RP_OK;
    return rp_fail(error, RP_ERROR_INCOMPLETE,
                   "the recording lacks %" PRId64
                   " set%s, as writing did not keep up; use a faster disk, %s --record-compression fast, or "
                   "lower --fps or --size",
                   counts->dropped, rp_plural(counts->dropped),
                   env->options->record_compression ? "leave out" : "try");
}

static void close_recorder(rp_sink *sink) {
    recorder_sink *self = (recorder_sink *)sink;
    rp_backlog_close(self->backlog);
    rp_lanes_close(self->lanes);
    rp_index_close(self->index);
}

int rp_make_recorder_sink(rp_sink_request *request, rp_error *error) {
    static const rp_sink_ops ops = {.name = "recording",
                                    .state = RP_KEEPS_NOTHING, /* live input is never resumed or divided */
                                    .open = open_recorder,
                                    .start = start_recorder,
                                    .finish = finish_recording,
                                    .close = close_recorder};
    if (!request->options->record && request->options->record_compression)
        return rp_fail(error, RP_ERROR_INVALID,
                       "--record-compression has no recording to apply to; add --record DIR");
    if (!request->options->record)
        return RP_OK;
    recorder_sink *self = rp_add_sink(request->sinks, request->env, &ops, sizeof *self);
    if (!self)
        return rp_fail_memory(error);
    self->sink.reads = RP_READS_INPUT; /* so the pipeline is planned for pixels, which is what a tap gives */
    self->folder = request->options->record;
    return RP_OK;
}
