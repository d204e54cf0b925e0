#include "capture/files/flat.h"

#include "capture/files/cards.h"
#include "capture/files/keys.h"
#include "capture/files/offers.h"
#include "core/path.h"

#include <stdio.h>
#include <string.h>

typedef struct flat_folder {
    rp_rig *rig;
    int first_camera;
    const rp_file_list *images;
    rp_flat_survey names;
    bool is_cut[RP_MAX_NAME_NUMBERS]; /* the fields that are no part of a camera's name */
} flat_folder;

static rp_span trimmed(const char *start, const char *end) {
    while (start < end && rp_is_separator(*start))
        start++;
    while (end > start && rp_is_separator(end[-1]))
        end--;
    return rp_span_between(start, end - start == 1 && *start == '+' ? start : end);
}

typedef struct texts {
    int count;
    rp_span at[RP_MAX_NAME_NUMBERS + 1];
} texts;

/* What is left of a name around the fields that are cut. */
static void find_texts(const flat_folder *flat, const char *path, texts *found) {
    rp_name_numbers fields;
    rp_find_counters(path, flat->names.style, &fields);
    rp_span stem = rp_stem(path);
    const char *start = stem.text;
    found->count = 0;
    for (int n = 0; n < fields.count; n++) {
        if (flat->is_cut[n]) {
            found->at[found->count++] = trimmed(start, fields.at[n].text);
            start = rp_span_end(fields.at[n]);
        }
    }
    found->at[found->count++] = trimmed(start, rp_span_end(stem));
}

static int add_lone_camera(rp_rig *rig, const char *folder, const rp_file_list *images, rp_error *error) {
    rp_file_camera *camera;
    RP_TRY(rp_rig_add(rig, NULL, folder, &camera, error));
    camera->is_folder = true;
    for (size_t i = 0; i < images->count; i++)
        RP_TRY(rp_file_list_add(&camera->files, images->at[i], error));
    return RP_OK;
}

