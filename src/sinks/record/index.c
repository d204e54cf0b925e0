#include "sinks/record/index.h"

#include "capture/files/recording.h"
#include "core/file.h"
#include "core/path.h"
#include "core/system.h"
#include "sinks/append.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* From the start of one sync to the next. A killed run leaves out the sets of about that long. */
#define SYNC_INTERVAL (250 * RP_MILLISECOND)

/* The disk space that is kept for further lines: this much, and as much as a few syncs have needed. */
enum { LEAST_RESERVE = 64 << 10, RESERVED_SYNCS = 8 };

struct rp_index {
    const char *folder;
    const rp_capture *source;
    char *path;
    rp_text header;
    pthread_t thread;
    bool has_thread;
    int64_t sets;

    pthread_mutex_t begin_lock;
    int descriptor; /* -1 until it has begun */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    rp_text waiting;
    bool is_ending;
    int status;
    rp_error error;
};

/* So that frames which fill the disk can still be listed. Where it fails, the write will say why. */
static void reserve_space(const rp_index *self, size_t latest) {
    fallocate(self->descriptor, FALLOC_FL_KEEP_SIZE, lseek(self->descriptor, 0, SEEK_END),
              (off_t)(LEAST_RESERVE + RESERVED_SYNCS * latest));
}

int rp_index_begin(rp_index *self, rp_error *error) {
    int status = RP_OK;
    pthread_mutex_lock(&self->begin_lock);
    if (self->descriptor < 0) {
        status = rp_write_file(self->path, self->header.data, self->header.length, true, error);
        if (status == RP_OK && (self->descriptor = open(self->path, O_WRONLY | O_APPEND | O_CLOEXEC)) < 0)
            status = rp_fail_write(self->path, errno, error);
        if (status == RP_OK)
            reserve_space(self, self->header.length);
    }
    pthread_mutex_unlock(&self->begin_lock);
    return status;
}

/* One call for a whole file system, as a disk cannot sync hundreds of files a second one by one. A camera's
 * folder may be a link to another disk. */
static int sync_frames(const rp_index *self, rp_error *error) {
    struct stat own, other;
    if (fstat(self->descriptor, &own) != 0 || syncfs(self->descriptor) != 0)
        return rp_fail_write(self->folder, errno, error);
    for (int i = 0; i < self->source->camera_count; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", self->folder, self->source->names[i]);
        int failure = stat(path, &other) == 0 && other.st_dev != own.st_dev ? rp_sync_disk(path) : 0;
        if (failure)
            return rp_fail_write(path, failure, error);
    }
    return RP_OK;
}

static int list_sets(rp_index *self, const rp_text *lines, rp_error *error) {
    if (lines->failed)
        return rp_fail_memory(error);
    RP_TRY(sync_frames(self, error));
    int status = RP_OK;
    for (const char *line = lines->data, *end = line + lines->length; status == RP_OK && line < end;) {
        const char *next = (const char *)memchr(line, '\n', end - line) + 1;
        status = rp_append_whole(self->descriptor, self->path, line, next - line, error);
        self->sets += status == RP_OK;
        line = next;
    }
    reserve_space(self, lines->length);
    if (fdatasync(self->descriptor) != 0 && status == RP_OK)
        return rp_fail_write(self->path, errno, error);
    return status;
}

static bool has_lines(const rp_index *self) {
    return self->waiting.length || self->waiting.failed;
}

static void *keep_listing(void *argument) {
    rp_index *self = argument;
    pthread_mutex_lock(&self->lock);
    for (int64_t due = 0; self->status == RP_OK;) {
        while (!self->is_ending && !has_lines(self))
            pthread_cond_wait(&self->changed, &self->lock);
        while (!self->is_ending && rp_wait_until(&self->changed, &self->lock, due))
            continue;
        if (!has_lines(self))
            break;
        rp_text lines = self->waiting;
        self->waiting = (rp_text){0};
        pthread_mutex_unlock(&self->lock);
        due = rp_now_ns() + SYNC_INTERVAL;
        int status = list_sets(self, &lines, &self->error);
        free(lines.data);
        pthread_mutex_lock(&self->lock);
        self->status = status;
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

int rp_index_open(const char *folder, const rp_capture *source, rp_index **index, rp_error *error) {
    rp_index *self = *index = malloc(sizeof *self);
    if (!self)
        return rp_fail_memory(error);
    *self = (rp_index){folder,
                       source,
                       rp_path_join(folder, RP_RECORDING_INDEX),
                       .begin_lock = PTHREAD_MUTEX_INITIALIZER,
                       .descriptor = -1,
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .changed = PTHREAD_COND_INITIALIZER};
    if (!self->path)
        return rp_fail_memory(error);
    RP_TRY(rp_recording_write_header(source, &self->header, error));
    RP_TRY(rp_start_thread(&self->thread, keep_listing, self, error));
    self->has_thread = true;
    return RP_OK;
}

int rp_index_add(rp_index *self, const rp_frame_ref *refs, rp_error *error) {
    pthread_mutex_lock(&self->lock);
    if (!has_lines(self))
        pthread_cond_signal(&self->changed);
    rp_recording_write_set(refs, self->source->camera_count, &self->waiting);
    int status = self->status;
    if (status != RP_OK)
        *error = self->error;
    pthread_mutex_unlock(&self->lock);
    return status;
}

int rp_index_finish(rp_index *self, int64_t *sets, rp_error *error) {
    pthread_mutex_lock(&self->lock);
    self->is_ending = true;
    pthread_cond_signal(&self->changed);
    pthread_mutex_unlock(&self->lock);
    if (self->has_thread)
        pthread_join(self->thread, NULL);
    self->has_thread = false;
    /* Cutting it at its end gives the reserved space back. */
    if (self->descriptor >= 0) {
        bool is_cut = ftruncate(self->descriptor, lseek(self->descriptor, 0, SEEK_END)) == 0;
        if ((close(self->descriptor) != 0 || !is_cut) && self->status == RP_OK)
            self->status = rp_fail_write(self->path, errno, &self->error);
    }
    self->descriptor = -1;
    *sets = self->sets;
    *error = self->error;
    return self->status;
}

void rp_index_close(rp_index *self) {
    if (!self)
        return;
    rp_index_finish(self, &(int64_t){0}, &(rp_error){""});
    free(self->waiting.data);
    free(self->header.data);
    free(self->path);
    free(self);
}
