#include "sinks/set_files.h"

#include "core/file.h"
#include "core/path.h"
#include "exec/admit.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

char *rp_set_file_path(const rp_sink *sink, const rp_sink_item *item, bool resolved, int64_t set,
                       const rp_frame_ref *frame, const char *extension) {
    const rp_destination *destination = &sink->destinations[item->destination];
    const char *base = resolved ? destination->resolved : destination->text;
    if (destination->kind == RP_TO_PATTERN) {
        char number[24];
        snprintf(number, sizeof number, "%" PRId64, set);
        return rp_path_expand(base, &(rp_path_fields){item->camera, frame->key, frame->name, number});
    }
    rp_text path = {0};
    rp_text_print(&path, "%s%s%s/%s.%s", base, *rp_base_name(base) ? "/" : "", item->camera, frame->name,
                  extension);
    return rp_text_finish(&path);
}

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

int rp_write_set_file(const rp_sink *sink, const rp_sink_set *set, int item, const char *extension,
                      rp_file_writer *writer, rp_sink_task *task, rp_error *error) {
    const rp_sink_item *own = &sink->items[item];
    char *path = rp_set_file_path(sink, own, false, set->number, &set->refs[own->source], extension);
    if (!path)
        return rp_fail_memory(error);
    if (sink->env->mode->tidies)
        rp_remove_fragments(path);
    struct stat file;
    bool is_passed_over = sink->env->mode->is_trial && lstat(path, &file) != 0;
    int status = is_passed_over ? RP_OK : writer(sink, set, own, path, error);
    status = status == RP_ERROR_ALREADY_THERE ? RP_OK : status;
    if (status == RP_OK && set->is_recorded) {
        rp_pack_number(&task->notes, item);
        rp_pack_string(&task->notes, extension);
        rp_pack_number(&task->notes, stat(path, &file) == 0 ? file.st_size : -1);
    }
    free(path);
    return rp_count_write(sink, set, item, task, status, error);
}

bool rp_verify_set_files(const rp_sink *sink, int64_t set, const rp_frame_ref *refs, rp_bytes notes) {
    bool holds = true;
    while (holds && notes.size) {
        int index = rp_unpack_index(&notes, sink->item_count);
        const char *extension = rp_unpack_string(&notes);
        int64_t size = rp_unpack_number(&notes);
        if (notes.failed)
            return false;
        const rp_sink_item *item = &sink->items[index];
        char *path = rp_set_file_path(sink, item, false, set, &refs[item->source], extension);
        struct stat file;
        holds = path && stat(path, &file) == 0 && file.st_size == size;
        free(path);
    }
    return holds;
}
