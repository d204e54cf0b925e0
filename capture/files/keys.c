#include "capture/files/keys.h"

#include "capture/files/fields.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* How many numbers at each end of a camera's names are the same throughout, and so no part of the key. */
typedef struct key_rule {
    int numbers; /* in the name that has fewest, unnumbered ones aside */
    int front, back;
    bool varies;
    rp_name_style style;
} key_rule;

static key_rule find_rule(const rp_file_list *files, rp_name_style style) {
    rp_name_numbers first = {0}, other;
    key_rule rule = {.style = style};
    for (size_t i = 0; i < files->count; i++) {
        rp_find_fields(rp_stem(files->at[i].path), style, &other);
        if (!other.count)
            continue;
        if (!first.count) {
            first = other;
            rule = (key_rule){first.count, first.count, first.count, false, style};
        }
        rule.numbers = MIN(rule.numbers, other.count);
        int front = 0, back = 0;
        while (front < MIN(rule.front, other.count) &&
               rp_compare_keys_in(files, first.at[front], other.at[front]) == 0)
            front++;
        while (back < MIN(rule.back, other.count) &&
               rp_compare_keys_in(files, first.at[first.count - 1 - back],
                                  other.at[other.count - 1 - back]) == 0)
            back++;
        rule.varies |= front < first.count || front < other.count;
        rule.front = front;
        rule.back = back;
    }
    if (!rule.varies)
        rule.front = rp_longest_number(&first);
    rule.front = MIN(rule.front, rule.numbers - 1);
    rule.back = MIN(rule.back, rule.numbers - 1 - rule.front);
    return rule;
}

/* A name without a number is its own key. */
static void apply_rule(const key_rule *rule, rp_file_list *files) {
    for (rp_file *file = files->at; file < files->at + files->count; file++) {
        rp_span key = rp_stem(file->path);
        rp_name_numbers numbers;
        rp_find_fields(key, rule->style, &numbers);
        if (numbers.count > 0 && numbers.count >= rule->numbers)
            key = rp_span_between(numbers.at[rule->front].text,
                                  rp_span_end(numbers.at[numbers.count - 1 - rule->back]));
        *file = rp_keyed_file(file->path, key);
    }
}

/* A Unix time that tells the frames apart is the whole key, whatever else changes in their names. */
static bool narrow_to_unix_times(rp_file_list *files) {
    bool is_narrower = false;
    for (rp_file *file = files->at; file < files->at + files->count; file++) {
        rp_name_time time = rp_time_of_key(rp_file_key(file), files->style);
        if (time.kind != RP_UNIX_TIME)
            return !is_narrower;
        is_narrower |= time.text.length < file->key_length;
        *file = rp_keyed_file(file->path, time.text);
    }
    if (is_narrower)
        rp_file_list_sort(files);
    return !is_narrower || !rp_find_repeated_key(files);
}

/* The 1 of cam1/cam1.png is the camera's number, not the frame's. */
static void drop_camera_numbers(const char *camera, rp_span stem, rp_name_numbers *numbers) {
    size_t length = strlen(camera);
    const char *start = memmem(stem.text, stem.length, camera, length);
    if (!start || strspn(camera, "0123456789") == length)
        return;
    int kept = 0;
    for (int i = 0; i < numbers->count; i++)
        if (numbers->at[i].text < start || rp_span_end(numbers->at[i]) > start + length)
            numbers->at[kept++] = numbers->at[i];
    numbers->count = kept;
}

/* One name cannot show which of its numbers counts frames, but another camera's names of that form can. */
static void key_lone_file(rp_file_camera *camera, const key_rule *rules, int rule_count,
                          rp_name_style style) {
    rp_file *file = camera->files.at;
    rp_span stem = rp_stem(file->path);
    rp_name_numbers numbers;
    rp_find_fields(stem, style, &numbers);
    for (const key_rule *rule = rules; rule < rules + rule_count; rule++) {
        if (rule->numbers == numbers.count) {
            apply_rule(rule, &camera->files);
            return;
        }
    }
    if (!camera->is_one_file)
        drop_camera_numbers(camera->name, stem, &numbers);
    if (numbers.count)
        *file = rp_keyed_file(file->path, numbers.at[rp_longest_number(&numbers)]);
}

static bool share_folder(const rp_file *a, const rp_file *b) {
    return rp_span_equal(rp_folder_of(a->path), rp_folder_of(b->path));
}

static int check_keys_differ(const rp_file_camera *camera, rp_error *error) {
    const rp_file *a = rp_find_repeated_key(&camera->files);
    if (!a)
        return RP_OK;
    return rp_fail(error, RP_ERROR_INVALID,
                   "camera %s: %s and %s are both frame %.*s; move one away, or give a pattern that "
                   "takes only one or tells them apart, as FOLDER/%s{frame}%s can",
                   camera->name, a->path, a[1].path, RP_SPAN(rp_file_key(a)),
                   share_folder(a, a + 1) ? "" : "{cam}/", rp_span_end(rp_stem(a->path)));
}

