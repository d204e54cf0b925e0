#include "run/preflight.h"

#include "capture/live.h"
#include "core/file.h"
#include "core/hash.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Numbers gathered in one walk over the sets, then sorted and searched. Eight bytes a file keep a million
 * cheap. */
typedef rp_text number_list;

typedef struct preflight {
    const rp_sinks *sinks;
    const rp_plan *plan;
    rp_capture *source;
    rp_frame_ref *refs;
    rp_error *error;
    rp_scope *scope;
    number_list paths;    /* the hashes of all outputs' paths */
    number_list replaced; /* the identities of the files that are there already */
    uint64_t suspect;     /* a hash that came up twice */
    char *suspect_path;
    rp_error suspect_frame;
    int64_t set;
} preflight;

static int compare_numbers(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

static size_t sort_numbers(number_list *list) {
    if (list->length)
        qsort(list->data, list->length / sizeof(uint64_t), sizeof(uint64_t), compare_numbers);
    return list->length / sizeof(uint64_t);
}

static void add_number(number_list *list, uint64_t number) {
    rp_text_add(list, (const char *)&number, sizeof number);
}

static uint64_t identity(const struct stat *file) {
    return rp_hash(rp_hash(RP_HASH_START, &file->st_dev, sizeof file->st_dev), &file->st_ino,
                   sizeof file->st_ino);
}

static int next_set(preflight *state) {
    rp_capture *source = state->source;
    if (!source->ops->live)
        return source->ops->next(source, state->refs, state->error);
    if (state->set == 2 || state->set == source->set_count)
        return RP_END;
    for (int camera = 0; camera < source->camera_count; camera++) {
        state->refs[camera].present = true;
        rp_live_name_frame(state->set, &state->refs[camera]);
    }
    return RP_OK;
}

static int walk_sets(preflight *state, int (*visit)(preflight *)) {
    rp_capture *source = state->source;
    int status;
    for (state->set = 0; (status = next_set(state)) == RP_OK; state->set++)
        if ((status = visit(state)) != RP_OK)
            break;
    if (!source->ops->live)
        source->ops->rewind(source);
    return status == RP_END ? RP_OK : status;
}

static int each_output(preflight *state, int (*visit)(preflight *, const rp_sink *, const char *path)) {
    for (int camera = 0; camera < state->source->camera_count; camera++)
        if (state->plan->needed[camera] && !state->refs[camera].present)
            return RP_OK;
    for (const rp_sink *sink = state->sinks->all; sink < state->sinks->all + state->sinks->count; sink++) {
        const rp_layout *layout = &state->plan->layers[sink->layer].layouts[sink->index];
        if (!state->refs[sink->source].present || !layout->width || sink->destination->kind == RP_TO_STREAM)
            continue;
        char *path;
        RP_TRY(rp_sink_path(sink, &state->refs[sink->source], layout, true, &path, NULL, state->error));
        int status = visit(state, sink, path);
        free(path);
        RP_TRY(status);
    }
    return RP_OK;
}

int rp_check_folder_of(const char *path, rp_error *error) {
    char *folder = strdup(path), *slash;
    if (!folder)
        return rp_fail_memory(error);
    int number;
    do {
        slash = strrchr(folder, '/');
        if (slash)
            slash[slash == folder] = '\0';
        number = access(slash ? folder : ".", W_OK | X_OK) == 0 ? 0 : errno;
    } while (number == ENOENT && slash && slash != folder);
    free(folder);
    return number ? rp_fail_write(path, number, error) : RP_OK;
}

static int check_place(preflight *state, const char *path, bool check_rights) {
    struct stat file, target;
    if (lstat(path, &file) != 0) {
        if (errno != ENOENT)
            return rp_fail_write(path, errno, state->error);
    } else if (S_ISDIR(file.st_mode)) {
        return rp_fail_write(path, EISDIR, state->error);
    } else if (stat(path, &target) == 0 && !S_ISREG(target.st_mode) && !S_ISDIR(target.st_mode)) {
        return rp_fail(state->error, RP_ERROR_INVALID,
                       "%s is a device or a pipe, and a file would take its place; give a file's name", path);
    } else {
        add_number(&state->replaced, identity(&file));
        /* An input may be a link, or be reached through this one. */
        if (S_ISLNK(file.st_mode) && stat(path, &file) == 0)
            add_number(&state->replaced, identity(&file));
    }
    return check_rights ? rp_check_folder_of(path, state->error) : RP_OK;
}

static bool is_in_scope(const preflight *state) {
    return state->set >= state->scope->sets.first && state->set < state->scope->sets.end;
}

static int note_output(preflight *state, const rp_sink *sink, const char *path) {
    (void)sink;
    add_number(&state->paths, rp_hash(RP_HASH_START, path, strlen(path)));
    if (!is_in_scope(state))
        return RP_OK;
    rp_scope *scope = state->scope;
    size_t before = state->replaced.length;
    RP_TRY(check_place(state, path, state->set == scope->sets.first));
    if (state->replaced.length > before && !scope->has_taken_set) {
        scope->has_existing = scope->has_taken_set = true;
        scope->first_taken = state->set;
    }
    return RP_OK;
}

static int note_outputs(preflight *state) {
    return each_output(state, note_output);
}

static int examine_suspect(preflight *state, const rp_sink *sink, const char *path) {
    if (rp_hash(RP_HASH_START, path, strlen(path)) != state->suspect)
        return RP_OK;
    const rp_frame_ref *frame = &state->refs[sink->source];
    rp_error own;
    rp_error_set(&own, "%s of camera %s", frame->path ? frame->path : frame->key, sink->camera);
    if (state->suspect_path && strcmp(state->suspect_path, path) == 0)
        return rp_fail(
            state->error, RP_ERROR_INVALID,
            "two images would be written to %s, from %s and from %s; tell them apart with {cam} and "
            "{frame} in a pattern",
            path, state->suspect_frame.message, own.message);
    free(state->suspect_path);
    state->suspect_frame = own;
    return (state->suspect_path = strdup(path)) ? RP_OK : rp_fail_memory(state->error);
}

static int examine_suspects(preflight *state) {
    return each_output(state, examine_suspect);
}

static int check_names_differ(preflight *state) {
    size_t count = sort_numbers(&state->paths);
    const uint64_t *hashes = (const uint64_t *)state->paths.data;
    for (size_t i = 1; i < count; i++) {
        state->suspect = hashes[i];
        if (hashes[i] == hashes[i - 1])
            RP_TRY(walk_sets(state, examine_suspects));
    }
    return RP_OK;
}

static int check_input(preflight *state, const char *path) {
    struct stat file;
    if (!path || stat(path, &file) != 0)
        return RP_OK;
    uint64_t key = identity(&file);
    if (bsearch(&key, state->replaced.data, state->replaced.length / sizeof key, sizeof key, compare_numbers))
        return rp_fail(state->error, RP_ERROR_INVALID,
                       "%s is an input, and an output would replace it; write somewhere else", path);
    return RP_OK;
}

static int check_inputs(preflight *state) {
    for (int camera = 0; camera < state->source->camera_count; camera++)
        RP_TRY(check_input(state, state->refs[camera].path));
    return RP_OK;
}

static int refuse_existing(preflight *state, const rp_sink *sink, const char *path) {
    (void)sink;
    struct stat file;
    if (!is_in_scope(state) || lstat(path, &file) != 0)
        return RP_OK;
    return rp_fail(state->error, RP_ERROR_INVALID,
                   "%s exists already; add %s--overwrite, or write somewhere else", path,
                   state->source->ops->live ? "" : "--resume or ");
}

static int refuse_any_existing(preflight *state) {
    return each_output(state, refuse_existing);
}

static int check_all_inputs(preflight *state, const rp_maps *maps) {
    if (!sort_numbers(&state->replaced))
        return RP_OK;
    for (int i = 0; i < maps->count; i++)
        RP_TRY(check_input(state, maps->all[i]->path));
    return walk_sets(state, check_inputs);
}

static int check_all(preflight *state, const rp_maps *maps, const char *report) {
    if (report && (!*report || rp_is_image_path(report)))
        return rp_fail(state->error, RP_ERROR_INVALID, "--report '%s': give a name such as report.json",
                       report);
    if (report)
        RP_TRY(check_place(state, report, true));
    if (state->sinks->count)
        RP_TRY(walk_sets(state, note_outputs));
    if (state->paths.failed || state->replaced.failed)
        return rp_fail_memory(state->error);
    RP_TRY(check_names_differ(state));
    RP_TRY(check_all_inputs(state, maps));
    bool refused = state->scope->has_taken_set && !state->scope->allows_existing &&
                   !state->sinks->write_options.overwrite;
    return refused ? walk_sets(state, refuse_any_existing) : RP_OK;
}

int rp_preflight(const rp_sinks *sinks, const rp_plan *plan, const rp_maps *maps, const char *report,
                 rp_capture *source, rp_scope *scope, rp_error *error) {
    preflight state = {sinks,          plan,
                       source,         calloc(source->camera_count, sizeof(rp_frame_ref)),
                       .error = error, .scope = scope};
    int status = state.refs ? check_all(&state, maps, report) : rp_fail_memory(error);
    free(state.refs);
    free(state.paths.data);
    free(state.replaced.data);
    free(state.suspect_path);
    return status;
}

int rp_refuse_replacing(const char *path, rp_capture *source, const rp_maps *maps, rp_error *error) {
    preflight state = {
        .source = source, .refs = calloc(source->camera_count, sizeof(rp_frame_ref)), .error = error};
    int status = state.refs ? check_place(&state, path, true) : rp_fail_memory(error);
    if (status == RP_OK)
        status = state.replaced.failed ? rp_fail_memory(error) : check_all_inputs(&state, maps);
    free(state.refs);
    free(state.replaced.data);
    return status;
}
