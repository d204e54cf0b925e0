/* A task's notes are its file's number and its rows. The column `set` is added only as rows go into the file,
 * so the state files of every release hold the same rows. */
#include "sinks/lists.h"

#include "core/file.h"
#include "core/path.h"
#include "core/printable.h"
#include "core/shard.h"
#include "formats/text/csv.h"
#include "plan/argument.h"
#include "sinks/append.h"
#include "sinks/kinds.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Further files are opened for each write, as there may be one for each of 1024 cameras. */
enum { MOST_OPEN_FILES = 64 };

typedef struct list_file {
    int port;
    bool is_begun, has_failed;
    bool is_hidden;   /* it is under construction, and has yet to get its name */
    rp_new_file file; /* its descriptor is -1 while it is not open */
} list_file;

typedef struct list_sink {
    rp_sink sink;
    rp_list_form *forms; /* by port */
    list_file *files;    /* by destination */
    int64_t *overflows;  /* by item: in how many frames its list was full */
    rp_text text;        /* on its way into a file */
} list_sink;

const rp_list *rp_sorted_list(const rp_frameset *port, int camera, const rp_list_form *form) {
    rp_list *list = rp_frameset_image(port, camera).data;
    if (!form->kind->columns)
        rp_list_sort(list, &form->columns);
    return list;
}

bool rp_has_list(const rp_frameset *port, int camera, const rp_list_form *form) {
    for (int earlier = 0; form->kind->join && earlier < camera; earlier++)
        if (port->frames[earlier].present)
            return false;
    return port->frames[camera].present;
}

const rp_list *rp_joined_list(const rp_frameset *ports, int port, const rp_list_form *form, rp_text *room) {
    const rp_list *inputs[RP_MAX_CAMERAS], *notes[RP_MAX_CAMERAS];
    int count = 0;
    for (int camera = 0; camera < ports[port].count; camera++) {
        if (ports[port].frames[camera].present) {
            inputs[count] = rp_frameset_image(&ports[form->input], camera).data;
            notes[count++] = rp_frameset_image(&ports[port], camera).data;
        }
    }
    rp_text_add_zeros(room, sizeof(rp_list));
    form->kind->join(inputs, notes, count, room);
    if (room->failed)
        return NULL;
    rp_list *list = (rp_list *)room->data;
    list->record_size = form->columns.record_size;
    list->found = list->capacity = (room->length - sizeof *list) / list->record_size;
    return list;
}

/* A user's list has just the columns that the user gave it, and one of those may be called `set`. */
static rp_csv_origin origin_of(const rp_list_form *form) {
    return form->kind->join ? RP_CSV_SET : form->kind->columns ? RP_CSV_FRAME_AND_SET : RP_CSV_FRAME;
}

/* A port's cameras share a file if their paths lead to it. Sharing between ports is refused later. */
static int find_or_add_file(list_sink *self, int port, const char *path, int *file, rp_error *error) {
    rp_sink *sink = &self->sink;
    char *resolved = strcmp(path, "-") == 0 ? NULL : rp_path_resolve(path);
    for (*file = 0; *file < sink->destination_count; ++*file) {
        const rp_destination *other = &sink->destinations[*file];
        if (self->files[*file].port == port &&
            (resolved && other->resolved ? strcmp(resolved, other->resolved) : strcmp(path, other->text)) ==
                0)
            break;
    }
    free(resolved);
    if (*file < sink->destination_count)
        return RP_OK;
    self->files[*file] = (list_file){port, .file.descriptor = -1};
    return rp_add_destination(sink, strcmp(path, "-") == 0 ? RP_TO_STREAM : RP_TO_FILE, path, error);
}

static int connect_item(list_sink *self, rp_sink_item *item, const char *pattern, rp_error *error) {
    if (rp_path_varies_by_set(pattern) || rp_is_image_path(pattern))
        return rp_fail(error, RP_ERROR_INVALID,
                       "%s: give one CSV file for all frames, such as list.csv or {cam}.csv", pattern);
    char *own = rp_shard_path(self->sink.env->options, pattern, strcmp(pattern, "-") != 0);
    char *path = own ? rp_path_expand(own, &(rp_path_fields){.camera = item->camera}) : NULL;
    int status =
        path ? find_or_add_file(self, item->port, path, &item->destination, error) : rp_fail_memory(error);
    item->is_written = true;
    free(own);
    free(path);
    return status;
}

/* Where the camera's rows go, as typed; NULL if nowhere. */
static const char *destination_of(const rp_script *script, const rp_port *port, const char *camera) {
    return rp_setting_text(&script->stages[port->position], port->list->kind->file_option, camera);
}

/* A stage's first list needs no file if its second has one. */
static bool next_list_has_file(const rp_script *script, const rp_port *port, const char *camera) {
    return port[1].list && port[1].list->position == port->list->position &&
           destination_of(script, port + 1, camera);
}

