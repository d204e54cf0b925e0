#include "capture/files/bags.h"

#include "capture/files/scan.h"
#include "core/module.h"
#include "core/path.h"

#include <dirent.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define METADATA "metadata.yaml"

/* ROS 1 adds .active while it records, and rosbag2 adds .zstd to a file that it has compressed. */
static bool is_bag_name(const char *path) {
    char inner[NAME_MAX + 1];
    rp_span_copy(rp_stem(path), inner, sizeof inner);
    bool is_wrapped = rp_choice_index("active|zstd|zst", rp_extension_of(path)) >= 0;
    return rp_choice_index("mcap|bag|db3", rp_extension_of(is_wrapped ? inner : path)) >= 0;
}

static bool find_metadata(const char *folder, char path[PATH_MAX]) {
    return snprintf(path, PATH_MAX, "%s%s" METADATA, folder, rp_separator_after(folder)) < PATH_MAX &&
           access(path, F_OK) == 0;
}

static int stop_at_images(void *user, const char *folder, rp_file_list *images, rp_error *error) {
    (void)user, (void)folder, (void)images, (void)error;
    return RP_END;
}

/* Data sets often keep a bag beside its extracted images. Those count, unless there is a metadata.yaml. */
static bool is_bag_folder(rp_rig *rig, const char *folder, const rp_log *log) {
    char metadata[PATH_MAX];
    bool has_metadata = find_metadata(folder, metadata), has_bag = false;
    DIR *stream = opendir(folder);
    if (!stream)
        return false;
    /* This is asked of every folder, so a long one of images is left at once. */
    for (const struct dirent *entry; !has_bag && (entry = readdir(stream));) {
        if (*entry->d_name != '.' && !has_metadata && rp_is_image_path(entry->d_name))
            break;
        has_bag = *entry->d_name != '.' && is_bag_name(entry->d_name);
    }
    closedir(stream);
    rp_error unused;
    if (!has_bag || has_metadata || rp_scan_tree(rig, folder, stop_at_images, NULL, &unused) != RP_END)
        return has_bag;
    rp_log_write(log, RP_WARNING,
                 "%s holds images, so the bag in it is passed over; give the bag's files to read it", folder);
    return false;
}

/* The files of a pattern such as drive_*.bag, in which all but the stars is literal. Unless it is false, free
 * them with globfree. */
static bool match_bags(const char *path, glob_t *found) {
    char pattern[2 * PATH_MAX], *end = pattern;
    if (!is_bag_name(path) || !strchr(path, '*') || strlen(path) >= PATH_MAX || access(path, F_OK) == 0)
        return false;
    for (; *path; *end++ = *path++)
        if (strchr("?[\\", *path))
            *end++ = '\\';
    *end = '\0';
    return glob(pattern, 0, NULL, found) == 0;
}

static bool is_bag(rp_rig *rig, const char *path, const rp_log *log) {
    struct stat status;
    if (stat(path, &status) == 0)
        return S_ISDIR(status.st_mode) ? is_bag_folder(rig, path, log)
                                       : S_ISREG(status.st_mode) && is_bag_name(path);
    glob_t found;
    if (!match_bags(path, &found))
        return false;
    globfree(&found);
    return true;
}

static int add_copy(rp_rig *rig, rp_file_list *list, const char *path, rp_error *error) {
    const char *copy = rp_arena_copy(&rig->strings, rp_span_of(path));
    return copy ? rp_file_list_add(list, (rp_file){.path = copy}, error) : rp_fail_memory(error);
}

static bool is_bag_entry(const void *user, const char *name, bool is_folder) {
    (void)user;
    return !is_folder && is_bag_name(name);
}

/* A player, or a recorder that was killed, leaves a file beside its compressed form. ROS 1's reindexing
 * leaves x.orig.bag beside x.bag. */
static bool is_spare_copy(const char *path) {
    const char *extension = rp_extension_of(path), *mark = strstr(rp_stem(path).text, ".orig.");
    char other[PATH_MAX];
    if (rp_choice_index("zstd|zst", extension) >= 0)
        rp_span_copy(rp_span_between(path, extension - 1), other, sizeof other);
    else if (mark)
        snprintf(other, sizeof other, "%.*s%s", RP_SPAN(rp_span_between(path, mark)), mark + strlen(".orig"));
    else
        return false;
    return access(other, F_OK) == 0;
}

