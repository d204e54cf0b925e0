#include "sinks/places.h"

#include "capture/files/recording.h"
#include "core/grow.h"
#include "core/path.h"
#include "core/system.h"
#include "sinks/set_paths.h"
#include "sinks/sinks.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int rp_places_add(rp_places *places, rp_place_kind kind, const char *what, char *text, rp_error *error) {
    rp_place *grown = text ? rp_grow(places->all, places->count, &places->capacity, sizeof *grown) : NULL;
    if (!grown) {
        free(text);
        return rp_fail_memory(error);
    }
    places->all = grown;
    rp_place *added = &grown[places->count++];
    *added = (rp_place){kind, what, text, rp_path_resolve(text)};
    if (!added->path)
        return rp_fail(error, RP_ERROR_IO, "%.200s: the path is too long, or the current folder is gone",
                       text);
    if (strstr(rp_base_name(text), RP_OWN_PREFIX) == rp_base_name(text))
        return rp_fail(error, RP_ERROR_INVALID,
                       "%s: names that begin with " RP_OWN_PREFIX " are rigpipe's own; give the %s another",
                       text, what);
    return RP_OK;
}

/* With one set, the files' own names are known. */
static int add_set_files(rp_places *places, const rp_sink *sink, rp_error *error) {
    rp_capture *source = sink->env->source;
    bool is_single = !source->ops->live && source->set_count == 1;
    rp_frame_ref *refs = calloc(source->camera_count, sizeof *refs);
    int status = !refs ? rp_fail_memory(error) : is_single ? source->ops->next(source, refs, error) : RP_OK;
    for (const rp_sink_item *item = sink->items; status == RP_OK && item < sink->items + sink->item_count;
         item++) {
        if (!rp_has_set_files(sink, item) || !item->extension || (is_single && !refs[item->source].present))
            continue;
        char *text = is_single ? rp_set_file_path(sink, item, 0, &refs[item->source], item->extension)
                               : rp_set_file_pattern(sink, item, item->extension);
        status = rp_places_add(places, RP_PLACE_SET_FILES, sink->ops->name, text, error);
    }
    if (is_single)
        source->ops->rewind(source);
    free(refs);
    return status;
}

static int add_recording(rp_places *places, const char *folder, const rp_capture *source, rp_error *error) {
    RP_TRY(rp_check_folder_name(folder, error));
    RP_TRY(
        rp_places_add(places, RP_PLACE_INDEX, "recording", rp_path_join(folder, RP_RECORDING_INDEX), error));
    for (int i = 0; i < source->camera_count; i++)
        RP_TRY(rp_places_add(places, RP_PLACE_FOLDER, "recording", rp_path_join(folder, source->names[i]),
                             error));
    return RP_OK;
}

int rp_places_list(rp_places *places, const rp_sinks *sinks, const char *report, rp_error *error) {
    const rp_sink_env *env = sinks->all[0]->env;
    places->keys = env->source->ops->live ? RP_KEYS_OF_8_DIGITS
                   : env->source->stream  ? RP_KEYS_OF_ANY_DIGITS
                                          : RP_KEYS_LISTED;
    if (env->options->record)
        RP_TRY(add_recording(places, env->options->record, env->source, error));
    for (int i = 0; i < sinks->count; i++) {
        const rp_sink *sink = sinks->all[i];
        RP_TRY(add_set_files(places, sink, error));
        for (int j = 0; j < sink->destination_count; j++)
            if (sink->destinations[j].kind == RP_TO_FILE)
                RP_TRY(rp_places_add(places, RP_PLACE_FILE, sink->ops->name,
                                     strdup(sink->destinations[j].text), error));
    }
    return report ? rp_places_add(places, RP_PLACE_REPORT, "report", strdup(report), error) : RP_OK;
}

void rp_places_free(rp_places *places) {
    for (size_t i = 0; i < places->count; i++) {
        free(places->all[i].text);
        free(places->all[i].path);
    }
    free(places->all);
}

/* In a live pattern: one digit, and one or more. */
#define DIGIT "\1"
#define DIGITS "\2"
#define LIVE_KEY DIGIT DIGIT DIGIT DIGIT DIGIT DIGIT DIGIT DIGIT

static bool can_be_digit(char letter) {
    return rp_is_digit(letter) || letter == *DIGIT || letter == *DIGITS;
}

static bool meet(const char *a, const char *b) {
    for (; *a && *b; a++, b++) {
        if (*a != *b && !(can_be_digit(*a) && can_be_digit(*b) && !(rp_is_digit(*a) && rp_is_digit(*b))))
            return false;
        if ((*a == *DIGITS && meet(a, b + 1)) || (*b == *DIGITS && meet(a + 1, b)))
            return true;
    }
    return *a == *b || *a == '/' || *b == '/';
}