static int connect_port(list_sink *self, int index, rp_error *error) {
    rp_sink *sink = &self->sink;
    const rp_script *script = sink->env->script;
    const rp_port *port = &sink->env->engine->plan->ports[index];
    const rp_stage_option *options = rp_stage_of(&script->stages[port->position])->options;
    self->forms[index] = *port->list;
    for (int camera = 0; camera < port->count; camera++) {
        RP_TRY(rp_add_item(sink, index, camera, -1, error));
        rp_sink_item *item = &sink->items[sink->item_count - 1];
        if (port->list->kind->join)
            item->camera = RP_MERGED_NAME;
        const char *pattern = destination_of(script, port, item->camera);
        if (!port->layouts[camera].width)
            continue;
        if (pattern) {
            RP_TRY(connect_item(self, item, pattern, error));
        } else if (!sink->env->has_caller && !port->is_read &&
                   !next_list_has_file(script, port, item->camera)) {
            if (port->list->kind->join)
                rp_error_set(error, "its list would go nowhere; give ");
            else
                rp_error_set(error, "camera %s's list would go nowhere; give ", item->camera);
            rp_append_usage(&options[rp_option_index(options, port->list->kind->file_option)], error);
            return RP_ERROR_INVALID;
        }
    }
    return RP_OK;
}

static int open_lists(rp_sink *sink, rp_error *error) {
    list_sink *self = (list_sink *)sink;
    const rp_plan *plan = sink->env->engine->plan;
    size_t most = (size_t)plan->port_count * sink->env->source->camera_count;
    self->forms = calloc(plan->port_count, sizeof *self->forms);
    self->files = calloc(most, sizeof *self->files);
    self->overflows = calloc(most, sizeof *self->overflows);
    if (!self->forms || !self->files || !self->overflows)
        return rp_fail_memory(error);
    for (int i = 0; i < plan->port_count; i++) {
        const rp_list_form *form = plan->ports[i].list;
        int status = form ? connect_port(self, i, error) : RP_OK;
        if (status != RP_OK) {
            rp_error_prepend(error,
                             "%s: ", rp_stage_entries[sink->env->script->stages[form->position].stage].name);
            return status;
        }
    }
    return RP_OK;
}

static void add_joined_rows(const rp_sink_set *set, int port, const rp_list_form *form, rp_text *rows) {
    rp_text room = {0};
    const rp_list *list = rp_joined_list(set->slot->ports, port, form, &room);
    if (list)
        rp_csv_add_rows(rows, NULL, NULL, list, &form->columns);
    rows->failed |= !list;
    free(room.data);
}

static int render_rows(const rp_sink *sink, const rp_sink_set *set, int index, rp_sink_task *task,
                       rp_error *error) {
    const rp_sink_item *item = &sink->items[index];
    const rp_list_form *form = &((const list_sink *)sink)->forms[item->port];
    const rp_frameset *port = &set->slot->ports[item->port];
    if (!rp_has_list(port, item->index, form))
        return RP_OK;
    if (form->kind->join)
        add_joined_rows(set, item->port, form, &task->data);
    else
        rp_csv_add_rows(&task->data, set->refs[item->source].key, item->camera,
                        rp_sorted_list(port, item->index, form), &form->columns);
    rp_pack_number(&task->notes, item->destination);
    rp_pack_bytes(&task->notes, rp_bytes_of(&task->data));
    return task->data.failed || task->notes.failed ? rp_fail_memory(error) : RP_OK;
}

/* What live cameras or a pipe gave cannot be measured again, so their list has its name from the first set
 * on, and no failure takes it away. Any other is hidden until it is whole. */
static bool grows_in_place(const list_sink *self) {
    return !rp_lists_sets(self->sink.env->source);
}

static int reopen(list_file *list, const char *path, rp_error *error) {
    if (list->file.descriptor < 0)
        list->file.descriptor = open(list->is_hidden ? list->file.temporary : path, O_RDWR | O_CLOEXEC);
    return list->file.descriptor < 0 ? rp_fail_write(path, errno, error) : RP_OK;
}

static int put_aside(list_file *list, const char *path, rp_error *error) {
    int descriptor = list->file.descriptor;
    list->file.descriptor = -1;
    return descriptor < 0 || close(descriptor) == 0 ? RP_OK : rp_fail_write(path, errno, error);
}

static int give_name(const rp_sink_env *env, list_file *list, rp_error *error) {
    RP_TRY(reopen(list, list->file.path, error));
    bool replaces = env->mode->replaces ||
                    (env->options->resume && rp_csv_extends(list->file.temporary, list->file.path));
    int status = rp_new_file_commit(&list->file, replaces, error);
    list->is_hidden = false;
    list->file.descriptor = -1;
    return status;
}

