#include "capture/files/folders.h"

#include "capture/files/flat.h"
#include "capture/files/scan.h"
#include "core/path.h"
#include "core/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* What is left of a path, as shared parts come off both ends. */
typedef struct folder_name {
    rp_file_camera *camera;
    rp_span path;
    rp_text kept;
} folder_name;

static rp_span first_part(rp_span path) {
    const char *slash = memchr(path.text, '/', path.length);
    return slash ? rp_span_between(path.text, slash) : path;
}

static rp_span last_part(rp_span path) {
    const char *slash = memrchr(path.text, '/', path.length);
    return slash ? rp_span_between(slash + 1, rp_span_end(path)) : path;
}

/* A part never counts as shared if it is all that some name has. */
static bool all_share(const folder_name *names, int count, rp_span (*part_of)(rp_span)) {
    for (int i = 0; i < count; i++) {
        rp_span part = part_of(names[i].path);
        if (!part.length || !rp_span_equal(part, part_of(names[0].path)) ||
            (part.length == names[i].path.length && !names[i].kept.length))
            return false;
    }
    return true;
}

/* Takes the first part off every path, and keeps it unless all share it. False once no path is left. */
static bool take_first_parts(folder_name *names, int count) {
    bool shared = all_share(names, count, first_part), more = false;
    for (folder_name *name = names; name < names + count; name++) {
        rp_span part = first_part(name->path);
        if (!shared && part.length)
            rp_text_print(&name->kept, "%s%.*s", name->kept.length ? "-" : "", RP_SPAN(part));
        size_t taken = part.length + (part.length < name->path.length);
        name->path = rp_span_between(name->path.text + taken, rp_span_end(name->path));
        more |= name->path.length > 0;
    }
    return more;
}

static void drop_shared_parts(folder_name *names, int count) {
    while (all_share(names, count, first_part))
        take_first_parts(names, count);
    while (all_share(names, count, last_part))
        for (int i = 0; i < count; i++)
            names[i].path.length -= last_part(names[i].path).length + 1;
    for (bool more = true; more;)
        more = take_first_parts(names, count);
}

/* Absolute, without . and .., so that differently spelt paths compare. Links keep their own names. */
static int plain_path(rp_rig *rig, const char *folder, rp_span *path, rp_error *error) {
    char working[PATH_MAX];
    rp_text whole = {0};
    rp_text_print(&whole, "/%s/%s", *folder != '/' && realpath(".", working) ? working : "", folder);
    char *text = rp_text_finish(&whole), *rest;
    if (!text)
        return rp_fail_memory(error);
    size_t length = 0;
    for (char *part = strtok_r(text, "/", &rest); part; part = strtok_r(NULL, "/", &rest)) {
        size_t size = strlen(part);
        if (strcmp(part, "..") == 0) {
            length -= length ? last_part((rp_span){text, length}).length + 1 : 0;
        } else if (strcmp(part, ".") != 0) {
            text[length++] = '/';
            memmove(text + length, part, size + 1);
            length += size;
        }
    }
    const char *copy = rp_arena_copy(&rig->strings, (rp_span){text + 1, length ? length - 1 : 0});
    free(text);
    if (!copy)
        return rp_fail_memory(error);
    *path = rp_span_of(copy);
    return RP_OK;
}

int rp_name_by_paths(rp_rig *rig, int first, rp_error *error) {
    folder_name *names = calloc(RP_MAX_CAMERAS, sizeof *names);
    if (!names)
        return rp_fail_memory(error);
    int count = 0, status = RP_OK;
    for (int i = first; i < rig->count && status == RP_OK; i++) {
        if (rig->cameras[i].is_folder && !rig->cameras[i].name) {
            names[count].camera = &rig->cameras[i];
            status = plain_path(rig, rig->cameras[i].origin, &names[count++].path, error);
        }
    }
    if (status == RP_OK && count > 0)
        drop_shared_parts(names, count);
    for (int i = 0; i < count; i++) {
        char *name = rp_text_finish(&names[i].kept);
        if (status == RP_OK)
            status = name ? rp_rig_set_name(rig, names[i].camera, name, error) : rp_fail_memory(error);
        free(name);
    }
    free(names);
    return status;
}

typedef struct folder_input {
    rp_rig *rig;
    const char *root;
    rp_file_list own;    /* the images in the root itself */
    rp_file_list deeper; /* for a named camera, all others */
} folder_input;

