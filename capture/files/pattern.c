#include "capture/files/pattern.h"

#include "capture/files/absent.h"
#include "capture/files/keys.h"
#include "capture/files/other_files.h"
#include "capture/files/pattern_fit.h"
#include "core/path.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

bool rp_is_pattern(const char *text) {
    return rp_has_wildcard(rp_span_of(text));
}

/* An extension that is spelt out is meant, even if it is not an image's. */
static bool spells_extension(const char *pattern) {
    const char *dot = strrchr(rp_base_name(pattern), '.');
    return dot && !rp_is_pattern(dot);
}

static bool numbers_extension(const char *pattern) {
    return strcmp(rp_extension_of(pattern), "{frame}") == 0;
}

/* `user` is one name of the pattern. The last is for files, the others for folders. */
static bool name_fits(const void *user, const char *name, bool is_folder) {
    const rp_span *part = user;
    bool is_last = !*rp_span_end(*part);
    rp_pattern_fields fields;
    if (is_folder == is_last || !rp_pattern_fits(*part, name, RP_FRAME_TEXT, (rp_name_style){0}, &fields))
        return false;
    return is_folder || rp_may_be_frame(name) || spells_extension(part->text) ||
           (numbers_extension(part->text) && !*rp_span_end(rp_stem(name)));
}

static int find_files(rp_rig *rig, const char *folder, const char *rest, rp_entries *found, rp_error *error);

/* Adds the folders that give any file to `fruitful`. */
static int find_in_each(rp_rig *rig, const rp_file_list *folders, const char *rest, rp_entries *found,
                        rp_file_list *fruitful, rp_error *error) {
    for (size_t i = 0; i < folders->count; i++) {
        size_t before = found->files.count;
        RP_TRY(find_files(rig, folders->at[i].path, rest, found, error));
        if (found->files.count > before)
            RP_TRY(rp_file_list_add(fruitful, folders->at[i], error));
    }
    return RP_OK;
}

/* Collects the files below `folder` whose names each fit their part of `rest`. */
static int find_files(rp_rig *rig, const char *folder, const char *rest, rp_entries *found, rp_error *error) {
    rp_span part = {rest, strcspn(rest, "/")};
    const char *plain_end = rest;
    while (*rp_span_end(part) && !rp_has_wildcard(part)) {
        plain_end = rp_span_end(part) + 1;
        part = (rp_span){plain_end, strcspn(plain_end, "/")};
    }
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s%s%.*s", folder, rp_separator_after(folder), (int)(plain_end - rest),
                 rest) >= (int)sizeof path)
        return rp_fail(error, RP_ERROR_IO, "%s: %s", rest, strerror(ENAMETOOLONG));
    struct stat status;
    if (*path && stat(path, &status) != 0 && (errno == ENOENT || errno == ENOTDIR))
        return RP_OK;
    if (!*rp_span_end(part))
        return rp_list_folder(rig, path, name_fits, &part, found, error);

    rp_entries below = {0};
    rp_file_list fruitful = {0};
    rest = rp_span_end(part) + 1;
    int result = rp_list_folder(rig, path, name_fits, &part, &below, error);
    if (result == RP_OK)
        result = find_in_each(rig, &below.folders, rest, found, &fruitful, error);
    if (result == RP_OK)
        result = find_in_each(rig, &below.linked_folders, rest, found, &fruitful, error);
    if (result == RP_OK && rp_span_holds(part, "{cam}"))
        result = rp_check_absent_cameras(rig, path, &fruitful, name_fits, &part, error);
    rp_file_list_free(&fruitful);
    rp_entries_free(&below);
    return result;
}

/* {frame} is a whole number, unless most files have digits that touch it. Only where no file has a digit
 * there does it stand for any text. */
static rp_frame_form choose_form(rp_span pattern, const rp_file_list *files, rp_name_style style) {
    size_t whole = 0, touching = 0;
    for (size_t i = 0; i < files->count && 2 * whole < files->count; i++) {
        rp_pattern_fields fields;
        if (rp_pattern_fits(pattern, files->at[i].path, RP_FRAME_NUMBER, style, &fields))
            whole++;
        else
            touching += rp_pattern_fits(pattern, files->at[i].path, RP_FRAME_DIGITS, style, &fields);
    }
    return touching > whole ? RP_FRAME_DIGITS : whole ? RP_FRAME_NUMBER : RP_FRAME_TEXT;
}

static int add_file(rp_rig *rig, int first, const char *name, const char *origin, const char *path,
                    const rp_pattern_fields *fields, rp_error *error) {
    rp_file file = rp_keyed_file(path, fields->frame);
    if (fields->camera.length) {
        char value[RP_NAME_SIZE];
        rp_span_copy(fields->camera, value, sizeof value);
        return rp_rig_add_file(rig, first, value, origin, file, error);
    }
    rp_file_camera *camera = &rig->cameras[first];
    if (rig->count == first)
        RP_TRY(rp_rig_add(rig, name, origin, &camera, error));
    return rp_file_list_add(&camera->files, file, error);
}

