#include "sinks/preflight_sets.h"

#include "capture/live/live.h"
#include "capture/stream/stream.h"
#include "core/path.h"
#include "sinks/set_paths.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct preflight {
    const rp_sinks *sinks;
    rp_scope *scope;
    rp_error *error;
    rp_hashes paths;    /* the hashes of all outputs' paths */
    rp_hashes replaced; /* the identities of the files that are there already */
    uint64_t suspect;   /* a hash that came up twice */
    char *suspect_path;
    rp_error suspect_frame;

    /* Where the walk is. */
    const rp_sink *sink;
    int64_t set;
    rp_frame_ref *refs;
    struct item_folder *folders; /* by item */
} preflight;

/* Resolving costs system calls, so an item remembers the folder of its last file. */
typedef struct item_folder {
    char *pattern; /* of the item's files */
    char *text, *resolved;
} item_folder;

/* `path` is resolved, apart from its last part. */
typedef int path_visitor(preflight *state, const rp_sink_item *item, const char *path);

static int next_set(preflight *state, rp_capture *source) {
    if (rp_lists_sets(source))
        return source->ops->next(source, state->refs, state->error);
    if (state->set == 2 || state->set == source->set_count)
        return RP_END;
    for (int camera = 0; camera < source->camera_count; camera++) {
        state->refs[camera].present = true;
        (source->stream ? rp_stream_name_frame : rp_live_name_frame)(state->set, &state->refs[camera]);
    }
    return RP_OK;
}

/* Free the result; NULL on failure. */
static char *resolve_folder(item_folder *last, char *path) {
    char *name = path + (rp_base_name(path) - path), first = *name;
    *name = '\0';
    if (!last->text || strcmp(last->text, path) != 0) {
        free(last->text);
        free(last->resolved);
        last->text = strdup(path);
        last->resolved = rp_path_resolve(path);
    }
    *name = first;
    return last->resolved ? rp_path_join(last->resolved, name) : NULL;
}

static int visit_item(preflight *state, const rp_sink_item *item, path_visitor *visit) {
    const rp_frame_ref *frame = &state->refs[item->source];
    item_folder *last = &state->folders[item - state->sink->items];
    if (!last->pattern)
        last->pattern = rp_set_file_pattern(state->sink, item, item->extension);
    char *text = rp_set_file_path(state->sink, item, state->set, frame, item->extension), *path = NULL;
    int status;
    if (!text || !last->pattern)
        status = rp_fail_memory(state->error);
    else if (!rp_path_keeps_parts(last->pattern, text))
        status = rp_fail(
            state->error, RP_ERROR_INVALID,
            "%s would be written to %s, outside its folder; rename it, or number the files with {set}",
            frame->path ? frame->path : frame->name, text);
    else if (!(path = resolve_folder(last, text)))
        status = rp_fail(state->error, RP_ERROR_IO, "%.200s: the path is too long", text);
    else
        status = visit(state, item, path);
    free(text);
    free(path);
    return status;
}

static int walk_items(preflight *state, path_visitor *visit) {
    const rp_sink *sink = state->sink;
    const rp_plan *plan = sink->env->engine->plan;
    bool present[RP_MAX_CAMERAS], is_filled = false;
    for (int camera = 0; camera < sink->env->source->camera_count; camera++)
        present[camera] = state->refs[camera].present;
    for (const rp_sink_item *item = sink->items; item < sink->items + sink->item_count; item++) {
        if (item == sink->items || item->port != item[-1].port)
            is_filled = rp_plan_fills(plan, item->port, present);
        const rp_frame_ref *frame = &state->refs[item->source];
        if (!is_filled || !frame->present || !plan->ports[item->port].layouts[item->index].width ||
            !rp_port_has_frames_for(plan, &plan->ports[item->port], item->index, present) ||
            !rp_has_set_files(sink, item))
            continue;
        RP_TRY(visit_item(state, item, visit));
    }
    return RP_OK;
}

static int walk_sets(preflight *state, path_visitor *visit) {
    rp_capture *source = state->sink->env->source;
    state->refs = calloc(source->camera_count, sizeof *state->refs);
    state->folders = calloc(state->sink->item_count, sizeof *state->folders);
    int status = state->refs && state->folders ? RP_OK : rp_fail_memory(state->error);
    for (state->set = 0; status == RP_OK && (status = next_set(state, source)) == RP_OK; state->set++)
        status = walk_items(state, visit);
    if (rp_lists_sets(source))
        source->ops->rewind(source);
    for (int i = 0; state->folders && i < state->sink->item_count; i++) {
        free(state->folders[i].pattern);
        free(state->folders[i].text);
        free(state->folders[i].resolved);
    }
    free(state->folders);
    free(state->refs);
    return status == RP_END ? RP_OK : status;
}

