#include "sinks/preflight.h"

#include "core/path.h"
#include "sinks/places.h"
#include "sinks/sinks.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int check_streams(const rp_sinks *sinks, bool streams_report, rp_error *error) {
    const rp_sink *first = NULL;
    for (int i = 0; i < sinks->count; i++) {
        const rp_sink *sink = sinks->all[i];
        for (int j = 0; j < sink->destination_count; j++) {
            if (sink->destinations[j].kind != RP_TO_STREAM)
                continue;
            if (streams_report)
                return rp_fail(error, RP_ERROR_INVALID,
                               "the report would share standard output; give --report a file");
            if (first)
                return rp_fail(error, RP_ERROR_INVALID,
                               "the %ss and a %s would share standard output; give the %s a file of its own",
                               first->ops->name, sink->ops->name, sink->ops->name);
            first = sink;
        }
    }
    return RP_OK;
}

int rp_check_camera_names(const rp_capture *source, rp_error *error) {
    for (int i = 0; i < source->camera_count; i++)
        if (!rp_path_keeps_parts("{cam}", source->names[i]))
            return rp_fail(error, RP_ERROR_INVALID,
                           "a camera named '%s' would be written outside its folder; rename its files, or "
                           "name it with NAME=PATH",
                           source->names[i]);
    return RP_OK;
}

static int refuse_pair(const rp_place *a, const rp_place *b, rp_error *error) {
    if (a->kind == RP_PLACE_FOLDER || a->kind == RP_PLACE_INDEX)
        return rp_fail(error, RP_ERROR_INVALID,
                       "%s is a part of the recording, and the %s %s would go there; give --record a folder "
                       "apart from those of -o and the stages",
                       a->text, b->what, b->text);
    if (strcmp(a->path, b->path) == 0 && strcmp(a->what, b->what) == 0)
        return rp_fail(error, RP_ERROR_INVALID, "two %ss would be written to %s; give each a file of its own",
                       a->what, b->text);
    return rp_fail(error, RP_ERROR_INVALID,
                   "the %s %s and the %s %s would share a file or folder; give each a place of its own",
                   a->what, a->text, b->what, b->text);
}

static int check_pairs(const rp_places *places, rp_error *error) {
    for (const rp_place *b = places->all; b < places->all + places->count; b++) {
        for (const rp_place *a = places->all; a < b; a++) {
            bool are_walked = places->keys == RP_KEYS_LISTED && a->kind == RP_PLACE_SET_FILES &&
                              b->kind == RP_PLACE_SET_FILES;
            if (!are_walked && rp_paths_meet(a->path, b->path, places->keys))
                return refuse_pair(a, b, error);
        }
    }
    return RP_OK;
}

/* An earlier recording is retired with all its frames, also those of other cameras. */
static bool is_recorded_beside(const char *index, const char *path) {
    size_t length = rp_base_name(index) - index;
    return strncmp(index, path, length) == 0 && rp_path_fits("{cam}/{set}.{name}", path + length) &&
           access(index, F_OK) == 0;
}

/* What live or piped input writes cannot be listed, so the inputs are held against its patterns. */
static int refuse_if_in_a_place(void *user, const char *input, rp_error *error) {
    const rp_places *places = user;
    char *path = access(input, F_OK) == 0 ? rp_path_resolve(input) : NULL;
    bool is_in = false;
    for (const rp_place *place = places->all; path && place < places->all + places->count; place++)
        is_in |= rp_paths_meet(place->path, path, places->keys) ||
                 (place->kind == RP_PLACE_INDEX && is_recorded_beside(place->path, path));
    free(path);
    return is_in ? rp_refuse_input(input, error) : RP_OK;
}

static int check_file(const rp_place *place, rp_safeguard *guard, rp_scope *scope, rp_error *error) {
    RP_TRY(rp_refuse_replacing(guard, place->text, error));
    struct stat existing;
    if (place->kind != RP_PLACE_FILE || lstat(place->text, &existing) != 0)
        return RP_OK;
    scope->has_existing = scope->has_whole_results = true;
    if (guard->options->overwrite || scope->allows_existing)
        return RP_OK;
    return rp_fail(error, RP_ERROR_INVALID, "%s exists already; add %s--overwrite, or write somewhere else",
                   place->text, rp_lists_sets(guard->source) ? "--resume or " : "");
}

static int check_places(const rp_sinks *sinks, rp_places *places, rp_safeguard *guard, rp_scope *scope,
                        rp_error *error) {
    /* First, so that what is found stays so. */
    RP_TRY(rp_places_claim(places, &guard->options->shard, &guard->claims, error));
    RP_TRY(rp_preflight_sets(sinks, guard, scope, error));
    RP_TRY(check_pairs(places, error));
    for (const rp_place *place = places->all; place < places->all + places->count; place++)
        if (place->kind != RP_PLACE_SET_FILES && place->kind != RP_PLACE_FOLDER)
            RP_TRY(check_file(place, guard, scope, error));
    return rp_lists_sets(guard->source) ? RP_OK : rp_visit_inputs(guard, refuse_if_in_a_place, places, error);
}

int rp_preflight(const rp_sinks *sinks, const char *report, rp_safeguard *guard, rp_scope *scope,
                 rp_error *error) {
    bool streams_report = report && strcmp(report, "-") == 0;
    RP_TRY(check_streams(sinks, streams_report, error));
    if (report && (!*report || rp_is_image_path(report)))
        return rp_fail(error, RP_ERROR_INVALID, "--report '%s': give a name such as report.json", report);
    rp_places places = {0};
    int status = rp_places_list(&places, sinks, streams_report ? NULL : report, error);
    if (status == RP_OK && places.count && places.all->kind != RP_PLACE_REPORT)
        status = rp_check_camera_names(guard->source, error);
    if (status == RP_OK)
        status = check_places(sinks, &places, guard, scope, error);
    rp_places_free(&places);
    return status;
}
