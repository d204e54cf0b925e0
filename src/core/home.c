#include "core/home.h"

#include "core/text.h"

#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* `path` lies in `text`. Without a slash, ~name is a file, as editors make them. */
static char *expand_at(const char *text, const char *path) {
    size_t length = strcspn(path, "/");
    if (*path != '~' || (length > 1 && !path[length]))
        return strdup(text);
    const char *home = length == 1 ? getenv("HOME") : NULL;
    char user[256], storage[4096];
    struct passwd entry, *found = NULL;
    snprintf(user, sizeof user, "%.*s", (int)length - 1, path + 1);
    if (length > 1)
        getpwnam_r(user, &entry, storage, sizeof storage, &found);
    else if (!home || !*home)
        getpwuid_r(getuid(), &entry, storage, sizeof storage, &found);
    home = found ? found->pw_dir : home;
    if (!home || !*home)
        return strdup(text);
    rp_text expanded = {0};
    rp_text_print(&expanded, "%.*s%s%s", (int)(path - text), text, home, path + length);
    return rp_text_finish(&expanded);
}

char *rp_expand_home(const char *path) {
    return expand_at(path, path);
}

char *rp_expand_home_of_input(const char *input) {
    const char *name_end = input + strcspn(input, "=/");
    return expand_at(input, *name_end == '=' && access(input, F_OK) != 0 ? name_end + 1 : input);
}