static int add_unless_spare(rp_rig *rig, const char *path, rp_bag_input *input, rp_error *error) {
    if (!is_spare_copy(path))
        return add_copy(rig, &input->files, path, error);
    rp_log_write(rig->request->log, RP_NOTE, "%s is passed over, as a copy of the file beside it", path);
    return RP_OK;
}

static int add_bag(rp_rig *rig, const char *path, rp_bag_input *input, rp_error *error) {
    glob_t found;
    if (match_bags(path, &found)) {
        int result = RP_OK;
        for (size_t i = 0; i < found.gl_pathc && result == RP_OK; i++)
            result = add_unless_spare(rig, found.gl_pathv[i], input, error);
        globfree(&found);
        return result;
    }
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        return add_copy(rig, &input->files, path, error);
    char metadata[PATH_MAX];
    if (find_metadata(path, metadata))
        RP_TRY(add_copy(rig, &input->metadata, metadata, error));
    rp_entries listing = {0};
    int result = rp_list_folder(rig, path, is_bag_entry, NULL, &listing, error);
    for (size_t i = 0; i < listing.files.count && result == RP_OK; i++)
        result = add_unless_spare(rig, listing.files.at[i].path, input, error);
    rp_entries_free(&listing);
    return result;
}

/* RP_END if an earlier input has opened them. */
static int add_unnamed_bags(rp_rig *rig, const char *path, rp_bag_input *input, rp_error *error) {
    const rp_capture_request *request = rig->request;
    bool has_started = false;
    for (int i = 0; i < request->input_count; i++) {
        if (!is_bag(rig, request->inputs[i], &(rp_log){0}))
            continue;
        if (!has_started && strcmp(request->inputs[i], path) != 0)
            return RP_END;
        has_started = true;
        RP_TRY(add_bag(rig, request->inputs[i], input, error));
    }
    return RP_OK;
}

int rp_open_bag_input(rp_rig *rig, const char *name, const char *path, rp_container **container,
                      rp_error *error) {
    if (!is_bag(rig, path, rig->request->log))
        return RP_AGAIN;
    rp_open_bag_files *open;
    int status = rp_module_find(RP_MODULE_BAGS, "rp_open_bag", (void **)&open, error);
    if (status != RP_OK) {
        rp_error_prepend(error, "%s: ", path);
        return status;
    }
    rp_bag_input input = {.origin = path};
    status = (name ? add_bag : add_unnamed_bags)(rig, path, &input, error);
    if (status == RP_OK && !input.files.count)
        status = rp_fail(error, RP_ERROR_INVALID, "%s: the folder holds no bag's file", path);
    if (status == RP_OK) {
        rp_file_list_sort(&input.files);
        status = open(&input, rig->request, container, error);
    }
    rp_file_list_free(&input.files);
    rp_file_list_free(&input.metadata);
    return status == RP_END ? RP_OK : status;
}

static int visit_bag(const char *path, int (*visit)(void *, const char *, rp_error *), void *user,
                     rp_error *error) {
    int status = RP_OK;
    glob_t found;
    if (match_bags(path, &found)) {
        for (size_t i = 0; i < found.gl_pathc && status == RP_OK; i++)
            status = visit(user, found.gl_pathv[i], error);
        globfree(&found);
        return status;
    }
    DIR *stream = opendir(path);
    if (!stream)
        return is_bag_name(path) ? visit(user, path, error) : RP_OK;
    for (const struct dirent *entry; status == RP_OK && (entry = readdir(stream));) {
        if (!is_bag_name(entry->d_name) && strcmp(entry->d_name, METADATA) != 0)
            continue;
        char *inner = rp_path_join(path, entry->d_name);
        status = inner ? visit(user, inner, error) : rp_fail_memory(error);
        free(inner);
    }
    closedir(stream);
    return status;
}

int rp_visit_bag_files(const rp_capture *source, int (*visit)(void *user, const char *path, rp_error *error),
                       void *user, rp_error *error) {
    for (char **input = source->inputs; input && *input; input++) {
        const char *equals = strchr(*input, '=');
        RP_TRY(visit_bag(equals && access(*input, F_OK) != 0 ? equals + 1 : *input, visit, user, error));
    }
    return RP_OK;
}
