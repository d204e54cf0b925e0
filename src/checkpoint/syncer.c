#include "checkpoint/syncer.h"

#include "core/file.h"
#include "core/system.h"
#include "sinks/places.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct file_system {
    char *folder; /* on it */
    int descriptor;
    dev_t device;
} file_system;

struct rp_syncer {
    rp_on_synced *on_synced;
    void *user;
    bool is_lazy, is_running;
    pthread_t thread;
    file_system *systems;
    int system_count;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    int64_t noted, synced;
    bool is_ending;
    int status;
    rp_error error;
};

/* Cuts `path` down to the nearest folder that can be opened, and may take it over. */
static void add_file_system(rp_syncer *self, char **path) {
    int descriptor = -1;
    for (char *slash; descriptor < 0 && (slash = strrchr(*path, '/'));) {
        *slash = '\0';
        descriptor = open(**path ? *path : "/", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    }
    struct stat folder;
    bool is_new = descriptor >= 0 && fstat(descriptor, &folder) == 0;
    for (int i = 0; is_new && i < self->system_count; i++)
        is_new = self->systems[i].device != folder.st_dev;
    if (is_new) {
        self->systems[self->system_count++] = (file_system){*path, descriptor, folder.st_dev};
        *path = NULL;
    } else if (descriptor >= 0) {
        close(descriptor);
    }
}

static int find_file_systems(rp_syncer *self, const rp_sinks *sinks, rp_error *error) {
    rp_places places = {0};
    int status = rp_places_list(&places, sinks, NULL, error);
    if (status == RP_OK && !(self->systems = calloc(places.count + 1, sizeof *self->systems)))
        status = rp_fail_memory(error);
    for (size_t i = 0; status == RP_OK && i < places.count; i++)
        add_file_system(self, &places.all[i].path);
    rp_places_free(&places);
    return status;
}

int rp_syncer_sync(const rp_syncer *syncer, rp_error *error) {
    for (int i = 0; i < syncer->system_count; i++)
        if (syncfs(syncer->systems[i].descriptor) != 0)
            return rp_fail_write(syncer->systems[i].folder, errno, error);
    return RP_OK;
}

/* With the lock held. */
static void catch_up(rp_syncer *self) {
    int64_t progress = self->noted;
    if (self->status != RP_OK || progress == self->synced)
        return;
    pthread_mutex_unlock(&self->lock);
    rp_error error;
    int status = rp_syncer_sync(self, &error);
    if (status == RP_OK)
        status = self->on_synced(self->user, progress, &error);
    pthread_mutex_lock(&self->lock);
    self->synced = progress;
    if ((self->status = status) != RP_OK)
        self->error = error;
}

static int64_t pause_after(const rp_syncer *self, int64_t last_sync) {
    if (self->is_lazy)
        return 20 * last_sync > 30 * RP_SECOND ? 20 * last_sync : 30 * RP_SECOND;
    return RP_SECOND / 4;
}

static void *keep_syncing(void *user) {
    rp_syncer *self = user;
    pthread_mutex_lock(&self->lock);
    while (!self->is_ending && !self->noted)
        pthread_cond_wait(&self->changed, &self->lock);
    for (int64_t last_sync = 0; !self->is_ending;) {
        int64_t due = rp_now_ns() + pause_after(self, last_sync);
        while (!self->is_ending && rp_wait_until(&self->changed, &self->lock, due))
            continue;
        if (!self->is_ending)
            catch_up(self);
        last_sync = rp_now_ns() - due;
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

int rp_syncer_open(const rp_sinks *sinks, bool is_lazy, rp_on_synced *on_synced, void *user,
                   rp_syncer **syncer, rp_error *error) {
    rp_syncer *self = *syncer = malloc(sizeof *self);
    if (!self)
        return rp_fail_memory(error);
    *self = (rp_syncer){on_synced, user, is_lazy, .lock = PTHREAD_MUTEX_INITIALIZER,
                        .changed = PTHREAD_COND_INITIALIZER};
    RP_TRY(find_file_systems(self, sinks, error));
    RP_TRY(rp_start_thread(&self->thread, keep_syncing, self, error));
    self->is_running = true;
    return RP_OK;
}

/* Releases the lock. */
static int give_status(rp_syncer *self, rp_error *error) {
    int status = self->status;
    if (status != RP_OK)
        *error = self->error;
    pthread_mutex_unlock(&self->lock);
    return status;
}

int rp_syncer_note(rp_syncer *syncer, int64_t progress, rp_error *error) {
    pthread_mutex_lock(&syncer->lock);
    if (!syncer->noted)
        pthread_cond_signal(&syncer->changed);
    syncer->noted = progress;
    return give_status(syncer, error);
}

void rp_syncer_stop(rp_syncer *syncer) {
    pthread_mutex_lock(&syncer->lock);
    syncer->is_ending = true;
    pthread_cond_signal(&syncer->changed);
    pthread_mutex_unlock(&syncer->lock);
    if (syncer->is_running)
        pthread_join(syncer->thread, NULL);
    syncer->is_running = false;
}

int rp_syncer_finish(rp_syncer *syncer, rp_error *error) {
    rp_syncer_stop(syncer);
    pthread_mutex_lock(&syncer->lock);
    catch_up(syncer);
    return give_status(syncer, error);
}

void rp_syncer_close(rp_syncer *syncer) {
    if (!syncer)
        return;
    rp_syncer_stop(syncer);
    for (int i = 0; i < syncer->system_count; i++) {
        close(syncer->systems[i].descriptor);
        free(syncer->systems[i].folder);
    }
    free(syncer->systems);
    free(syncer);
}
