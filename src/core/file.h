/* Files that appear whole or not at all. */
#ifndef RP_CORE_FILE_H
#define RP_CORE_FILE_H

#include "core/error.h"

#include <stdbool.h>
#include <stddef.h>

/* A file under construction, under a hidden name beside its final place. */
typedef struct rp_new_file {
    const char *path; /* borrowed */
    char *temporary;
    int descriptor;
    /* If it is set, a file with other bytes may also count as being there already. Both are paths. */
    bool (*is_equivalent)(const char *own, const char *existing);
} rp_new_file;

/* Makes the folders that the path needs. After RP_OK, end with exactly one of commit and abandon. */
int rp_new_file_begin(rp_new_file *file, const char *path, rp_error *error);
/* The failure to commit a file that is there already, with the same bytes. A job takes that for success. */
enum { RP_ERROR_ALREADY_THERE = -64 };

/* Closes the file and gives it its name. On failure nothing is left, and what was at the path stays. */
int rp_new_file_commit(rp_new_file *file, bool overwrite, rp_error *error);
void rp_new_file_abandon(rp_new_file *file);
/* Removes what killed runs left of their tries at this path. Nobody else may be writing it. */
void rp_remove_fragments(const char *path);
/* Failures are left for the open that follows to report. */
void rp_make_parent_folders(char *path);

/* Writes everything, through interruptions and short writes. `name` is for messages. */
int rp_write_all(int descriptor, const char *name, const void *bytes, size_t size, rp_error *error);
/* Sets the message for a write that failed with `number` (an errno), with the remedy where there is one. */
void rp_explain_write_error(const char *name, int number, rp_error *error);
#define rp_fail_write(name, number, error) (rp_explain_write_error((name), (number), (error)), RP_ERROR_IO)

/* Forces all of the folder's file system to the disk. Gives 0, or an errno. */
int rp_sync_disk(const char *folder);

/* A whole small file. */
int rp_write_file(const char *path, const void *bytes, size_t size, bool overwrite, rp_error *error);

#endif
