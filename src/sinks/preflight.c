#include "sinks/preflight.h"

#include "capture/live/live.h"
#include "core/hash.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct preflight {
    const rp_sinks *sinks;
    const rp_plan *plan;
    rp_capture *source;
    rp_frame_ref *refs;
    rp_error *error;
    rp_scope *scope;
    const rp_hashes *earlier_paths;
    rp_hashes paths;    /* the hashes of all outputs' paths */
    rp_hashes replaced; /* the identities of the files that are there already */
    uint64_t suspect;   /* a hash that came up twice */
    char *suspect_path;
    rp_error suspect_frame;
    int64_t set;
} preflight;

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
        const rp_layout *layout = &state->plan->ports[sink->port].layouts[sink->index];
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

static bool is_in_scope(const preflight *state) {
    return state->set >= state->scope->sets.first && state->set < state->scope->sets.end;
}

static int note_output(preflight *state, const rp_sink *sink, const char *path) {
    (void)sink;
    uint64_t hash = rp_hash(RP_HASH_START, path, strlen(path));
    if (rp_hashes_have(state->earlier_paths, hash))
        return rp_fail(state->error, RP_ERROR_INVALID,
                       "two images would be written to %s, one before `integrate` and one after it; give "
                       "each a name of its own",
                       path);
    rp_hashes_add(&state->paths, hash);
    if (!is_in_scope(state))
        return RP_OK;
    rp_scope *scope = state->scope;
    size_t before = state->replaced.length;
    RP_TRY(rp_check_place(path, state->set == scope->sets.first, &state->replaced, state->error));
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
    size_t count = rp_hashes_sort(&state->paths);
    const uint64_t *hashes = (const uint64_t *)state->paths.data;
    for (size_t i = 1; i < count; i++) {
        state->suspect = hashes[i];
        if (hashes[i] == hashes[i - 1])
            RP_TRY(walk_sets(state, examine_suspects));
    }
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

static int check_all(preflight *state, rp_safeguard *guard) {
    RP_TRY(walk_sets(state, note_outputs));
    if (state->paths.failed)
        return rp_fail_memory(state->error);
    RP_TRY(check_names_differ(state));
    RP_TRY(rp_safeguard_check(guard, &state->replaced, state->error));
    bool refused = state->scope->has_taken_set && !state->scope->allows_existing &&
                   !state->sinks->write_options.overwrite;
    return refused ? walk_sets(state, refuse_any_existing) : RP_OK;
}

int rp_preflight(const rp_sinks *sinks, const rp_plan *plan, rp_capture *source, rp_safeguard *guard,
                 rp_scope *scope, rp_hashes *paths, rp_error *error) {
    if (!sinks->count)
        return RP_OK;
    preflight state = {sinks,
                       plan,
                       source,
                       calloc(source->camera_count, sizeof(rp_frame_ref)),
                       .error = error,
                       .scope = scope,
                       .earlier_paths = paths};
    int status = state.refs ? check_all(&state, guard) : rp_fail_memory(error);
    free(state.refs);
    free(paths->data);
    *paths = state.paths;
    free(state.replaced.data);
    free(state.suspect_path);
    return status;
}
