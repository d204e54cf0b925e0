#include "support.h"

#include "core/file.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char scratch[PATH_MAX];

int enter_scratch(void **state) {
    (void)state;
    const char *parent = getenv("TMPDIR");
    snprintf(scratch, sizeof scratch, "%s/rigpipe-test-XXXXXX", parent ? parent : "/tmp");
    return mkdtemp(scratch) ? chdir(scratch) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position) {
    (void)status, (void)kind, (void)position;
    return remove(path);
}

int leave_scratch(void **state) {
    (void)state;
    return chdir("/") || nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

void write_bytes(const char *path, const void *bytes, size_t size) {
    rp_error error;
    assert_ok(rp_write_file(path, bytes, size, true, &error), &error);
}

const char *data_path(const char *relative) {
    static char path[PATH_MAX];
    const char *root = getenv("RIGPIPE_DATA");
    snprintf(path, sizeof path, "%s/%s", root ? root : RP_DEFAULT_DATA, relative);
    if (access(path, R_OK) != 0) {
        print_message("no %s: set RIGPIPE_DATA to the folder of real frames\n", relative);
        skip();
    }
    return path;
}

void check_ok(int status, const rp_error *error, const char *file, int line) {
    if (status != RP_OK) {
        print_error("status %d: %s\n", status, status < 0 ? error->message : "");
        _fail(file, line);
    }
}

void check_contains(const char *text, const char *part, const char *file, int line) {
    if (!strstr(text, part)) {
        print_error("\"%s\" is not in \"%s\"\n", part, text);
        _fail(file, line);
    }
}
