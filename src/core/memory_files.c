#include "core/memory_files.h"

#include "core/file.h"

#include <ctype.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct memory_file {
    struct memory_file *next;
    void *bytes;
    size_t size;
    int64_t edition;
    char name[];
} memory_file;

struct rp_memory_files {
    pthread_mutex_t lock;
    memory_file *first;
    int64_t editions;
};

rp_memory_files *rp_memory_files_new(void) {
    rp_memory_files *files = calloc(1, sizeof *files);
    if (files)
        pthread_mutex_init(&files->lock, NULL);
    return files;
}

static void remove_file(memory_file **link) {
    memory_file *file = *link;
    *link = file->next;
    free(file->bytes);
    free(file);
}

void rp_memory_files_free(rp_memory_files *files) {
    if (!files)
        return;
    while (files->first)
        remove_file(&files->first);
    pthread_mutex_destroy(&files->lock);
    free(files);
}

/* The link to the file, or the list's last. */
static memory_file **find(rp_memory_files *files, const char *name) {
    memory_file **link = &files->first;
    while (*link && strcmp((*link)->name, name) != 0)
        link = &(*link)->next;
    return link;
}

int rp_memory_files_put(rp_memory_files *files, const char *name, void *bytes, size_t size, rp_error *error) {
    memory_file *added = bytes ? malloc(sizeof *added + strlen(name) + 1) : NULL;
    if (bytes && !added) {
        free(bytes);
        return rp_fail_memory(error);
    }
    pthread_mutex_lock(&files->lock);
    memory_file **link = find(files, name);
    if (*link)
        remove_file(link);
    if (added) {
        *added = (memory_file){*link, bytes, size, ++files->editions};
        memcpy(added->name, name, strlen(name) + 1);
        *link = added;
    }
    pthread_mutex_unlock(&files->lock);
    return RP_OK;
}

int64_t rp_memory_file_edition(rp_memory_files *files, const char *name) {
    if (!files)
        return 0;
    pthread_mutex_lock(&files->lock);
    const memory_file *file = *find(files, name);
    int64_t edition = file ? file->edition : 0;
    pthread_mutex_unlock(&files->lock);
    return edition;
}

/* Only for the time of a read, as a rig's maps could outnumber the descriptors that a process may hold. */
static int make_copy(const memory_file *stored, rp_readable *file, rp_error *error) {
    file->descriptor = memfd_create("rigpipe", MFD_CLOEXEC);
    if (file->descriptor < 0)
        return rp_fail(error, RP_ERROR_IO, "%s: cannot read: %s", file->name, strerror(errno));
    snprintf(file->copy, sizeof file->copy, "/proc/self/fd/%d", file->descriptor);
    file->path = file->copy;
    return rp_write_all(file->descriptor, file->name, stored->bytes, stored->size, error);
}

int rp_readable_open(rp_memory_files *files, const char *name, rp_readable *file, rp_error *error) {
    *file = (rp_readable){name, .path = name};
    if (!files)
        return RP_OK;
    pthread_mutex_lock(&files->lock);
    const memory_file *stored = *find(files, name);
    int status = stored ? make_copy(stored, file, error) : RP_OK;
    pthread_mutex_unlock(&files->lock);
    return status;
}

static void restore_name(const rp_readable *file, rp_error *error) {
    rp_error before = *error;
    const char *rest = before.message;
    *error->message = '\0';
    for (const char *found; (found = strstr(rest, file->copy)); rest = found + strlen(file->copy)) {
        bool is_another = isdigit((unsigned char)found[strlen(file->copy)]);
        rp_error_append(error, "%.*s%s", (int)(found - rest), rest, is_another ? file->copy : file->name);
    }
    rp_error_append(error, "%s", rest);
}

int rp_readable_close(rp_readable *file, int status, rp_error *error) {
    if (*file->copy && status < 0)
        restore_name(file, error);
    if (*file->copy)
        close(file->descriptor);
    *file->copy = '\0';
    return status;
}
