#include "core/temporary.h"

#include "core/file.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

const char *rp_temporary_folder(void) {
    const char *chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : "/var/tmp";
}

int rp_open_unnamed_file(const char *folder, int *descriptor, rp_error *error) {
    char *path;
    if (asprintf(&path, "%s/", folder) < 0)
        return rp_fail_memory(error);
    rp_new_file file;
    int status = rp_new_file_begin(&file, path, error);
    if (status == RP_OK) {
        *descriptor = file.descriptor;
        unlink(file.temporary);
        free(file.temporary);
    }
    free(path);
    return status;
}
