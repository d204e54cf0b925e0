#include "capture/files/scan.h"

#include "capture/files/arrays.h"
#include "capture/files/other_files.h"
#include "core/text.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

const char *rp_separator_after(const char *folder) {
    return !*folder || folder[strlen(folder) - 1] == '/' ? "" : "/";
}

static int fail_folder(const char *folder, int number, rp_error *error) {
    return rp_fail(error, RP_ERROR_IO, "%s: cannot read the folder: %s%s", folder, strerror(number),
                   number == EACCES ? "; allow it, or name the other cameras with NAME=PATH" : "");
}

/* Operating systems and file servers keep thumbnails and deleted files in these. */
static bool is_system_folder(const char *name) {
    static const char known[] =
        "@eaDir|__MACOSX|#recycle|#snapshot|$RECYCLE.BIN|System Volume Information|lost+found";
    return rp_choice_index(known, name) >= 0;
}

typedef enum entry_kind { FILE_ENTRY, FOLDER, LINKED_FOLDER, SPECIAL } entry_kind;

static entry_kind kind_of(const struct dirent *entry, const char *path) {
    if (entry->d_type == DT_REG || entry->d_type == DT_DIR)
        return entry->d_type == DT_REG ? FILE_ENTRY : FOLDER;
    struct stat status;
    /* A broken link counts as a file, so that its frame fails by name. */
    if (stat(path, &status) != 0 || S_ISREG(status.st_mode))
        return FILE_ENTRY;
    if (!S_ISDIR(status.st_mode))
        return SPECIAL;
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) ? FOLDER : LINKED_FOLDER;
}

static int add_entry(rp_rig *rig, const char *path, entry_kind kind, rp_entries *listing, rp_error *error) {
    const rp_capture_request *request = rig->request;
    if (kind == SPECIAL) { /* opening a pipe would wait for ever */
        rp_log_write(request->log, RP_WARNING, "%s is not a regular file, and is passed over", path);
        return RP_OK;
    }
    if (request->is_own_output && request->is_own_output(request->user, path, kind != FILE_ENTRY))
        return RP_OK;
    rp_file file = {.path = rp_arena_copy(&rig->strings, rp_span_of(path))};
    if (!file.path)
        return rp_fail_memory(error);
    rp_file_list *lists[] = {&listing->files, &listing->folders, &listing->linked_folders};
    return rp_file_list_add(lists[kind], file, error);
}

static int read_entries(rp_rig *rig, DIR *stream, const char *folder, rp_name_filter *wanted,
                        const void *user, rp_entries *listing, rp_error *error) {
    char path[PATH_MAX + NAME_MAX + 2]; /* the folder opened, so it is within PATH_MAX */
    int used = snprintf(path, PATH_MAX + 1, "%s%s", folder, rp_separator_after(folder));
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(stream);
        if (!entry)
            return errno ? fail_folder(folder, errno, error) : RP_OK;
        const char *name = entry->d_name;
        if (name[0] == '.')
            continue;
        rp_span_copy(rp_span_of(name), path + used, sizeof path - used);
        entry_kind kind = kind_of(entry, path);
        bool is_folder = kind == FOLDER || kind == LINKED_FOLDER;
        if (!(is_folder && is_system_folder(name)) && wanted(user, name, is_folder))
            RP_TRY(add_entry(rig, path, kind, listing, error));
    }
}

int rp_list_folder(rp_rig *rig, const char *folder, rp_name_filter *wanted, const void *user,
                   rp_entries *listing, rp_error *error) {
    const char *path = *folder ? folder : ".";
    DIR *stream = opendir(path);
    if (!stream)
        return fail_folder(path, errno, error);
    int status = read_entries(rig, stream, folder, wanted, user, listing, error);
    closedir(stream);
    return status;
}

void rp_entries_free(rp_entries *listing) {
    rp_file_list_free(&listing->files);
    rp_file_list_free(&listing->folders);
    rp_file_list_free(&listing->linked_folders);
}

