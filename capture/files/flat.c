#include "capture/files/flat.h"

#include "capture/files/scan.h"
#include "core/path.h"
#include "core/text.h"

#include <stdio.h>
#include <strings.h>

static bool is_letter(char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
}

static bool is_separator(char letter) {
    return letter == '_' || letter == '-' || letter == '.' || letter == ' ';
}

/* Whether the number is a camera's, like the 0 of cam0 or camera_0. */
static bool is_camera_number(rp_span stem, rp_span number) {
    const char *end = number.text;
    if (end > stem.text && is_separator(end[-1]) && number.length <= 2)
        end--;
    const char *start = end;
    while (start > stem.text && is_letter(start[-1]))
        start--;
    char word[RP_NAME_SIZE];
    rp_span_copy(rp_span_between(start, end), word, sizeof word);
    return rp_choice_index("cam|camera|c|ch|channel|band|sensor|view", word) >= 0;
}

/* Whether the number describes the format, as in 640x480 and 12bit. */
static bool describes_format(rp_span stem, rp_span number) {
    const char *before = number.text, *after = rp_span_end(number);
    return strncasecmp(after, "bit", 3) == 0 || (after[0] == 'x' && rp_is_digit(after[1])) ||
           (before - stem.text >= 2 && before[-1] == 'x' && rp_is_digit(before[-2]));
}

/* The numbers that may count frames. A name's only number always may. */
static void find_counters(const char *path, rp_name_numbers *numbers) {
    rp_span stem = rp_stem(path);
    rp_find_numbers(stem, numbers);
    if (numbers->count == 1)
        return;
    int kept = 0;
    for (int i = 0; i < numbers->count; i++)
        if (!is_camera_number(stem, numbers->at[i]) && !describes_format(stem, numbers->at[i]))
            numbers->at[kept++] = numbers->at[i];
    if (kept)
        numbers->count = kept;
}

/* How the folder's names compare with the first. */
typedef struct survey {
    const char *folder;
    const char *first;
    rp_name_numbers counters;
    bool varies[RP_MAX_NAME_NUMBERS];
    int varying_count;
    const char *misfit; /* a name of another form, if there is one */
} survey;

static void survey_names(const rp_file_list *images, survey *names) {
    names->first = images->at[0].path;
    find_counters(names->first, &names->counters);
    for (size_t i = 1; i < images->count && !names->misfit; i++) {
        rp_name_numbers other;
        find_counters(images->at[i].path, &other);
        if (other.count != names->counters.count)
            names->misfit = images->at[i].path;
        for (int n = 0; n < other.count && !names->misfit; n++) {
            if (!names->varies[n] && rp_compare_keys(other.at[n], names->counters.at[n]) != 0) {
                names->varies[n] = true;
                names->varying_count++;
            }
        }
    }
}

/* Which of the numbers counts frames; -1 if that is ambiguous. */
static int choose_counter(const survey *names) {
    if (names->counters.count == 1 || names->varying_count == 0)
        return rp_longest_number(&names->counters);
    for (int n = 0; n < names->counters.count && names->varying_count == 1; n++) {
        rp_span number = names->counters.at[n];
        if (names->varies[n] && number.length >= 4 && number.text[0] == '0')
            return n; /* nobody numbers cameras 0001, 0002 */
    }
    return -1;
}

static void suggest_pattern(const survey *names, int frame, int camera, rp_error *error) {
    const char *copied = names->first;
    rp_error_append(error, "'");
    for (int n = 0; n < names->counters.count; n++) {
        if (n != frame && n != camera && !names->varies[n])
            continue;
        rp_span number = names->counters.at[n];
        const char *field = n == frame ? "{frame}" : n == camera ? "{cam}" : "*";
        rp_error_append(error, "%.*s%s", RP_SPAN(rp_span_between(copied, number.text)), field);
        copied = rp_span_end(number);
    }
    rp_error_append(error, "%s'", copied);
}

static int refuse_ambiguous(const survey *names, rp_error *error) {
    int last = names->counters.count - 1;
    while (last > 0 && !names->varies[last])
        last--;
    int other = last - 1;
    while (other > 0 && names->varying_count > 1 && !names->varies[other])
        other--;
    if (other < 0)
        other = last++;
    rp_error_set(error,
                 "%s: in names like %s, it is not plain which number is the frame and which the camera; "
                 "give a pattern: ",
                 names->folder, rp_base_name(names->first));
    suggest_pattern(names, other, last, error);
    rp_error_append(error, " or ");
    suggest_pattern(names, last, other, error);
    rp_error_append(error, ", or '%s%s*%s' for one camera", names->folder, rp_separator_after(names->folder),
                    rp_span_end(rp_stem(names->first)));
    return RP_ERROR_INVALID;
}