static int put_before_key(rp_rig *rig, rp_file *file, rp_span folders, const char *joint, rp_error *error) {
    size_t length = strlen(file->path);
    rp_text text = {0};
    rp_text_print(&text, "%s%c%.*s%s%.*s", file->path, '\0', RP_SPAN(folders), joint,
                  RP_SPAN(rp_file_key(file)));
    for (size_t i = length; !text.failed && i < text.length; i++)
        if (text.data[i] == '/')
            text.data[i] = '-';
    const char *path = text.failed ? NULL : rp_arena_copy(&rig->strings, (rp_span){text.data, text.length});
    free(text.data);
    if (!path)
        return rp_fail_memory(error);
    *file = rp_keyed_file(path, rp_span_of(path + length + 1));
    return RP_OK;
}

int rp_key_by_folders(rp_rig *rig, int first, rp_error *error) {
    rp_file_camera *start = rig->cameras + first, *end = rig->cameras + rig->count;
    bool starts_again = false;
    for (rp_file_camera *camera = start; camera < end; camera++) {
        rp_file_list_sort(&camera->files);
        const rp_file *repeated = rp_find_repeated_key(&camera->files);
        starts_again |= repeated && !share_folder(repeated, repeated + 1);
    }
    if (!starts_again)
        return RP_OK;
    rp_span shared = rp_folder_of(start->files.at[0].path);
    for (const rp_file_camera *camera = start; camera < end; camera++)
        for (size_t i = 0; i < camera->files.count; i++)
            while (shared.length && (rp_span_end(shared)[-1] != '/' ||
                                     strncmp(camera->files.at[i].path, shared.text, shared.length) != 0))
                shared.length--;
    for (rp_file_camera *camera = start; camera < end; camera++) {
        for (rp_file *file = camera->files.at; file < camera->files.at + camera->files.count; file++) {
            rp_span own = rp_span_between(file->path + shared.length, rp_span_end(rp_folder_of(file->path)));
            RP_TRY(put_before_key(rig, file, own, "", error));
        }
        rp_file_list_sort(&camera->files);
    }
    return RP_OK;
}

/* Of the nearest folder that is named by one; empty if there is none. */
static rp_span date_of_folder(const rp_file *file) {
    for (const char *end = rp_span_end(rp_folder_of(file->path)), *start; end > file->path; end = start) {
        for (start = end - 1; start > file->path && start[-1] != '/';)
            start--;
        rp_name_time time = rp_find_time(rp_span_between(start, end));
        if (time.kind == RP_DATE)
            return time.text;
    }
    return (rp_span){0};
}

/* Whether all keys are times of day, and some camera's lie in the folders of several dates. */
static bool passes_midnight(const rp_rig *rig) {
    bool passes = false;
    for (const rp_file_camera *camera = rig->cameras; camera < rig->cameras + rig->count; camera++) {
        const rp_file_list *files = &camera->files;
        const rp_span first = date_of_folder(files->at);
        for (const rp_file *file = files->at; file < files->at + files->count; file++) {
            rp_span date = date_of_folder(file);
            if (!date.length || rp_has_folders_in_key(file) ||
                rp_find_time(rp_file_key(file)).kind != RP_TIME_OF_DAY)
                return false;
            passes |= !rp_span_equal(date, first);
        }
    }
    return passes;
}

static bool lacks_keys(const rp_file_camera *camera) {
    return camera->files.at[0].key_length == 0;
}

int rp_assign_keys(rp_rig *rig, rp_error *error) {
    key_rule rules[RP_MAX_CAMERAS];
    int rule_count = 0;
    rp_file_camera *end = rig->cameras + rig->count;
    rp_style_survey survey = {0};
    for (const rp_file_camera *camera = rig->cameras; camera < end; camera++)
        rp_survey_style(&survey, &camera->files);
    rp_name_style style = rp_surveyed_style(&survey);
    for (rp_file_camera *camera = rig->cameras; camera < end; camera++) {
        camera->files.style = style;
        if (camera->files.count > 1 && lacks_keys(camera)) {
            key_rule *rule = &rules[rule_count++];
            *rule = find_rule(&camera->files, style);
            apply_rule(rule, &camera->files);
            if (!narrow_to_unix_times(&camera->files))
                apply_rule(rule, &camera->files);
        }
    }
    for (rp_file_camera *camera = rig->cameras; camera < end; camera++) {
        if (lacks_keys(camera)) {
            key_lone_file(camera, rules, rule_count, style);
            narrow_to_unix_times(&camera->files);
        }
    }
    const bool needs_dates = passes_midnight(rig);
    for (rp_file_camera *camera = rig->cameras; camera < end; camera++) {
        for (size_t i = 0; needs_dates && i < camera->files.count; i++)
            RP_TRY(
                put_before_key(rig, &camera->files.at[i], date_of_folder(&camera->files.at[i]), "_", error));
        rp_file_list_sort(&camera->files);
        RP_TRY(check_keys_differ(camera, error));
    }
    return RP_OK;
}
