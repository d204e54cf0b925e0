#include "capture/files/pattern.h"

#include "capture/files/scan.h"
#include "core/text.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static const char CAM[] = "{cam}", FRAME[] = "{frame}";

static bool holds(rp_span text, const char *part) {
    return memmem(text.text, text.length, part, strlen(part));
}

static bool has_wildcard(rp_span text) {
    return holds(text, "*") || holds(text, CAM) || holds(text, FRAME);
}

bool rp_is_pattern(const char *text) {
    return has_wildcard(rp_span_of(text));
}

/* One attempt to fit a path, or one name in it, to the same part of a pattern. */
typedef struct fit {
    const char *pattern_end;
    const char *text;
    const char *extension; /* in the text; from here on, letter case does not matter */
    bool frame_is_number;
    rp_span camera, frame; /* empty until they are met */
    /* For each star met so far: the rest is known not to fit at this place or later. Without that, each
     * further star would multiply the time. */
    const char **failed_from;
    int stars_met;
} fit;

/* `star` counts the stars before `pattern`. */
static bool fit_rest(fit *attempt, const char *pattern, int star, const char *text);

/* A field that appears twice has one value. */
static bool fit_field(fit *attempt, rp_span *field, const char *pattern, int star, const char *text) {
    const char *name = field == &attempt->frame ? FRAME : CAM;
    pattern += strlen(name);
    if (field->length)
        return strncmp(text, field->text, field->length) == 0 &&
               fit_rest(attempt, pattern, star, text + field->length);
    size_t shortest = 1, longest = strchrnul(text, '/') - text;
    if (name == FRAME && attempt->frame_is_number) {
        if (!rp_is_digit(*text) || (text > attempt->text && rp_is_digit(text[-1])))
            return false;
        shortest = longest = strspn(text, "0123456789");
    }
    bool recurs = holds(rp_span_between(pattern, attempt->pattern_end), name);
    for (size_t length = shortest; length <= longest; length++) {
        *field = (rp_span){text, length};
        if (recurs) /* what failed for one value may fit for the next */
            attempt->stars_met = star;
        if (fit_rest(attempt, pattern, star, text + length))
            return true;
    }
    field->length = 0;
    return false;
}

/* Takes as much as it can, so that *{frame} finds the last number. */
static bool fit_star(fit *attempt, const char *pattern, int star, const char *text) {
    pattern += strspn(pattern, "*");
    const char **next = &attempt->failed_from[star];
    if (star == attempt->stars_met) {
        *next = strchrnul(text, '/') + 1;
        attempt->stars_met++;
    }
    while (*next > text)
        if (fit_rest(attempt, pattern, star + 1, --*next))
            return true;
    return false;
}

static bool fit_rest(fit *attempt, const char *pattern, int star, const char *text) {
    for (; pattern < attempt->pattern_end; pattern++, text++) {
        if (*pattern == '*')
            return fit_star(attempt, pattern, star, text);
        if (*pattern == '{' && strncmp(pattern, CAM, strlen(CAM)) == 0)
            return fit_field(attempt, &attempt->camera, pattern, star, text);
        if (*pattern == '{' && strncmp(pattern, FRAME, strlen(FRAME)) == 0)
            return fit_field(attempt, &attempt->frame, pattern, star, text);
        if (*pattern != *text && (text < attempt->extension || rp_lower(*pattern) != rp_lower(*text)))
            return false;
    }
    return !*text;
}

static bool fits(rp_span pattern, const char *text, bool frame_is_number, fit *attempt) {
    const char *failed_from[PATH_MAX / 2]; /* a pattern is within PATH_MAX, and adjacent stars count once */
    *attempt = (fit){.pattern_end = rp_span_end(pattern),
                     .text = text,
                     .extension = rp_span_end(rp_stem(text)),
                     .frame_is_number = frame_is_number,
                     .camera = {text, 0},
                     .frame = {text, 0},
                     .failed_from = failed_from};
    bool found = fit_rest(attempt, pattern.text, 0, text);
    attempt->failed_from = NULL;
    return found;
}

