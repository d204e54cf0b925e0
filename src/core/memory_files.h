/* Files that a program gives from its memory. A stage that names one reads it in place of the file of that
 * name. Any thread may use them. */
#ifndef RP_CORE_MEMORY_FILES_H
#define RP_CORE_MEMORY_FILES_H

#include "core/error.h"

#include <stddef.h>
#include <stdint.h>

typedef struct rp_memory_files rp_memory_files;

rp_memory_files *rp_memory_files_new(void); /* NULL if memory is short */
void rp_memory_files_free(rp_memory_files *files);

/* Takes over `bytes`, which are from malloc, in any case. NULL removes the file. */
int rp_memory_files_put(rp_memory_files *files, const char *name, void *bytes, size_t size, rp_error *error);
/* A number that changes with the file's content; 0 if there is no such file. `files` may be NULL. */
int64_t rp_memory_file_edition(rp_memory_files *files, const char *name);

/* What readers open for a name. The copy lies in no folder, so not even a killed program leaves it behind. */
typedef struct rp_readable {
    const char *name; /* borrowed */
    const char *path; /* `name` itself, unless that is a memory file's */
    int descriptor;
    char copy[32];
} rp_readable;

/* Close it also after a failure. `files` may be NULL. */
int rp_readable_open(rp_memory_files *files, const char *name, rp_readable *file, rp_error *error);
/* Returns `status`, and puts the name in place of the path in a failure's message. A zeroed one is allowed.
 */
int rp_readable_close(rp_readable *file, int status, rp_error *error);

#endif
