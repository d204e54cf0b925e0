#include "capture/files/absent.h"

#include "capture/files/folder_words.h"
#include "core/path.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Whether the names differ only in their numbers, or only in one letter at the end, as cam_a and cam_b do. */
static bool are_of_one_series(const char *a, const char *b) {
    for (const char *start = a; *a && *b;) {
        if (rp_is_digit(*a) && rp_is_digit(*b)) {
            a += strspn(a, "0123456789");
            b += strspn(b, "0123456789");
        } else if (*a == *b) {
            a++;
            b++;
        } else {
            return !a[1] && !b[1] && (a == start || rp_is_separator(a[-1]) || rp_lower(*a) != *a);
        }
    }
    return !*a && !*b;
}

static bool is_anything(const void *user, const char *name, bool is_folder) {
    (void)user;
    return is_folder || rp_choice_index("Thumbs.db|desktop.ini", name) < 0;
}

/* Empty folders and dead links within it are nothing. */
static bool holds_nothing(rp_rig *rig, const char *folder) {
    rp_entries found = {0};
    rp_error unused;
    struct stat status;
    bool is_empty = rp_list_folder(rig, folder, is_anything, NULL, &found, &unused) == RP_OK &&
                    !found.linked_folders.count;
    for (size_t i = 0; is_empty && i < found.files.count; i++)
        is_empty = stat(found.files.at[i].path, &status) != 0;
    for (size_t i = 0; is_empty && i < found.folders.count; i++)
        is_empty = holds_nothing(rig, found.folders.at[i].path);
    rp_entries_free(&found);
    return is_empty;
}

static int stop_at_images(void *user, const char *folder, rp_file_list *images, rp_error *error) {
    (void)user, (void)folder, (void)images, (void)error;
    return RP_END;
}

static int refuse_absent(const char *path, const char *state, const char *sibling, rp_error *error) {
    return rp_fail(
        error, RP_ERROR_INVALID,
        "%s %s, but seems to be a camera like %s; mount or copy its frames, remove it, or give the "
        "other cameras as NAME=PATH",
        path, state, sibling);
}

static int check_folder(rp_rig *rig, const char *folder, const rp_file_list *present, rp_error *error) {
    const char *name = rp_base_name(folder);
    bool is_camera = rp_is_camera_name(rp_span_of(name)), has_clue = present->count < 2;
    for (size_t i = 0; i < present->count; i++) {
        const char *sibling = rp_base_name(present->at[i].path);
        is_camera |= are_of_one_series(name, sibling);
        has_clue |= rp_meaning_of(rp_span_of(sibling)) == RP_MEANS_CAMERA ||
                    (i > 0 && are_of_one_series(sibling, rp_base_name(present->at[i - 1].path)));
    }
    rp_folder_meaning meaning = rp_meaning_of(rp_span_of(name));
    if (meaning > RP_MEANS_CAMERA)
        return RP_OK;
    if (!holds_nothing(rig, folder)) {
        /* Its images may have been left out on purpose: by a pattern, or as those of another link. */
        bool lacks_images = is_camera && rp_scan_tree(rig, folder, stop_at_images, NULL, error) == RP_OK;
        return lacks_images ? refuse_absent(folder, "holds no images", present->at[0].path, error) : RP_OK;
    }
    if (is_camera || meaning == RP_MEANS_CAMERA || !has_clue)
        return refuse_absent(folder, "is empty", present->at[0].path, error);
    rp_log_write(rig->request->log, RP_WARNING, "%s is empty, and is not taken for a camera", folder);
    return RP_OK;
}

typedef struct name_filter {
    rp_name_filter *wanted;
    const void *user;
} name_filter;

/* A dead link is listed as a file. */
static bool may_be_folder(const void *user, const char *name, bool is_folder) {
    const name_filter *filter = user;
    return (is_folder || !*rp_span_end(rp_stem(name))) &&
           (!filter->wanted || filter->wanted(filter->user, name, true));
}

static int compare_paths(const void *a, const void *b) {
    return rp_compare_names(((const rp_file *)a)->path, ((const rp_file *)b)->path);
}

static int check_entries(rp_rig *rig, rp_entries *found, const rp_file_list *present, rp_error *error) {
    for (size_t i = 0; i < found->files.count; i++) {
        const char *path = found->files.at[i].path;
        struct stat status;
        if (stat(path, &status) != 0 && errno != ELOOP &&
            rp_meaning_of(rp_span_of(rp_base_name(path))) <= RP_MEANS_CAMERA)
            return refuse_absent(path, "is a link to something that is not there", present->at[0].path,
                                 error);
    }
    rp_file_list *lists[] = {&found->folders, &found->linked_folders};
    for (int l = 0; l < RP_COUNT(lists); l++) {
        rp_file_list_sort(lists[l]);
        for (const rp_file *folder = lists[l]->at; folder < lists[l]->at + lists[l]->count; folder++)
            if (!bsearch(folder, present->at, present->count, sizeof *folder, compare_paths))
                RP_TRY(check_folder(rig, folder->path, present, error));
    }
    return RP_OK;
}

int rp_check_absent_cameras(rp_rig *rig, const char *parent, rp_file_list *present, rp_name_filter *wanted,
                            const void *user, rp_error *error) {
    if (!present->count)
        return RP_OK;
    rp_file_list_sort(present);
    rp_entries found = {0};
    int status = rp_list_folder(rig, parent, may_be_folder, &(name_filter){wanted, user}, &found, error);
    if (status == RP_OK)
        status = check_entries(rig, &found, present, error);
    rp_entries_free(&found);
    return status;
}

/* The folders directly in `root` that are, or lead to, some of the `folders`. */
static int find_children(rp_rig *rig, const char *root, const rp_file_list *folders, rp_file_list *children,
                         rp_error *error) {
    size_t length = strlen(root), skipped = length + strlen(rp_separator_after(root));
    for (size_t i = 0; i < folders->count; i++) {
        const char *path = folders->at[i].path;
        if (strncmp(path, root, length) != 0 || strlen(path) <= skipped || path[skipped - 1] != '/')
            continue;
        rp_span child = rp_span_between(path, strchrnul(path + skipped, '/'));
        size_t known = 0;
        while (known < children->count && !rp_span_equal(rp_span_of(children->at[known].path), child))
            known++;
        if (known < children->count)
            continue;
        const char *copy = rp_arena_copy(&rig->strings, child);
        RP_TRY(copy ? rp_file_list_add(children, (rp_file){.path = copy}, error) : rp_fail_memory(error));
    }
    return RP_OK;
}

int rp_check_absent_below(rp_rig *rig, const char *root, const rp_file_list *folders, rp_error *error) {
    rp_file_list children = {0};
    int status = find_children(rig, root, folders, &children, error);
    if (status == RP_OK)
        status = rp_check_absent_cameras(rig, root, &children, NULL, NULL, error);
    for (size_t i = 0; i < children.count && status == RP_OK; i++)
        status = rp_check_absent_below(rig, children.at[i].path, folders, error);
    rp_file_list_free(&children);
    return status;
}