bool rp_paths_meet(const char *a, const char *b, rp_key_form keys) {
    size_t same = 0;
    while (a[same] && a[same] == b[same] && a[same] != '{')
        same++;
    if (keys == RP_KEYS_LISTED || (a[same] != '{' && b[same] != '{'))
        return a[same] == b[same] ? meet(a + same, b + same)
                                  : (!a[same] && b[same] == '/') || (!b[same] && a[same] == '/');
    const char *key = keys == RP_KEYS_OF_8_DIGITS ? LIVE_KEY : DIGITS;
    const rp_path_fields any = {.frame = key, .name = key, .set = DIGITS};
    char *first = rp_path_expand(a + same, &any), *second = rp_path_expand(b + same, &any);
    bool do_meet = !first || !second || meet(first, second);
    free(first);
    free(second);
    return do_meet;
}

/* No file can have these names. */
#define ALL_IN_IT "/"
#define ALL_IN_ITS_FOLDERS "//"
/* The group of the claims that only keep out a run which wants it all. A shard's is the number of shards. */
enum { GUESTS = 0 };

typedef struct claimant {
    rp_claims *claims;
    const rp_shard *shard;
    rp_error *error;
    char folder[PATH_MAX], base[PATH_MAX];
} claimant;

static int take(claimant *self, const char *name, int64_t group) {
    /* Few places are held where they are, so that another mount of their folder finds them. */
    enum { FEW = 16 };
    return rp_claims_take(
        self->claims,
        &(rp_path_claim){self->folder, name, group, self->claims->count < FEW ? NULL : self->base},
        self->error);
}

static void cut_last_part(char *path) {
    char *slash = strrchr(path, '/');
    if (slash)
        *slash = '\0';
}

static int claim_place(claimant *self, const rp_place *place) {
    snprintf(self->folder, sizeof self->folder, "%s", place->path);
    if (place->kind != RP_PLACE_FOLDER)
        cut_last_part(self->folder);
    if (place->kind == RP_PLACE_FILE || place->kind == RP_PLACE_INDEX)
        return take(self, rp_base_name(place->path), RP_NO_GROUP);

    int64_t group = self->shard->count ? self->shard->count : RP_NO_GROUP;
    bool has_folders = rp_path_varies_by_set(self->folder);
    while (rp_path_varies_by_set(self->folder))
        cut_last_part(self->folder);
    bool is_single = place->kind == RP_PLACE_SET_FILES && !rp_path_varies_by_set(place->path);
    if (self->shard->count) {
        char name[32];
        snprintf(name, sizeof name, "/%" PRId64, self->shard->index);
        RP_TRY(take(self, name, RP_NO_GROUP));
    }
    if (has_folders)
        return take(self, ALL_IN_ITS_FOLDERS, group);
    if (is_single)
        RP_TRY(take(self, rp_base_name(place->path), group));
    RP_TRY(take(self, ALL_IN_IT, is_single && !self->shard->count ? GUESTS : group));
    cut_last_part(self->folder);
    /* A shard may be its own division's guest there. */
    return self->shard->count ? RP_OK : take(self, ALL_IN_ITS_FOLDERS, GUESTS);
}

static int claim_all(claimant *self, const rp_places *places) {
    for (const rp_place *place = places->all; place < places->all + places->count; place++) {
        /* A report is whole, and any run may replace it. */
        int status = place->kind == RP_PLACE_REPORT ? RP_OK : claim_place(self, place);
        if (status == RP_AGAIN)
            rp_error_set(self->error,
                         "another run is writing %s, or into its folder; wait for it to end, or write "
                         "somewhere else",
                         place->text);
        RP_TRY(status);
    }
    return RP_OK;
}

int rp_places_claim(const rp_places *places, const rp_shard *shard, rp_claims *claims, rp_error *error) {
    enum { TRIES = 5 };
    claimant self = {claims, shard, .error = error};
    snprintf(self.base, sizeof self.base, "%s", places->count ? places->all->path : "");
    for (size_t i = 0; i < places->count; i++)
        while (*self.base && !rp_path_is_within(places->all[i].path, self.base))
            cut_last_part(self.base);
    /* Runs that start together see each other, so they step back for different times. */
    for (int tries = 1;; tries++) {
        int status = claim_all(&self, places);
        if (status == RP_OK)
            return RP_OK;
        rp_claims_release(claims);
        if (status != RP_AGAIN || tries == TRIES)
            return status == RP_AGAIN ? RP_ERROR_INVALID : status;
        rp_sleep_until(rp_now_ns() + (rp_now_ns() / 1000 + getpid()) % 32 * RP_MILLISECOND);
    }
}
