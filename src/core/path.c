#include "core/path.h"

#include "core/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CAMERA, FRAME, NAME, SET };
static const char *const placeholders[] = {
    [CAMERA] = "{cam}", [FRAME] = "{frame}", [NAME] = "{name}", [SET] = "{set}"};

const char *rp_base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static int placeholder_at(const char *text) {
    for (int i = 0; *text == '{' && i < RP_COUNT(placeholders); i++)
        if (strncmp(text, placeholders[i], strlen(placeholders[i])) == 0)
            return i;
    return -1;
}

char *rp_path_expand(const char *pattern, const rp_path_fields *fields) {
    const char *values[] = {fields->camera, fields->frame, fields->name, fields->set};
    rp_text path = {0};
    while (*pattern) {
        int field = placeholder_at(pattern);
        if (field >= 0 && values[field]) {
            rp_text_add(&path, values[field], strlen(values[field]));
            pattern += strlen(placeholders[field]);
        } else {
            size_t plain = 1 + strcspn(pattern + 1, "{");
            rp_text_add(&path, pattern, plain);
            pattern += plain;
        }
    }
    return rp_text_finish(&path);
}

static bool has_placeholder_from(const char *pattern, int first) {
    for (; *pattern; pattern++)
        if (placeholder_at(pattern) >= first)
            return true;
    return false;
}

bool rp_path_has_placeholder(const char *pattern) {
    return has_placeholder_from(pattern, CAMERA);
}

bool rp_path_varies_by_set(const char *pattern) {
    return has_placeholder_from(pattern, FRAME);
}

bool rp_path_fits(const char *pattern, const char *path) {
    size_t length = strlen(path);
    if (length >= PATH_MAX)
        return false;
    /* By length: whether the pattern so far can expand to that much of the path. */
    bool fits[PATH_MAX];
    memset(fits, 0, length + 1);
    fits[0] = true;
    while (*pattern) {
        int field = placeholder_at(pattern);
        bool fitted = fits[0];
        fits[0] = false;
        for (size_t i = 0; i < length; i++) {
            bool matches = field < 0      ? path[i] == *pattern
                           : field == SET ? rp_is_digit(path[i])
                                          : path[i] != '/';
            bool now = matches && (fitted || (field >= 0 && fits[i]));
            fitted = fits[i + 1];
            fits[i + 1] = now;
        }
        pattern += field < 0 ? 1 : strlen(placeholders[field]);
    }
    return fits[length];
}

/* An empty part, "." or "..". */
static bool is_no_name(const char *part, size_t length) {
    return length <= 2 && strspn(part, ".") >= length;
}

bool rp_path_keeps_parts(const char *pattern, const char *path) {
    for (;; pattern++, path++) {
        size_t given = strcspn(pattern, "/"), made = strcspn(path, "/");
        if (is_no_name(path, made) && !is_no_name(pattern, given))
            return false;
        pattern += given;
        path += made;
        if (!*pattern || !*path)
            return *pattern == *path;
    }
}

char *rp_path_join(const char *folder, const char *name) {
    rp_text path = {0};
    rp_text_print(&path, "%s%s%s", folder, *rp_base_name(folder) ? "/" : "", name);
    return rp_text_finish(&path);
}

bool rp_path_is_within(const char *path, const char *folder) {
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (!path[length] || path[length] == '/');
}

/* `resolved` has no trailing slash, so the root is empty. */
static bool descend(char resolved[PATH_MAX], const char *part, size_t length) {
    size_t used = strlen(resolved);
    if (length == 2 && strncmp(part, "..", 2) == 0) {
        if (used)
            *strrchr(resolved, '/') = '\0';
    } else if (length > 1 || (length == 1 && *part != '.')) {
        if (used + length + 2 > PATH_MAX)
            return false;
        resolved[used] = '/';
        memcpy(resolved + used + 1, part, length);
        resolved[used + 1 + length] = '\0';
        char real[PATH_MAX];
        if (readlink(resolved, real, 1) > 0 && realpath(resolved, real))
            memcpy(resolved, real, strlen(real) + 1);
    }
    if (strcmp(resolved, "/") == 0)
        *resolved = '\0';
    return true;
}

char *rp_path_resolve(const char *path) {
    char resolved[PATH_MAX] = "";
    if (*path != '/' && !(realpath(".", resolved) && descend(resolved, "", 0)))
        return NULL;
    while (*path) {
        size_t length = strcspn(path, "/");
        if (!descend(resolved, path, length))
            return NULL;
        path += length + (path[length] == '/');
    }
    return strdup(*resolved ? resolved : "/");
}