/* `user` is one name of the pattern. The last is for files, the others for folders. */
static bool name_fits(const void *user, const char *name, bool is_folder) {
    const rp_span *part = user;
    bool is_last = !*rp_span_end(*part);
    fit attempt;
    if (is_folder == is_last || !fits(*part, name, false, &attempt))
        return false;
    if (is_folder || rp_is_image_path(name))
        return true;
    /* An extension that is spelt out is meant, even if it is not an image's. */
    const char *dot = strrchr(part->text, '.');
    return dot && !rp_is_pattern(dot);
}

static int find_files(rp_rig *rig, const char *folder, const char *rest, rp_entries *found, rp_error *error);

static int find_in_each(rp_rig *rig, const rp_file_list *folders, const char *rest, rp_entries *found,
                        rp_error *error) {
    for (size_t i = 0; i < folders->count; i++)
        RP_TRY(find_files(rig, folders->at[i].path, rest, found, error));
    return RP_OK;
}

/* Collects the files below `folder` whose names each fit their part of `rest`. */
static int find_files(rp_rig *rig, const char *folder, const char *rest, rp_entries *found, rp_error *error) {
    rp_span part = {rest, strcspn(rest, "/")};
    const char *plain_end = rest;
    while (*rp_span_end(part) && !has_wildcard(part)) {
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
    rest = rp_span_end(part) + 1;
    int result = rp_list_folder(rig, path, name_fits, &part, &below, error);
    if (result == RP_OK)
        result = find_in_each(rig, &below.folders, rest, found, error);
    if (result == RP_OK)
        result = find_in_each(rig, &below.linked_folders, rest, found, error);
    rp_entries_free(&below);
    return result;
}

static bool any_fits(rp_span pattern, const rp_file_list *files, bool frame_is_number) {
    fit attempt;
    for (size_t i = 0; i < files->count; i++)
        if (fits(pattern, files->at[i].path, frame_is_number, &attempt))
            return true;
    return false;
}

static int add_file(rp_rig *rig, int first, const char *name, const char *origin, const fit *attempt,
                    rp_error *error) {
    rp_file file = rp_keyed_file(attempt->text, attempt->frame);
    if (attempt->camera.length) {
        char value[RP_NAME_SIZE];
        rp_span_copy(attempt->camera, value, sizeof value);
        return rp_rig_add_file(rig, first, value, origin, file, error);
    }
    rp_file_camera *camera = &rig->cameras[first];
    if (rig->count == first)
        RP_TRY(rp_rig_add(rig, name, origin, &camera, error));
    return rp_file_list_add(&camera->files, file, error);
}

/* {frame} is a number. Only where no file has one there does it stand for any text. */
static int add_files(rp_rig *rig, const char *name, const char *origin, rp_span pattern,
                     const rp_file_list *files, rp_error *error) {
    bool frame_is_number = any_fits(pattern, files, true);
    int first = rig->count;
    size_t unnumbered = 0;
    const char *example = NULL;
    for (size_t i = 0; i < files->count; i++) {
        fit attempt;
        if (fits(pattern, files->at[i].path, frame_is_number, &attempt)) {
            RP_TRY(add_file(rig, first, name, origin, &attempt, error));
        } else if (fits(pattern, files->at[i].path, false, &attempt)) {
            example = files->at[i].path;
            unnumbered++;
        }
    }
    if (unnumbered)
        rp_log_write(rig->request->log, RP_WARNING,
                     "%s: passing over %zu file%s with no number for {frame}, such as %s", origin, unnumbered,
                     rp_plural(unnumbered), example);
    for (int i = first; i < rig->count; i++)
        rig->cameras[i].is_one_file = !holds(pattern, "*") && !holds(pattern, FRAME);
    return RP_OK;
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
    if (status == RP_OK)
        status = add_files(rig, name, origin, rp_span_of(pattern), &found.files, error);
    rp_entries_free(&found);
    return status;
}

int rp_add_pattern(rp_rig *rig, const char *name, const char *pattern, rp_error *error) {
    bool names_cameras = strstr(pattern, CAM);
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
