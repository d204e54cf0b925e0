#include "core/path.h"

#include "core/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const char *const placeholders[] = {"{cam}", "{frame}", "{name}"};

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
    const char *values[] = {fields->camera, fields->frame, fields->name};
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

bool rp_path_has_placeholder(const char *pattern) {
    for (; *pattern; pattern++)
        if (placeholder_at(pattern) >= 0)
            return true;
    return false;
}

bool rp_path_fits(const char *pattern, const char *path) {
    /* Only the latest placeholder ever needs to take more, as in a shell's glob. */
    const char *after_field = NULL, *field_end = NULL;
    while (*path) {
        int field = placeholder_at(pattern);
        if (field >= 0 && *path != '/') {
            pattern = after_field = pattern + strlen(placeholders[field]);
            field_end = ++path;
        } else if (field < 0 && *pattern == *path) {
            pattern++;
            path++;
        } else if (after_field && *field_end != '/') {
            pattern = after_field;
            path = ++field_end;
        } else {
            return false;
        }
    }
    return !*pattern;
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
        if (realpath(resolved, real))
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
