#include "capture/files/matcher.h"

#include "capture/files/timed_names.h"
#include "capture/files/tracks.h"

#include <stdlib.h>

static void match_by_position(const rp_rig *rig, rp_matching *matching) {
    for (int i = 0; i < rig->count; i++)
        if (rp_frame_count(&rig->cameras[i]) > matching->set_count)
            matching->set_count = rp_frame_count(&rig->cameras[i]);
}

/* A camera's earliest frame that has no set yet. */
typedef struct cursor {
    int64_t frame;
    rp_span key;
    rp_page_key storage;
    bool shares_a_key;
} cursor;

/* Merges the cameras' sorted keys through a heap of the cameras that have frames left. */
typedef struct merge {
    cursor cursors[RP_MAX_CAMERAS];
    int heap[RP_MAX_CAMERAS];
    int size;
    const rp_file_list *order; /* all cameras' keys compare alike */
} merge;

static bool is_earlier(const merge *state, int place, int other) {
    return rp_compare_keys_in(state->order, state->cursors[state->heap[place]].key,
                              state->cursors[state->heap[other]].key) < 0;
}

static void sift_down(merge *state, int place) {
    for (int child; (child = 2 * place + 1) < state->size; place = child) {
        child += child + 1 < state->size && is_earlier(state, child + 1, child);
        if (!is_earlier(state, child, place))
            return;
        int camera = state->heap[place];
        state->heap[place] = state->heap[child];
        state->heap[child] = camera;
    }
}

static void merge_keys(const rp_rig *rig, merge *state, rp_matching *matching) {
    state->order = &rig->cameras[0].files;
    for (int i = 0; i < rig->count; i++) {
        state->cursors[i].key = rp_frame_key(&rig->cameras[i], 0, &state->cursors[i].storage);
        state->heap[state->size++] = i;
    }
    for (int place = state->size / 2; place-- > 0;)
        sift_down(state, place);

    rp_page_key storage;
    rp_span set_key = {0};
    cursor *opener = NULL;
    while (state->size > 0) {
        int index = state->heap[0];
        const rp_file_camera *camera = &rig->cameras[index];
        cursor *next = &state->cursors[index];
        if (opener && rp_compare_keys_in(state->order, next->key, set_key) == 0) {
            opener->shares_a_key = next->shares_a_key = true;
        } else {
            opener = next;
            set_key = rp_frame_key(camera, next->frame, &storage);
            matching->set_count++;
        }
        matching->sets[index][next->frame++] = matching->set_count - 1;
        if (next->frame < rp_frame_count(camera))
            next->key = rp_frame_key(camera, next->frame, &next->storage);
        else
            state->heap[0] = state->heap[--state->size];
        sift_down(state, 0);
    }
}

static void warn_of_unmatched_cameras(const rp_rig *rig, const merge *state) {
    int unmatched = 0, first = 0;
    for (int i = rig->count; i-- > 0;) {
        if (rp_options_for_camera(rig->request->options, rig->cameras[i].name).hold)
            return; /* a held camera's frames are used under other keys */
        if (!state->cursors[i].shares_a_key) {
            unmatched++;
            first = i;
        }
    }
    if (!unmatched)
        return;
    const rp_file_camera *one = &rig->cameras[first], *another = &rig->cameras[first == 0];
    rp_page_key storage[2];
    rp_span keys[2] = {rp_frame_key(one, 0, &storage[0]), rp_frame_key(another, 0, &storage[1])};
    rp_error who;
    if (unmatched == rig->count)
        rp_error_set(&who, "the cameras share no key");
    else
        rp_error_set(&who, "camera %s shares no key with any other", one->name);
    rp_log_write(rig->request->log, RP_WARNING,
                 "%s (%s starts at %.*s, %s at %.*s), so no set is complete; --match order pairs frames by "
                 "position, and --match time by the nearest timestamp",
                 who.message, one->name, RP_SPAN(keys[0]), another->name, RP_SPAN(keys[1]));
}

static int match_by_key(const rp_rig *rig, rp_matching *matching, rp_error *error) {
    for (int i = 0; i < rig->count; i++) {
        matching->sets[i] = calloc(rp_frame_count(&rig->cameras[i]), sizeof(int64_t));
        if (!matching->sets[i])
            return rp_fail_memory(error);
    }
    merge *state = calloc(1, sizeof *state);
    if (!state)
        return rp_fail_memory(error);
    merge_keys(rig, state, matching);
    warn_of_unmatched_cameras(rig, state);
    free(state);
    return RP_OK;
}

/* True of pages, and of single images, which form one set whatever they are called. */
static bool positions_are_keys(const rp_rig *rig) {
    for (int i = 0; i < rig->count; i++)
        if (!rig->cameras[i].pages && !rig->cameras[i].is_one_file)
            return false;
    return true;
}

int rp_match_frames(const rp_rig *rig, rp_matching *matching, rp_error *error) {
    const rp_options *options = rig->request->options;
    if (options->sets == RP_SETS_UNRELATED) {
        match_by_position(rig, matching);
        return RP_OK;
    }
    if (options->tolerance_given && options->match != RP_MATCH_AUTO && options->match != RP_MATCH_TIME)
        return rp_fail(error, RP_ERROR_INVALID, "--tolerance is for --match time; leave one of them out");
    if (options->match == RP_MATCH_TIME || options->tolerance_given ||
        (options->match == RP_MATCH_AUTO && rp_tracks_share_a_clock(rig)) ||
        (options->match == RP_MATCH_AUTO && rig->count > 1 && !positions_are_keys(rig) &&
         rp_has_timed_names(rig)))
        return rp_match_timed_names(rig, matching, error);
    if (rig->count > 1 && options->match != RP_MATCH_ORDER && !positions_are_keys(rig))
        return match_by_key(rig, matching, error);
    match_by_position(rig, matching);
    return RP_OK;
}

void rp_matching_free(rp_matching *matching) {
    for (int i = 0; i < RP_MAX_CAMERAS; i++) {
        free(matching->sets[i]);
        free(matching->times[i]);
    }
    free(matching->set_times);
    *matching = (rp_matching){0};
}
