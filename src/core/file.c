#include "core/file.h"

#include "core/hash.h"
#include "core/path.h"
#include "core/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void rp_explain_write_error(const char *name, int number, rp_error *error) {
    rp_error_set(error, "%s: cannot write: %s", name, strerror(number));
    if (number == ENOSPC || number == EDQUOT || number == EFBIG)
        rp_error_append(error, "; free some space or write elsewhere");
    else if (number == EACCES || number == EPERM || number == EROFS || number == ENOTDIR)
        rp_error_append(error, "; choose a folder that you may write to");
    else if (number == EEXIST)
        rp_error_append(error, "; add --overwrite to replace it");
    else if (number == EPIPE)
        rp_error_append(error, "; the program that reads it has ended");
}

void rp_make_parent_folders(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
}

static int create(const char *path) {
    return open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

/* It follows from the path, so that a later run can find what a killed one left. */
static char *temporary_name(const char *path, unsigned attempt) {
    const char *own = rp_base_name(path);
    rp_text name = {0};
    rp_text_add(&name, path, own - path);
    rp_text_print(&name, RP_OWN_PREFIX "%016" PRIx64 "-%u.part", rp_hash(RP_HASH_START, own, strlen(own)),
                  attempt);
    return rp_text_finish(&name);
}

void rp_remove_fragments(const char *path) {
    bool found = true;
    for (unsigned attempt = 0; found; attempt++) {
        char *temporary = temporary_name(path, attempt);
        found = temporary && unlink(temporary) == 0;
        free(temporary);
    }
}

int rp_new_file_begin(rp_new_file *file, const char *path, rp_error *error) {
    int number;
    unsigned attempt = 0;
    do { /* the name may be taken by a killed run, or by another writer */
        char *temporary = temporary_name(path, attempt++);
        if (!temporary)
            return rp_fail_memory(error);
        int descriptor = create(temporary);
        if (descriptor < 0 && errno == ENOENT) {
            rp_make_parent_folders(temporary);
            descriptor = create(temporary);
        }
        if (descriptor >= 0) {
            *file = (rp_new_file){path, temporary, .descriptor = descriptor};
            return RP_OK;
        }
        number = errno;
        free(temporary);
    } while (number == EEXIST);
    return rp_fail_write(path, number, error);
}

static int rename_unless_taken(const char *from, const char *to) {
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return 0;
    if (errno != EINVAL && errno != ENOSYS)
        return -1;
    /* NFS and some FUSE file systems lack the flag. */
    struct stat existing;
    if (lstat(to, &existing) != 0)
        return rename(from, to);
    errno = EEXIST;
    return -1;
}

static bool have_same_bytes(FILE *own, FILE *existing) {
    char expected[1 << 14], found[sizeof expected];
    for (size_t size; (size = fread(expected, 1, sizeof expected, existing)) > 0;)
        if (fread(found, 1, size, own) != size || memcmp(expected, found, size) != 0)
            return false;
    return !ferror(existing) && fgetc(own) == EOF;
}

static bool repeats_existing(const rp_new_file *file) {
    struct stat facts;
    if (stat(file->path, &facts) != 0 || !S_ISREG(facts.st_mode))
        return false;
    FILE *own = fopen(file->temporary, "rbe"), *existing = fopen(file->path, "rbe");
    bool repeats = own && existing && have_same_bytes(own, existing);
    if (own)
        fclose(own);
    if (existing)
        fclose(existing);
    return repeats || (file->is_equivalent && file->is_equivalent(file->temporary, file->path));
}

int rp_new_file_commit(rp_new_file *file, bool overwrite, rp_error *error) {
    int status = RP_OK;
    if (close(file->descriptor) != 0 ||
        (overwrite ? rename : rename_unless_taken)(file->temporary, file->path) != 0) {
        int number = errno;
        status = rp_fail_write(file->path, number, error);
        if (number == EEXIST && repeats_existing(file))
            status = RP_ERROR_ALREADY_THERE;
        else if (number == EEXIST)
            rp_error_set(error, "%s exists, with other content; add --overwrite to replace it", file->path);
        unlink(file->temporary);
    }
    free(file->temporary);
    return status;
}

void rp_new_file_abandon(rp_new_file *file) {
    close(file->descriptor);
    unlink(file->temporary);
    free(file->temporary);
}

int rp_write_all(int descriptor, const char *name, const void *bytes, size_t size, rp_error *error) {
    const char *next = bytes;
    while (size > 0) {
        ssize_t written = write(descriptor, next, size);
        if (written >= 0) {
            next += written;
            size -= written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return rp_fail_write(name, errno, error);
        }
    }
    return RP_OK;
}

int rp_sync_disk(const char *folder) {
    int descriptor = open(folder, O_RDONLY | O_CLOEXEC);
    int failure = descriptor >= 0 && syncfs(descriptor) == 0 ? 0 : errno;
    if (descriptor >= 0)
        close(descriptor);
    return failure;
}

int rp_write_file(const char *path, const void *bytes, size_t size, bool overwrite, rp_error *error) {
    rp_new_file file;
    RP_TRY(rp_new_file_begin(&file, path, error));
    int status = rp_write_all(file.descriptor, path, bytes, size, error);
    if (status == RP_OK)
        return rp_new_file_commit(&file, overwrite, error);
    rp_new_file_abandon(&file);
    return status;
}
