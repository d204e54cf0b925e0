#include "sinks/set_files.h"

#include "core/file.h"
#include "exec/admit.h"

#include <stdlib.h>
#include <sys/stat.h>

int rp_count_write(const rp_sink *sink, const rp_sink_set *set, int item, rp_sink_task *task, int status,
                   const rp_error *error) {
    task->counts.frames_written = status == RP_OK;
    task->counts.frames_failed = status != RP_OK;
    if (status != RP_ERROR_UNSUPPORTED)
        return status;
    rp_error label;
    rp_log_write(sink->env->log, RP_FAILURE, "%s: %s",
                 rp_frame_label(&set->refs[sink->items[item].source], &label), error->message);
    return RP_OK;
}

static bool is_on_trial(const rp_write_mode *mode, const char *path) {
    struct stat file;
    return mode->on_trial ? rp_hashes_have(mode->on_trial, rp_path_hash(path)) : lstat(path, &file) == 0;
}

int rp_write_set_file(const rp_sink *sink, const rp_sink_set *set, int item, const char *extension,
                      rp_file_writer *writer, rp_sink_task *task, rp_error *error) {
    const rp_sink_item *own = &sink->items[item];
    char *path = rp_set_file_path(sink, own, set->number, &set->refs[own->source], extension);
    if (!path)
        return rp_fail_memory(error);
    if (sink->env->mode->tidies)
        rp_remove_fragments(path);
    bool is_passed_over = sink->env->mode->is_trial && !is_on_trial(sink->env->mode, path);
    int status = is_passed_over ? RP_OK : writer(sink, set, own, path, error);
    status = status == RP_ERROR_ALREADY_THERE ? RP_OK : status;
    if (status == RP_OK && set->is_recorded)
        rp_note_file(&task->notes, item, extension, path);
    free(path);
    return rp_count_write(sink, set, item, task, status, error);
}