typedef struct identity {
    uint64_t device, inode;
} identity;

static int compare_identities(const void *a, const void *b) {
    return memcmp(a, b, sizeof(identity));
}

typedef struct tree_scan {
    rp_rig *rig;
    rp_folder_visitor *visit;
    void *user;
    rp_entries found; /* its folders are the queue */
    void *seen;       /* a search tree of identities */
} tree_scan;

static int mark_seen(tree_scan *scan, const char *folder, bool *is_new, rp_error *error) {
    struct stat status;
    if (stat(folder, &status) != 0)
        return fail_folder(folder, errno, error);
    identity *key = malloc(sizeof *key);
    if (!key)
        return rp_fail_memory(error);
    *key = (identity){status.st_dev, status.st_ino};
    identity **node = tsearch(key, &scan->seen, compare_identities);
    *is_new = node && *node == key;
    if (!*is_new)
        free(key);
    return node ? RP_OK : rp_fail_memory(error);
}

/* A link to a folder above the root is a loop too, and would bring in all of the root's neighbours. */
static int mark_ancestors(tree_scan *scan, const char *root, rp_error *error) {
    char path[PATH_MAX];
    if (!realpath(root, path))
        return fail_folder(root, errno, error);
    bool is_new;
    for (char *slash; path[1] && (slash = strrchr(path, '/'));) {
        slash[slash == path] = '\0';
        RP_TRY(mark_seen(scan, path, &is_new, error));
    }
    return RP_OK;
}

static bool is_image_or_folder(const void *user, const char *name, bool is_folder) {
    (void)user;
    return is_folder || rp_may_be_frame(name);
}

static void sort_from(const rp_file_list *list, size_t first) {
    if (first < list->count)
        rp_file_list_sort(&(rp_file_list){.at = list->at + first, .count = list->count - first});
}

static int scan_folder(tree_scan *scan, const char *folder, rp_error *error) {
    bool is_new;
    RP_TRY(mark_seen(scan, folder, &is_new, error));
    if (!is_new) {
        rp_log_write(scan->rig->request->log, RP_NOTE,
                     "%s leads to a folder that is already covered, and is passed over", folder);
        return RP_OK;
    }
    rp_entries *found = &scan->found;
    size_t folders = found->folders.count, links = found->linked_folders.count;
    found->files.count = 0;
    RP_TRY(rp_list_folder(scan->rig, folder, is_image_or_folder, NULL, found, error));
    rp_drop_lookalikes(&found->files);
    rp_drop_copies_of_raws(&found->files, scan->rig->request->log);
    rp_drop_stray_arrays(folder, &found->files, scan->rig->request->log);
    sort_from(&found->folders, folders);
    sort_from(&found->linked_folders, links);
    return found->files.count ? scan->visit(scan->user, folder, &found->files, error) : RP_OK;
}

/* Linked folders are scanned last, so that a folder is named by its real path where it has one. */
static int scan_all(tree_scan *scan, const char *root, rp_error *error) {
    RP_TRY(mark_ancestors(scan, root, error));
    RP_TRY(scan_folder(scan, root, error));
    const rp_file_list *folders = &scan->found.folders, *links = &scan->found.linked_folders;
    for (size_t folder = 0, link = 0; folder < folders->count || link < links->count;) {
        const char *next = folder < folders->count ? folders->at[folder++].path : links->at[link++].path;
        RP_TRY(scan_folder(scan, next, error));
    }
    return RP_OK;
}

int rp_scan_tree(rp_rig *rig, const char *root, rp_folder_visitor *visit, void *user, rp_error *error) {
    tree_scan scan = {.rig = rig, .visit = visit, .user = user};
    int status = scan_all(&scan, root, error);
    rp_entries_free(&scan.found);
    tdestroy(scan.seen, free);
    return status;
}