/* A camera is named by the texts in which the files differ. */
static int split_by_text(const flat_folder *flat, rp_error *error) {
    const rp_file_list *images = flat->images;
    const char *unlike_first = NULL;
    bool differs[RP_MAX_NAME_NUMBERS + 1] = {0};
    texts first, own;
    find_texts(flat, flat->names.first, &first);
    for (size_t i = 1; i < images->count; i++) {
        find_texts(flat, images->at[i].path, &own);
        for (int t = 0; t < own.count && t < first.count; t++) {
            if (!differs[t] && !rp_span_equal(own.at[t], first.at[t])) {
                differs[t] = true;
                unlike_first = images->at[i].path;
            }
        }
    }
    if (!unlike_first)
        return add_lone_camera(flat->rig, flat->names.folder, images, error);
    for (size_t i = 0; i < images->count; i++) {
        char name[RP_NAME_SIZE] = "";
        find_texts(flat, images->at[i].path, &own);
        for (int t = 0; t < own.count; t++) {
            size_t used = strlen(name);
            if (differs[t] && own.at[t].length)
                snprintf(name + used, sizeof name - used, "%s%.*s", used ? "-" : "", RP_SPAN(own.at[t]));
        }
        if (!*name)
            return rp_refuse_mixed_names(flat->rig, &flat->names, images, images->at[i].path,
                                         i ? flat->names.first : unlike_first, error);
        RP_TRY(
            rp_rig_add_file(flat->rig, flat->first_camera, name, flat->names.folder, images->at[i], error));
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

/* As with videos, each is a camera, unless they are numbered as frames are. */
static bool are_jpeg_streams(const rp_file_list *images) {
    for (size_t i = 0; i < images->count; i++) {
        const char *path = images->at[i].path;
        rp_name_numbers numbers;
        rp_find_numbers(rp_stem(path), &numbers);
        const rp_span *last = numbers.count ? &numbers.at[numbers.count - 1] : NULL;
        if (rp_choice_index("mjpeg|mjpg", rp_extension_of(path)) < 0 ||
            (last && last->length > 2 && *last->text == '0'))
            return false;
    }
    return true;
}

static int add_streams(rp_rig *rig, const char *folder, const rp_file_list *images, rp_error *error) {
    int first = rig->count;
    RP_TRY(split_by_stem(rig, folder, images, error));
    for (int i = first; i < rig->count; i++)
        rig->cameras[i].is_one_file = rig->cameras[i].files.count == 1;
    return RP_OK;
}

/* The key runs from one field to another. */
static int key_by_fields(const flat_folder *flat, int one, int another, rp_error *error) {
    for (int i = flat->first_camera; i < flat->rig->count; i++) {
        rp_file_list *files = &flat->rig->cameras[i].files;
        files->style = flat->names.style;
        for (rp_file *file = files->at; file < files->at + files->count; file++) {
            rp_name_numbers fields;
            rp_find_counters(file->path, flat->names.style, &fields);
            *file = rp_keyed_file(file->path,
                                  rp_span_between(fields.at[one < another ? one : another].text,
                                                  rp_span_end(fields.at[one < another ? another : one])));
        }
    }
    return rp_key_by_folders(flat->rig, flat->first_camera, error);
}

/* Whether a camera's files, in the order of their keys, are one sequence: its time never goes back, and no
 * number takes turns as those of several cameras would. */
static bool is_one_sequence(const rp_flat_survey *names, const rp_file_list *files) {
    rp_name_numbers first, before, now;
    bool has_changed[RP_MAX_NAME_NUMBERS] = {0};
    rp_find_counters(files->at[0].path, names->style, &first);
    before = first;
    for (size_t i = 1; i < files->count; i++) {
        rp_find_counters(files->at[i].path, names->style, &now);
        bool is_same_folder =
            rp_span_equal(rp_folder_of(files->at[i - 1].path), rp_folder_of(files->at[i].path));
        for (int n = 0; n < now.count && n < first.count; n++) {
            rp_field_role role = names->roles[n];
            bool is_as_first = rp_compare_keys(now.at[n], first.at[n]) == 0;
            if (role >= RP_FIELD_DATE_TIME && is_same_folder &&
                rp_compare_keys_in(files, now.at[n], before.at[n]) < 0)
                return false;
            if (role > RP_FIELD_READING && role <= RP_FIELD_PADDED && has_changed[n] && is_as_first)
                return false;
            has_changed[n] |= !is_as_first;
            before.at[n] = now.at[n];
        }
    }
    return !rp_find_repeated_key(files);
}

static int try_keys(const flat_folder *flat, int one, int another, bool *fits, rp_error *error) {
    if (*fits || one < 0 || another < 0)
        return RP_OK;
    RP_TRY(key_by_fields(flat, one, another, error));
    *fits = true;
    for (int i = flat->first_camera; i < flat->rig->count && *fits; i++)
        *fits = is_one_sequence(&flat->names, &flat->rig->cameras[i].files);
    return RP_OK;
}

/* The last of the varying fields that have this role; -1 if there is none. */
static int find_varying(const rp_flat_survey *names, rp_field_role role) {
    int n = names->fields.count - 1;
    while (n >= 0 && !(names->varies[n] && names->roles[n] == role))
        n--;
    return n;
}

/* A counter goes before a date, as the clock may tick between the files of one shot. */
static int split_with_several_fields(flat_folder *flat, rp_error *error) {
    const rp_flat_survey *names = &flat->names;
    int counter = find_varying(names, RP_FIELD_COUNTER), unix_time = find_varying(names, RP_FIELD_UNIX_TIME);
    int time = unix_time >= 0 ? unix_time : find_varying(names, RP_FIELD_DATE_TIME);
    time = time >= 0 ? time : find_varying(names, RP_FIELD_TIME_OF_DAY);
    int readings = 0, numbers = 0;
    for (int n = 0; n < names->fields.count; n++) {
        numbers +=
            names->varies[n] && names->roles[n] > RP_FIELD_READING && names->roles[n] <= RP_FIELD_PADDED;
        readings += names->varies[n] && names->roles[n] == RP_FIELD_READING && names->fields.at[n].length > 1;
    }
    bool fits = false;
    if (time >= 0 || (counter >= 0 && readings == names->varying_count - 1)) {
        RP_TRY(split_by_text(flat, error));
        RP_TRY(try_keys(flat, unix_time, unix_time, &fits, error));
        RP_TRY(try_keys(flat, counter, counter, &fits, error));
        RP_TRY(try_keys(flat, time, time, &fits, error));
        /* If both repeat, the time may be when each camera started, and another number says which. */
        RP_TRY(try_keys(flat, numbers ? -1 : time, counter, &fits, error));
    }
    return fits ? RP_OK : rp_refuse_ambiguous_names(flat->rig, names, flat->images, error);
}

/* Which field is the key, where at most one varies; -1 if that one may as well number cameras. */
static int choose_key(const rp_flat_survey *names) {
    if (names->fields.count == 1 || names->varying_count == 0)
        return rp_longest_number(&names->fields);
    int varying = 0;
    rp_field_role best_other = RP_FIELD_READING;
    for (int n = 0; n < names->fields.count; n++) {
        varying = names->varies[n] ? n : varying;
        best_other = !names->varies[n] && names->roles[n] > best_other ? names->roles[n] : best_other;
    }
    rp_field_role role = names->roles[varying];
    return role > RP_FIELD_PADDED || (role == RP_FIELD_PADDED && best_other < role) ? varying : -1;
}

int rp_add_flat_folder(rp_rig *rig, const char *folder, rp_file_list *images, rp_error *error) {
    if (images->count == 1)
        return add_lone_camera(rig, folder, images, error);
    if (are_jpeg_streams(images))
        return add_streams(rig, folder, images, error);
    if (rp_has_band_digits(images))
        return rp_add_bands_by_digit(rig, folder, images, error);
    if (rp_has_band_numbers(images))
        return rp_add_bands_by_number(rig, folder, images, error);
    flat_folder flat = {rig, rig->count, .images = images};
    const rp_flat_survey *names = &flat.names;
    rp_survey_flat_folder(folder, images, &flat.names);
    if (names->misfit)
        return rp_refuse_mixed_names(rig, names, images, names->first, names->misfit, error);
    if (names->fields.count == 0)
        return split_by_stem(rig, folder, images, error);
    memcpy(flat.is_cut, names->varies, sizeof flat.is_cut);
    if (names->varying_count > 1)
        return split_with_several_fields(&flat, error);
    int key = choose_key(names);
    if (key < 0)
        return rp_refuse_ambiguous_names(rig, names, images, error);
    flat.is_cut[key] = true;
    RP_TRY(split_by_text(&flat, error));
    return key_by_fields(&flat, key, key, error);
}
