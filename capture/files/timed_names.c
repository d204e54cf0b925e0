#include "capture/files/timed_names.h"

#include "capture/files/name_times.h"
#include "capture/time_matcher.h"

#include <stdlib.h>
#include <string.h>

bool rp_has_timed_names(const rp_rig *rig) {
    for (const rp_file_camera *camera = rig->cameras; camera < rig->cameras + rig->count; camera++) {
        int64_t before = -1;
        for (const rp_file *file = camera->files.at; file < camera->files.at + camera->files.count; file++) {
            rp_name_time time = rp_time_of_key(rp_file_key(file), camera->files.style);
            if (camera->pages || time.kind < RP_DATE_TIME || time.nanoseconds <= before)
                return false;
            before = time.nanoseconds;
        }
    }
    return true;
}

/* Small whole numbers are nanoseconds, unless other keys have fractions. */
static bool read_time(const rp_file *file, rp_name_style style, int64_t *nanoseconds) {
    rp_span key = rp_file_key(file), stem = rp_stem(file->path);
    rp_name_time time = rp_time_of_key(key, style);
    *nanoseconds = time.nanoseconds;
    return time.kind || (memchr(stem.text, '.', stem.length) && rp_read_seconds(stem, nanoseconds)) ||
           (style.decimals ? rp_read_seconds : rp_read_nanoseconds)(key, nanoseconds);
}

/* Where a counter is the key, the time may stand beside it. */
static bool read_times_beside_keys(const rp_file_camera *camera, int64_t *times) {
    for (size_t i = 0; i < camera->files.count; i++) {
        const rp_file *file = &camera->files.at[i];
        rp_name_time time = rp_time_of_key(rp_stem(file->path), (rp_name_style){0});
        times[i] = time.nanoseconds;
        if (camera->pages || time.kind < RP_DATE_TIME || rp_find_time(rp_file_key(file)).kind ||
            (i > 0 && times[i] <= times[i - 1]))
            return false;
    }
    return true;
}

static int read_times(const rp_file_camera *camera, int64_t *times, rp_error *error) {
    if (read_times_beside_keys(camera, times))
        return RP_OK;
    if (camera->track) {
        memcpy(times, camera->track->times, camera->pages * sizeof *times);
        return RP_OK;
    }
    for (size_t i = 0; i < camera->files.count; i++) {
        const rp_file *file = &camera->files.at[i];
        if (camera->pages || !read_time(file, camera->files.style, &times[i]))
            return rp_fail(
                error, RP_ERROR_INVALID,
                "%s: matching by time needs a frame in each file, named by a Unix time, a date and time, "
                "SECONDS.FRACTION or nanoseconds; leave out --match time and --tolerance, or mark the number "
                "with {frame}",
                file->path);
        if (i > 0 && times[i] <= times[i - 1])
            return rp_fail(error, RP_ERROR_INVALID,
                           "%s sorts after %s, but its time is not later; leave out --match time and "
                           "--tolerance, or mark the time with {frame}",
                           file->path, file[-1].path);
    }
    return RP_OK;
}

static int compare_times(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

/* The median, which missing frames do not move. `room` holds `count` numbers. */
static int64_t usual_interval(const int64_t *times, size_t count, int64_t *room) {
    if (count < 2)
        return RP_NEVER;
    for (size_t i = 1; i < count; i++)
        room[i - 1] = times[i] - times[i - 1];
    qsort(room, count - 1, sizeof *room, compare_times);
    return room[(count - 2) / 2];
}

typedef struct walk {
    const rp_rig *rig;
    rp_matching *matching;
    rp_time_matcher matcher;
    bool held[RP_MAX_CAMERAS];
    int64_t next[RP_MAX_CAMERAS];
} walk;

static int64_t time_at(const walk *state, int camera, int ahead) {
    int64_t frame = state->next[camera] + ahead;
    return frame >= 0 && frame < rp_frame_count(&state->rig->cameras[camera])
               ? state->matching->times[camera][frame]
               : RP_NEVER;
}

static bool form_set(walk *state) {
    rp_time_matcher *matcher = &state->matcher;
    rp_matching *matching = state->matching;
    for (int i = 0; i < matcher->count; i++) {
        matcher->lines[i].first = state->held[i] ? RP_NEVER : time_at(state, i, 0);
        matcher->lines[i].second = state->held[i] ? RP_NEVER : time_at(state, i, 1);
    }
    int64_t time = rp_time_propose(matcher);
    if (time == RP_NEVER)
        return false;
    rp_time_accept(matcher, time);
    for (int i = 0; i < matcher->count; i++) {
        if (matcher->lines[i].joins)
            matching->sets[i][state->next[i]++] = matching->set_count;
        while (state->held[i] &&
               rp_time_supersedes(matcher, time, time_at(state, i, -1), time_at(state, i, 0)))
            matching->sets[i][state->next[i]++] = matching->set_count;
    }
    matching->set_times[matching->set_count++] = time;
    return true;
}

static int match(walk *state, rp_error *error) {
    const rp_rig *rig = state->rig;
    const rp_options *options = rig->request->options;
    rp_matching *matching = state->matching;
    int64_t shortest = RP_NEVER;
    size_t frames = 1;
    for (int i = 0; i < rig->count; i++) {
        const rp_file_camera *camera = &rig->cameras[i];
        matching->sets[i] = calloc(rp_frame_count(camera), sizeof(int64_t));
        matching->times[i] = calloc(rp_frame_count(camera), sizeof(int64_t));
        if (!matching->sets[i] || !matching->times[i])
            return rp_fail_memory(error);
        RP_TRY(read_times(camera, matching->times[i], error));
        state->held[i] = rp_options_for_camera(options, camera->name).hold;
        int64_t interval = usual_interval(matching->times[i], rp_frame_count(camera), matching->sets[i]);
        shortest = !state->held[i] && interval < shortest ? interval : shortest;
        frames += rp_frame_count(camera);
    }
    matching->set_times = calloc(frames, sizeof(int64_t));
    if (!matching->set_times)
        return rp_fail_memory(error);
    state->matcher.count = rig->count;
    state->matcher.is_tolerance_given = options->tolerance_given;
    state->matcher.tolerance = options->tolerance_given ? options->tolerance : shortest / 2;
    while (form_set(state))
        continue;
    for (int i = 0; i < rig->count; i++)
        while (time_at(state, i, 0) != RP_NEVER)
            matching->sets[i][state->next[i]++] = matching->set_count;
    rp_time_warn_unmatched(&state->matcher, rig->request->log);
    return RP_OK;
}

int rp_match_timed_names(const rp_rig *rig, rp_matching *matching, rp_error *error) {
    walk *state = calloc(1, sizeof *state);
    if (!state)
        return rp_fail_memory(error);
    state->rig = rig;
    state->matching = matching;
    int status = match(state, error);
    free(state);
    return status;
}
