#include "sinks/record/retire.h"

#include "capture/files/recording.h"
#include "core/file.h"
#include "core/path.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int fail_removing(const char *path, int number, rp_error *error) {
    return rp_fail(error, RP_ERROR_IO, "%s: cannot remove the old recording: %s; record to another folder",
                   path, strerror(number));
}

/* A frame, or what a killed run left of one. */
static bool is_owned(const struct dirent *entry) {
    return entry->d_type != DT_DIR &&
           (rp_is_recorded_name(entry->d_name) || fnmatch(".rigpipe-*.part", entry->d_name, 0) == 0);
}

static int remove_frames(const char *folder, const char *camera, rp_error *error) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, camera);
    DIR *frames = opendir(path);
    if (!frames)
        return errno == ENOENT || errno == ENOTDIR ? RP_OK : fail_removing(path, errno, error);
    int status = RP_OK;
    for (const struct dirent *entry; status == RP_OK && (entry = readdir(frames));)
        if (is_owned(entry) && unlinkat(dirfd(frames), entry->d_name, 0) != 0 && errno != ENOENT)
            status = fail_removing(path, errno, error);
    closedir(frames);
    rmdir(path); /* only if nothing else is in it */
    return status;
}

static int sync_disk(const char *folder, rp_error *error) {
    int failure = rp_sync_disk(folder);
    return failure ? fail_removing(folder, failure, error) : RP_OK;
}

/* Cutting needs no space, which a full disk lacks. But it would also cut a backup that is made of links. */
static int keep_only_header(const char *index, const char *header, size_t length, rp_error *error) {
    struct stat file;
    if (lstat(index, &file) == 0 && S_ISREG(file.st_mode) && file.st_nlink == 1)
        return truncate(index, (off_t)length) == 0 ? RP_OK : fail_removing(index, errno, error);
    return rp_write_file(index, header, length, true, error);
}

static int retire(const char *folder, const char *index, const char *header, size_t length,
                  const rp_capture *cameras, rp_error *error) {
    RP_TRY(keep_only_header(index, header, length, error));
    RP_TRY(sync_disk(folder, error));
    for (int i = 0; i < cameras->camera_count; i++)
        RP_TRY(remove_frames(folder, cameras->names[i], error));
    /* Until then, only the header tells whose the frames are. */
    RP_TRY(sync_disk(folder, error));
    return unlink(index) == 0 ? RP_OK : fail_removing(index, errno, error);
}

int rp_retire_recording(const char *folder, const rp_capture *successor, rp_error *error) {
    static const rp_capture_ops no_ops = {0};
    char *index = rp_path_join(folder, RP_RECORDING_INDEX), *header = NULL;
    rp_capture *old = calloc(1, sizeof *old);
    if (old)
        old->ops = &no_ops;
    FILE *file = index ? fopen(index, "re") : NULL;
    int status = !index || !old ? rp_fail_memory(error) : file ? RP_OK : fail_removing(index, errno, error);
    if (status == RP_OK) {
        ssize_t length = getline(&header, &(size_t){0}, file);
        bool is_known = length > 0 && rp_recording_read_header(header, &(rp_options){0}, old, error) == RP_OK;
        status = retire(folder, index, header, length > 0 ? length : 0, is_known ? old : successor, error);
    }
    if (file)
        fclose(file);
    rp_capture_close(old);
    free(header);
    free(index);
    return status;
}
