#include "sinks/safeguard.h"

#include "capture/files/bags.h"
#include "capture/files/recording.h"
#include "core/file.h"
#include "core/hash.h"
#include "core/path.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

static int compare_hashes(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

size_t rp_hashes_sort(rp_hashes *list) {
    if (list->length)
        qsort(list->data, list->length / sizeof(uint64_t), sizeof(uint64_t), compare_hashes);
    return list->length / sizeof(uint64_t);
}

uint64_t rp_path_hash(const char *path) {
    return rp_hash(RP_HASH_START, path, strlen(path));
}

void rp_hashes_add(rp_hashes *list, uint64_t hash) {
    rp_text_add(list, (const char *)&hash, sizeof hash);
}

bool rp_hashes_have(const rp_hashes *sorted, uint64_t hash) {
    return sorted->length &&
           bsearch(&hash, sorted->data, sorted->length / sizeof hash, sizeof hash, compare_hashes);
}

static uint64_t identity(const struct stat *file) {
    return rp_hash(rp_hash(RP_HASH_START, &file->st_dev, sizeof file->st_dev), &file->st_ino,
                   sizeof file->st_ino);
}

int rp_check_folder_of(const char *path, rp_error *error) {
    char *folder = strdup(path), *slash;
    if (!folder)
        return rp_fail_memory(error);
    int number;
    do {
        slash = strrchr(folder, '/');
        if (slash)
            slash[slash == folder] = '\0';
        number = access(slash ? folder : ".", W_OK | X_OK) == 0 ? 0 : errno;
    } while (number == ENOENT && slash && slash != folder);
    free(folder);
    return number ? rp_fail_write(path, number, error) : RP_OK;
}

/* Whether the link leads into /proc, as /dev/stdout does. Such a link looks like a file while the shell
 * redirects the stream to one. */
static bool leads_to_descriptor(const char *link) {
    enum { MOST_HOPS = 40 };
    char hop[2 * PATH_MAX], target[PATH_MAX];
    snprintf(hop, PATH_MAX, "%s", link);
    for (int hops = 0; hops < MOST_HOPS && strlen(hop) < PATH_MAX; hops++) {
        ssize_t length = readlink(hop, target, sizeof target - 1);
        char *name = hop + (rp_base_name(hop) - hop);
        struct statfs folder;
        memcpy(name, ".", sizeof ".");
        if (statfs(hop, &folder) == 0 && folder.f_type == PROC_SUPER_MAGIC)
            return true;
        if (length <= 0)
            break;
        target[length] = '\0';
        memcpy(*target == '/' ? hop : name, target, length + 1);
    }
    return false;
}

int rp_check_place(const char *path, bool check_rights, rp_hashes *replaced, rp_error *error) {
    struct stat file, target;
    if (lstat(path, &file) != 0) {
        if (errno != ENOENT)
            return rp_fail_write(path, errno, error);
    } else if (S_ISDIR(file.st_mode)) {
        return rp_fail_write(path, EISDIR, error);
    } else if ((stat(path, &target) == 0 && !S_ISREG(target.st_mode) && !S_ISDIR(target.st_mode)) ||
               (S_ISLNK(file.st_mode) && leads_to_descriptor(path))) {
        return rp_fail(error, RP_ERROR_INVALID,
                       "%s is a device or a pipe, and a file would take its place; give a file's name, or - "
                       "for standard output",
                       path);
    } else {
        rp_hashes_add(replaced, identity(&file));
        /* An input may be a link, or be reached through this one. */
        if (S_ISLNK(file.st_mode) && stat(path, &file) == 0)
            rp_hashes_add(replaced, identity(&file));
    }
    return check_rights ? rp_check_folder_of(path, error) : RP_OK;
}

static int visit_frames(rp_capture *source, rp_file_visitor *visit, void *user, rp_error *error) {
    rp_frame_ref *refs = calloc(source->camera_count, sizeof *refs);
    int status = refs ? RP_OK : rp_fail_memory(error);
    while (status == RP_OK && (status = source->ops->next(source, refs, error)) == RP_OK)
        for (int i = 0; status == RP_OK && i < source->camera_count; i++)
            status = refs[i].present && refs[i].path ? visit(user, refs[i].path, error) : RP_OK;
    source->ops->rewind(source);
    free(refs);
    return status == RP_END ? RP_OK : status;
}

static int visit_in(const char *folder, const char *name, rp_file_visitor *visit, void *user,
                    rp_error *error) {
    char *path = rp_path_join(folder, name);
    int status = path ? visit(user, path, error) : rp_fail_memory(error);
    free(path);
    return status;
}

/* Also those that --frames leaves out. */
static int visit_recorded_frames(const char *folder, rp_file_visitor *visit, void *user, rp_error *error) {
    DIR *entries = opendir(folder);
    int status = RP_OK;
    for (const struct dirent *entry; entries && status == RP_OK && (entry = readdir(entries));) {
        const rp_format *format = rp_format_of_path(entry->d_name);
        if ((format == &rp_format_tiff || format == &rp_format_pnm) &&
            rp_path_fits("{set}.{name}", entry->d_name))
            status = visit_in(folder, entry->d_name, visit, user, error);
    }
    if (entries)
        closedir(entries);
    return status;
}

static int visit_recording(const rp_safeguard *guard, rp_file_visitor *visit, void *user, rp_error *error) {
    int status = visit_in(guard->recording, RP_RECORDING_INDEX, visit, user, error);
    for (int i = 0; status == RP_OK && i < guard->source->camera_count; i++) {
        char *folder = rp_path_join(guard->recording, guard->source->names[i]);
        status = folder ? visit_recorded_frames(folder, visit, user, error) : rp_fail_memory(error);
        free(folder);
    }
    return status;
}

int rp_visit_inputs(const rp_safeguard *guard, rp_file_visitor *visit, void *user, rp_error *error) {
    for (int i = 0; i < guard->options->configs.count; i++)
        RP_TRY(visit(user, guard->options->configs.items[i], error));
    RP_TRY(rp_visit_stage_files(guard->script, guard->source, visit, user, error));
    if (guard->recording)
        RP_TRY(visit_recording(guard, visit, user, error));
    RP_TRY(rp_visit_bag_files(guard->source, visit, user, error));
    if (guard->source->stream) /* the shell may have put a file there */
        return visit(user, guard->source->stream, error);
    return guard->source->ops->live ? RP_OK : visit_frames(guard->source, visit, user, error);
}

static int note_input(void *inputs, const char *path, rp_error *error) {
    struct stat file;
    if (stat(path, &file) == 0)
        rp_hashes_add(inputs, identity(&file));
    return ((rp_hashes *)inputs)->failed ? rp_fail_memory(error) : RP_OK;
}

int rp_refuse_input(const char *path, rp_error *error) {
    return rp_fail(error, RP_ERROR_INVALID,
                   "%s is an input, and an output would replace it; write somewhere else", path);
}

static int refuse_if_same(void *replaced, const char *path, rp_error *error) {
    struct stat file;
    return stat(path, &file) == 0 && identity(&file) == *(const uint64_t *)replaced
               ? rp_refuse_input(path, error)
               : RP_OK;
}

void rp_safeguard_close(rp_safeguard *guard) {
    rp_claims_release(&guard->claims);
    free(guard->inputs.data);
}

int rp_safeguard_check(rp_safeguard *guard, const rp_hashes *replaced, rp_error *error) {
    if (replaced->failed)
        return rp_fail_memory(error);
    if (replaced->length && !guard->knows_inputs) {
        RP_TRY(rp_visit_inputs(guard, note_input, &guard->inputs, error));
        rp_hashes_sort(&guard->inputs);
        guard->knows_inputs = true;
    }
    uint64_t *hashes = (uint64_t *)replaced->data;
    for (size_t i = 0; i < replaced->length / sizeof *hashes; i++)
        if (rp_hashes_have(&guard->inputs, hashes[i]))
            RP_TRY(rp_visit_inputs(guard, refuse_if_same, &hashes[i], error));
    return RP_OK;
}

int rp_refuse_replacing(rp_safeguard *guard, const char *path, rp_error *error) {
    rp_hashes replaced = {0};
    int status = rp_check_place(path, true, &replaced, error);
    if (status == RP_OK)
        status = rp_safeguard_check(guard, &replaced, error);
    free(replaced.data);
    return status;
}