static int walk(preflight *state, path_visitor *visit) {
    for (int i = 0; i < state->sinks->count; i++) {
        const rp_sink *sink = state->sink = state->sinks->all[i];
        bool has_files = false;
        for (int item = 0; item < sink->item_count; item++)
            has_files |= rp_has_set_files(sink, &sink->items[item]);
        if (has_files)
            RP_TRY(walk_sets(state, visit));
    }
    return RP_OK;
}

/* A run that has a second job is never divided, so that job's one set is in scope too. */
static bool is_in_scope(const preflight *state) {
    return state->set >= state->scope->sets.first && state->set < state->scope->sets.end;
}

static int note_output(preflight *state, const rp_sink_item *item, const char *path) {
    (void)item;
    rp_hashes_add(&state->paths, rp_path_hash(path));
    if (!is_in_scope(state))
        return RP_OK;
    rp_scope *scope = state->scope;
    size_t before = state->replaced.length;
    RP_TRY(rp_check_place(path, state->set == scope->sets.first, &state->replaced, state->error));
    if (state->replaced.length == before)
        return RP_OK;
    scope->has_existing = true;
    scope->has_whole_results |= state->sink->env->is_second;
    if (!state->sink->env->is_second && (scope->first_taken < 0 || state->set < scope->first_taken))
        scope->first_taken = state->set;
    return RP_OK;
}

static int examine_suspect(preflight *state, const rp_sink_item *item, const char *path) {
    if (rp_path_hash(path) != state->suspect)
        return RP_OK;
    const rp_frame_ref *frame = &state->refs[item->source];
    rp_error own;
    rp_error_set(&own, "%s of camera %s", frame->path ? frame->path : frame->name, item->camera);
    if (state->suspect_path && strcmp(state->suspect_path, path) == 0)
        return rp_fail(
            state->error, RP_ERROR_INVALID,
            "two %ss would be written to %s, from %s and from %s; give each a name of its own, with {cam} "
            "and {frame} or {set} in a pattern",
            state->sink->ops->name, path, state->suspect_frame.message, own.message);
    free(state->suspect_path);
    state->suspect_frame = own;
    return (state->suspect_path = strdup(path)) ? RP_OK : rp_fail_memory(state->error);
}

static int check_names_differ(preflight *state) {
    size_t count = rp_hashes_sort(&state->paths);
    const uint64_t *hashes = (const uint64_t *)state->paths.data;
    for (size_t i = 1; i < count; i++) {
        state->suspect = hashes[i];
        if (hashes[i] == hashes[i - 1])
            RP_TRY(walk(state, examine_suspect));
    }
    return RP_OK;
}

static int refuse_existing(preflight *state, const rp_sink_item *item, const char *path) {
    (void)item;
    struct stat file;
    if (!is_in_scope(state) || lstat(path, &file) != 0)
        return RP_OK;
    bool can_resume = rp_lists_sets(state->sinks->all[0]->env->source);
    return rp_fail(state->error, RP_ERROR_INVALID,
                   "%s exists already; add %s--overwrite, or write somewhere else", path,
                   can_resume ? "--resume or " : "");
}

static int check_all(preflight *state, rp_safeguard *guard) {
    RP_TRY(walk(state, note_output));
    if (state->paths.failed)
        return rp_fail_memory(state->error);
    RP_TRY(check_names_differ(state));
    RP_TRY(rp_safeguard_check(guard, &state->replaced, state->error));
    bool is_refused = state->replaced.length && !state->scope->allows_existing && !guard->options->overwrite;
    return is_refused ? walk(state, refuse_existing) : RP_OK;
}

int rp_preflight_sets(const rp_sinks *sinks, rp_safeguard *guard, rp_scope *scope, rp_error *error) {
    preflight state = {sinks, scope, .error = error};
    scope->first_taken = -1;
    int status = check_all(&state, guard);
    free(state.paths.data);
    free(state.replaced.data);
    free(state.suspect_path);
    return status;
}