static int append_to_file(list_sink *self, int index, const rp_text *text, rp_error *error) {
    list_file *list = &self->files[index];
    const char *path = self->sink.destinations[index].text;
    if (!list->is_begun) {
        RP_TRY(rp_new_file_begin(&list->file, path, error));
        list->is_hidden = true;
    }
    RP_TRY(reopen(list, path, error));
    RP_TRY(rp_append_whole(list->file.descriptor, path, text->data, text->length, error));
    if (list->is_hidden && grows_in_place(self))
        RP_TRY(give_name(self->sink.env, list, error));
    return index < MOST_OPEN_FILES ? RP_OK : put_aside(list, path, error);
}

/* The header goes before a file's first rows. */
static int append_rows(list_sink *self, int index, rp_bytes rows, int64_t set, rp_error *error) {
    list_file *file = &self->files[index];
    const rp_list_form *form = &self->forms[file->port];
    rp_text *text = &self->text;
    text->length = 0;
    if (!file->is_begun)
        rp_csv_add_header(text, &form->columns, origin_of(form));
    rp_csv_add_with_set(text, rows, set, origin_of(form));
    int status = text->failed ? rp_fail_memory(error)
                 : self->sink.destinations[index].kind == RP_TO_FILE
                     ? append_to_file(self, index, text, error)
                     : rp_write_text(STDOUT_FILENO, "standard output", text->data, text->length, error);
    file->is_begun = true;
    file->has_failed = status != RP_OK;
    return status;
}

static int write_noted_rows(rp_sink *sink, int64_t set, rp_bytes notes, rp_error *error) {
    while (notes.size) {
        int file = rp_unpack_index(&notes, sink->destination_count);
        rp_bytes rows = rp_unpack_bytes(&notes);
        if (rows.failed)
            return RP_ERROR_DATA;
        RP_TRY(append_rows((list_sink *)sink, file, rows, set, error));
    }
    return RP_OK;
}

/* Names the loss in each frame, or for live input now and then. */
static int64_t count_lost_records(list_sink *self, const rp_sink_set *set, int index) {
    const rp_sink_env *env = self->sink.env;
    const rp_sink_item *item = &self->sink.items[index];
    const rp_list *list = rp_sink_image(set, item).data;
    int64_t lost = (int64_t)(list->found - rp_list_kept(list));
    if (lost && (rp_is_milestone(++self->overflows[index]) || !env->source->ops->live))
        rp_log_write(env->log, RP_FAILURE,
                     "%s: camera %s, frame %s: found %llu, and kept %u; raise capacity=",
                     self->forms[item->port].kind->name, item->camera, set->refs[item->source].key,
                     list->found, list->capacity);
    return lost;
}

static int commit_lists(rp_sink *sink, const rp_sink_set *set, rp_sink_task *tasks, rp_error *error) {
    list_sink *self = (list_sink *)sink;
    for (int i = 0; i < sink->item_count; i++) {
        if (!rp_sink_has(set, &sink->items[i]))
            continue;
        tasks[i].counts.records_lost = count_lost_records(self, set, i);
        if (!set->is_deferred)
            RP_TRY(write_noted_rows(sink, set->number, rp_bytes_of(&tasks[i].notes), error));
    }
    return RP_OK;
}

static int finish_list(list_sink *self, int index, rp_error *error) {
    list_file *list = &self->files[index];
    if (!list->is_begun)
        RP_TRY(append_rows(self, index, (rp_bytes){0}, 0, error));
    return list->is_hidden ? give_name(self->sink.env, list, error)
                           : put_aside(list, self->sink.destinations[index].text, error);
}

static int finish_lists(rp_sink *sink, rp_ending ending, rp_error *error) {
    list_sink *self = (list_sink *)sink;
    for (int i = 0; ending != RP_ENDED_FAILED && i < sink->destination_count; i++) {
        int status = self->files[i].has_failed ? RP_OK : finish_list(self, i, error);
        RP_TRY(status == RP_ERROR_ALREADY_THERE ? RP_OK : status);
    }
    return RP_OK;
}

static void close_lists(rp_sink *sink) {
    list_sink *self = (list_sink *)sink;
    for (int i = 0; i < sink->destination_count; i++) {
        list_file *list = &self->files[i];
        if (list->is_hidden)
            rp_new_file_abandon(&list->file);
        else if (list->file.descriptor >= 0)
            close(list->file.descriptor);
    }
    free(self->forms);
    free(self->files);
    free(self->overflows);
    free(self->text.data);
}

/* Every job has one, also without lists, as state files have a place for its notes. */
int rp_make_lists_sink(rp_sink_request *request, rp_error *error) {
    static const rp_sink_ops ops = {.name = "list",
                                    .state = RP_KEEPS_NOTES,
                                    .open = open_lists,
                                    .write = render_rows,
                                    .commit = commit_lists,
                                    .replay = write_noted_rows,
                                    .finish = finish_lists,
                                    .close = close_lists};
    return rp_add_sink(request->sinks, request->env, &ops, sizeof(list_sink)) ? RP_OK : rp_fail_memory(error);
}