static void take_over(rp_file_list *to, rp_file_list *from) {
    *to = *from;
    *from = (rp_file_list){0};
}

static int collect_cameras(void *user, const char *folder, rp_file_list *images, rp_error *error) {
    folder_input *input = user;
    rp_file_list *list = &input->own;
    if (folder != input->root) {
        rp_file_camera *camera;
        RP_TRY(rp_rig_add(input->rig, NULL, folder, &camera, error));
        camera->is_folder = true;
        list = &camera->files;
    }
    take_over(list, images);
    return RP_OK;
}

static int collect_images(void *user, const char *folder, rp_file_list *images, rp_error *error) {
    folder_input *input = user;
    for (size_t i = 0; i < images->count; i++)
        RP_TRY(rp_file_list_add(folder == input->root ? &input->own : &input->deeper, images->at[i], error));
    return RP_OK;
}

static int refuse_empty(const char *folder, rp_error *error) {
    return rp_fail(error, RP_ERROR_INVALID,
                   "%s: no images in or below this folder; for files of another extension, give a pattern "
                   "that spells it out",
                   folder);
}

static void warn_of_unused(const folder_input *input, const rp_file_list *images, const char *place) {
    if (images->count)
        rp_log_write(input->rig->request->log, RP_WARNING, "%s: passing over %zu image%s %s, such as %s",
                     input->root, images->count, rp_plural(images->count), place, images->at[0].path);
}

static int add_named(folder_input *input, const char *name, rp_error *error) {
    RP_TRY(rp_scan_tree(input->rig, input->root, collect_images, input, error));
    rp_file_list *images = input->own.count ? &input->own : &input->deeper;
    if (!images->count)
        return refuse_empty(input->root, error);
    rp_file_camera *camera;
    RP_TRY(rp_rig_add(input->rig, name, input->root, &camera, error));
    take_over(&camera->files, images);
    warn_of_unused(input, &input->deeper, "in its sub-folders");
    return RP_OK;
}

/* A few images beside the cameras' folders are skipped. If they outnumber every camera's, they may be the
 * real input, so it is refused. */
static int check_loose_images(const folder_input *input, int first, rp_error *error) {
    const rp_rig *rig = input->rig;
    for (int i = first; i < rig->count; i++) {
        if (rig->cameras[i].files.count >= input->own.count) {
            warn_of_unused(input, &input->own, "outside the cameras' folders");
            return RP_OK;
        }
    }
    const char *separator = rp_separator_after(input->root);
    return rp_fail(error, RP_ERROR_INVALID,
                   "%s holds images both itself (%s) and in sub-folders (%s); choose with a pattern, such as "
                   "'%s%s{cam}{frame}.*' or '%s%s{cam}/*'",
                   input->root, rp_base_name(input->own.at[0].path), rig->cameras[first].origin, input->root,
                   separator, input->root, separator);
}

static int compare_cameras(const void *a, const void *b) {
    return rp_compare_names(((const rp_file_camera *)a)->name, ((const rp_file_camera *)b)->name);
}

static int add_unnamed(folder_input *input, rp_error *error) {
    rp_rig *rig = input->rig;
    int first = rig->count;
    RP_TRY(rp_scan_tree(rig, input->root, collect_cameras, input, error));
    if (rig->count == first)
        return input->own.count ? rp_add_flat_folder(rig, input->root, &input->own, error)
                                : refuse_empty(input->root, error);
    RP_TRY(check_loose_images(input, first, error));
    if (rig->count == first + 1) { /* one folder of images is a flat folder, however deep it lies */
        rp_file_camera *only = &rig->cameras[--rig->count];
        take_over(&input->deeper, &only->files);
        return rp_add_flat_folder(rig, only->origin, &input->deeper, error);
    }
    RP_TRY(rp_name_by_paths(rig, first, error));
    qsort(rig->cameras + first, rig->count - first, sizeof *rig->cameras, compare_cameras);
    return RP_OK;
}

int rp_add_folder(rp_rig *rig, const char *name, const char *folder, rp_error *error) {
    folder_input input = {.rig = rig, .root = folder};
    int status = name ? add_named(&input, name, error) : add_unnamed(&input, error);
    rp_file_list_free(&input.own);
    rp_file_list_free(&input.deeper);
    return status;
}