static int add_files(rp_rig *rig, const char *name, const char *origin, rp_span pattern,
                     const rp_file_list *files, rp_error *error) {
    rp_name_style style = rp_style_of(files);
    rp_frame_form form = choose_form(pattern, files, style);
    int first = rig->count;
    size_t unnumbered = 0;
    const char *example = NULL;
    for (size_t i = 0; i < files->count; i++) {
        rp_pattern_fields fields;
        if (rp_pattern_fits(pattern, files->at[i].path, form, style, &fields)) {
            RP_TRY(add_file(rig, first, name, origin, files->at[i].path, &fields, error));
        } else if (rp_pattern_fits(pattern, files->at[i].path, RP_FRAME_TEXT, style, &fields)) {
            example = files->at[i].path;
            unnumbered++;
        }
    }
    if (unnumbered)
        rp_log_write(rig->request->log, RP_WARNING,
                     "%s: passing over %zu file%s with no number for {frame}, such as %s", origin, unnumbered,
                     rp_plural(unnumbered), example);
    for (int i = first; i < rig->count; i++)
        rig->cameras[i].is_one_file = !rp_span_holds(pattern, "*") && !rp_span_holds(pattern, "{frame}");
    const char *last = rp_base_name(pattern.text);
    rp_span folders = rp_folder_of(pattern.text);
    bool folders_are_stretches = strstr(last, "{cam}") && strstr(last, "{frame}") &&
                                 rp_span_holds(folders, "*") && !rp_span_holds(folders, "{cam}");
    return folders_are_stretches ? rp_key_by_folders(rig, first, error) : RP_OK;
}

size_t rp_try_pattern(const rp_rig *rig, const char *pattern, const rp_file_list *files) {
    rp_rig *trial = strlen(pattern) < PATH_MAX ? calloc(1, sizeof *trial) : NULL;
    if (!trial)
        return 0;
    rp_capture_request quiet = {.options = rig->request->options, .log = &(rp_log){0}};
    trial->request = &quiet;
    rp_error unused;
    bool works = add_files(trial, "trial", pattern, rp_span_of(pattern), files, &unused) == RP_OK &&
                 rp_assign_keys(trial, &unused) == RP_OK;
    size_t count = 0;
    for (int i = 0; works && i < trial->count; i++)
        count += trial->cameras[i].files.count;
    rp_rig_free(trial);
    free(trial);
    return count;
}

static int add_matches(rp_rig *rig, const char *name, const char *origin, const char *ending,
                       rp_error *error) {
    char spelt[PATH_MAX], pattern[PATH_MAX];
    if (snprintf(spelt, sizeof spelt, "%s%s", origin, ending) >= (int)sizeof spelt)
        return rp_fail(error, RP_ERROR_INVALID, "%.80s...: %s", origin, strerror(ENAMETOOLONG));
    size_t length = 0; /* the paths found have single slashes */
    for (const char *at = spelt; *at; at++)
        if (at[0] != '/' || at[1] != '/')
            pattern[length++] = *at;
    pattern[length] = '\0';

    rp_entries found = {0};
    int status = find_files(rig, "", pattern, &found, error);
    if (status == RP_OK && !spells_extension(pattern) && !numbers_extension(pattern)) {
        rp_drop_lookalikes(&found.files);
        rp_drop_copies_of_raws(&found.files, rig->request->log);
        if (rp_has_more_than_bin_files(&found.files))
            rp_drop_sensor_data(rig->request, &found.files);
    }
    if (status == RP_OK)
        status = add_files(rig, name, origin, rp_span_of(pattern), &found.files, error);
    rp_entries_free(&found);
    return status;
}

int rp_add_pattern(rp_rig *rig, const char *name, const char *pattern, rp_error *error) {
    bool names_cameras = strstr(pattern, "{cam}");
    if (name && names_cameras)
        return rp_fail(error, RP_ERROR_INVALID,
                       "%s=%s names its cameras twice; leave out '%s=', or spell out {cam}", name, pattern,
                       name);
    int first = rig->count;
    RP_TRY(add_matches(rig, name, pattern, "", error));
    if (rig->count == first && names_cameras) /* shots/{cam}/data means the images in those folders */
        RP_TRY(add_matches(rig, name, pattern, "/*", error));
    if (rig->count == first)
        return rp_fail(error, RP_ERROR_INVALID,
                       "%s: no image fits this pattern; {cam}, {frame} and * each match within one name, "
                       "and all else is literal",
                       pattern);
    return RP_OK;
}
