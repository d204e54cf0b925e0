#include "capture/files/keys.h"

#include "core/path.h"

#include <string.h>
#include <sys/param.h>

/* How many numbers at each end of a camera's names are the same throughout, and so no part of the key. */
typedef struct key_rule {
    int numbers; /* in the name that has fewest, unnumbered ones aside */
    int front, back;
    bool varies;
} key_rule;

static key_rule find_rule(const rp_file_list *files) {
    rp_name_numbers first = {0}, other;
    key_rule rule = {0};
    for (size_t i = 0; i < files->count; i++) {
        rp_find_numbers(rp_stem(files->at[i].path), &other);
        if (!other.count)
            continue;
        if (!first.count) {
            first = other;
            rule = (key_rule){first.count, first.count, first.count, false};
        }
        rule.numbers = MIN(rule.numbers, other.count);
        int front = 0, back = 0;
        while (front < MIN(rule.front, other.count) && rp_compare_keys(first.at[front], other.at[front]) == 0)
            front++;
        while (back < MIN(rule.back, other.count) &&
               rp_compare_keys(first.at[first.count - 1 - back], other.at[other.count - 1 - back]) == 0)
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
        rp_find_numbers(key, &numbers);
        if (numbers.count > 0 && numbers.count >= rule->numbers)
            key = rp_span_between(numbers.at[rule->front].text,
                                  rp_span_end(numbers.at[numbers.count - 1 - rule->back]));
        *file = rp_keyed_file(file->path, key);
    }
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
static void key_lone_file(rp_file_camera *camera, const key_rule *rules, int rule_count) {
    rp_file *file = camera->files.at;
    rp_span stem = rp_stem(file->path);
    rp_name_numbers numbers;
    rp_find_numbers(stem, &numbers);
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

static rp_span folder_of(const rp_file *file) {
    return rp_span_between(file->path, rp_base_name(file->path));
}

static int check_keys_differ(const rp_file_camera *camera, rp_error *error) {
    for (size_t i = 1; i < camera->files.count; i++) {
        const rp_file *a = &camera->files.at[i - 1], *b = a + 1;
        if (rp_compare_keys(rp_file_key(a), rp_file_key(b)) == 0)
            return rp_fail(error, RP_ERROR_INVALID,
                           "camera %s: %s and %s are both frame %.*s; move one away, or give a pattern that "
                           "takes only one or tells them apart, as FOLDER/%s{frame}%s can",
                           camera->name, a->path, b->path, RP_SPAN(rp_file_key(a)),
                           rp_span_equal(folder_of(a), folder_of(b)) ? "" : "{cam}/",
                           rp_span_end(rp_stem(a->path)));
    }
    return RP_OK;
}

static bool lacks_keys(const rp_file_camera *camera) {
    return camera->files.at[0].key_length == 0;
}

int rp_assign_keys(rp_rig *rig, rp_error *error) {
    key_rule rules[RP_MAX_CAMERAS];
    int rule_count = 0;
    rp_file_camera *end = rig->cameras + rig->count;
    for (rp_file_camera *camera = rig->cameras; camera < end; camera++) {
        if (camera->files.count > 1 && lacks_keys(camera)) {
            rules[rule_count] = find_rule(&camera->files);
            apply_rule(&rules[rule_count++], &camera->files);
        }
    }
    for (rp_file_camera *camera = rig->cameras; camera < end; camera++) {
        if (lacks_keys(camera))
            key_lone_file(camera, rules, rule_count);
        rp_file_list_sort(&camera->files);
        RP_TRY(check_keys_differ(camera, error));
    }
    return RP_OK;
}