static int refuse_mixed(const char *folder, const char *one, const char *another, rp_error *error) {
    const char *separator = rp_separator_after(folder), *extension = rp_span_end(rp_stem(one));
    return rp_fail(error, RP_ERROR_INVALID,
                   "%s: %s and %s are not named alike, so the cameras are not plain; give a pattern such as "
                   "'%s%s{cam}_{frame}%s', or '%s%s*%s' for one camera",
                   folder, rp_base_name(one), rp_base_name(another), folder, separator, extension, folder,
                   separator, extension);
}

static rp_span trimmed(const char *start, const char *end) {
    while (start < end && is_separator(*start))
        start++;
    while (end > start && is_separator(end[-1]))
        end--;
    return rp_span_between(start, end);
}

static rp_span text_before_key(const rp_file *file) {
    return trimmed(rp_base_name(file->path), rp_file_key(file).text);
}

static rp_span text_after_key(const rp_file *file) {
    return trimmed(rp_span_end(rp_file_key(file)), rp_span_end(rp_stem(file->path)));
}

/* A file whose text on that side of the key differs from `file`'s; NULL if there is none. */
static const rp_file *find_different(const rp_file_list *images, const rp_file *file,
                                     rp_span (*side)(const rp_file *)) {
    rp_span text = side(file);
    for (size_t i = 0; i < images->count; i++)
        if (!rp_span_equal(side(&images->at[i]), text))
            return &images->at[i];
    return NULL;
}

static int add_lone_camera(rp_rig *rig, const char *folder, rp_file_list *images, rp_error *error) {
    rp_file_camera *camera;
    RP_TRY(rp_rig_add(rig, NULL, folder, &camera, error));
    camera->is_folder = true;
    camera->files = *images;
    *images = (rp_file_list){0};
    return RP_OK;
}

/* A camera is named by the text beside the key, on the side or sides where the files differ. */
static int split_by_text(rp_rig *rig, const char *folder, rp_file_list *images, rp_error *error) {
    bool by_start = find_different(images, images->at, text_before_key);
    bool by_end = find_different(images, images->at, text_after_key);
    if (!by_start && !by_end)
        return add_lone_camera(rig, folder, images, error);
    int first = rig->count;
    for (size_t i = 0; i < images->count; i++) {
        const rp_file *file = &images->at[i];
        rp_span start = by_start ? text_before_key(file) : rp_span_of("");
        rp_span end = by_end ? text_after_key(file) : rp_span_of("");
        if (!start.length && !end.length) {
            const rp_file *other = find_different(images, file, by_start ? text_before_key : text_after_key);
            return refuse_mixed(folder, file->path, other->path, error);
        }
        char name[RP_NAME_SIZE];
        snprintf(name, sizeof name, "%.*s%s%.*s", RP_SPAN(start), start.length && end.length ? "-" : "",
                 RP_SPAN(end));
        RP_TRY(rp_rig_add_file(rig, first, name, folder, *file, error));
    }
    return RP_OK;
}

static int split_by_stem(rp_rig *rig, const char *folder, const rp_file_list *images, rp_error *error) {
    int first = rig->count;
    for (size_t i = 0; i < images->count; i++) {
        char name[RP_NAME_SIZE];
        rp_span_copy(rp_stem(images->at[i].path), name, sizeof name);
        RP_TRY(rp_rig_add_file(rig, first, name, folder, images->at[i], error));
    }
    return RP_OK;
}

/* Messages then quote the same name whatever order the folder lists its files in. */
static void move_least_to_front(rp_file_list *images) {
    rp_file *least = images->at;
    for (size_t i = 1; i < images->count; i++)
        if (rp_compare_names(images->at[i].path, least->path) < 0)
            least = &images->at[i];
    rp_file front = images->at[0];
    images->at[0] = *least;
    *least = front;
}

int rp_add_flat_folder(rp_rig *rig, const char *folder, rp_file_list *images, rp_error *error) {
    if (images->count == 1)
        return add_lone_camera(rig, folder, images, error);
    move_least_to_front(images);
    survey names = {.folder = folder};
    survey_names(images, &names);
    if (names.misfit)
        return refuse_mixed(folder, names.first, names.misfit, error);
    if (names.counters.count == 0)
        return split_by_stem(rig, folder, images, error);
    int counter = choose_counter(&names);
    if (counter < 0)
        return refuse_ambiguous(&names, error);
    for (size_t i = 0; i < images->count; i++) {
        rp_name_numbers numbers;
        find_counters(images->at[i].path, &numbers);
        images->at[i] = rp_keyed_file(images->at[i].path, numbers.at[counter]);
    }
    return split_by_text(rig, folder, images, error);
}
