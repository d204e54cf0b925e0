#include "capture/files/folders.h"

#include "capture/files/absent.h"
#include "capture/files/cards.h"
#include "capture/files/flat.h"
#include "capture/files/folder_words.h"
#include "capture/files/offers.h"
#include "capture/files/other_files.h"
#include "capture/files/scan.h"
#include "core/grow.h"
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
    rp_file_list own;        /* the images in the root itself */
    rp_file_list deeper;     /* for a named camera or a card, all others */
    rp_file_camera *folders; /* those below the root that hold images */
    size_t folder_count, folder_capacity;
    rp_file_list paths; /* of those folders */
} folder_input;

static void take_over(rp_file_list *to, rp_file_list *from) {
    *to = *from;
    *from = (rp_file_list){0};
}

static int collect_cameras(void *user, const char *folder, rp_file_list *images, rp_error *error) {
    folder_input *input = user;
    rp_file_list *list = &input->own;
    if (folder != input->root) {
        rp_file_camera *grown =
            rp_grow(input->folders, input->folder_count, &input->folder_capacity, sizeof *grown);
        if (!grown)
            return rp_fail_memory(error);
        input->folders = grown;
        grown[input->folder_count] = (rp_file_camera){.origin = folder};
        list = &grown[input->folder_count++].files;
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
    if (rp_has_more_than_bin_files(images))
        rp_drop_sensor_data(input->rig->request, images);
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
static int check_loose_images(folder_input *input, rp_error *error) {
    for (size_t i = 0; i < input->folder_count; i++) {
        if (input->folders[i].files.count >= input->own.count) {
            warn_of_unused(input, &input->own, "outside the cameras' folders");
            return RP_OK;
        }
    }
    rp_error_set(error, "%s holds images both itself (%s) and in sub-folders (%s)", input->root,
                 rp_base_name(input->own.at[0].path), input->folders[0].origin);
    rp_offer_patterns(input->rig, &input->own, error);
    rp_error_append(error, "; for the sub-folders, give '%s%s{cam}/*'", input->root,
                    rp_separator_after(input->root));
    return RP_ERROR_INVALID;
}

static bool names_only_camera(rp_span stem) {
    rp_name_numbers numbers;
    rp_find_numbers(stem, &numbers);
    return rp_is_camera_name(stem) && (!numbers.count || (numbers.count == 1 && numbers.at[0].length == 1 &&
                                                          rp_is_camera_number(stem, numbers.at[0])));
}

/* As in 0001/left.png and 0001/right.png. */
static bool has_folder_for_each_set(const folder_input *input) {
    for (const rp_file_camera *folder = input->folders; folder < input->folders + input->folder_count;
         folder++) {
        if (!rp_is_digit(*rp_base_name(folder->origin)) ||
            !rp_span_equal(rp_folder_of(folder->origin), rp_folder_of(input->folders[0].origin)))
            return false;
        for (size_t i = 0; i < folder->files.count; i++)
            if (!names_only_camera(rp_stem(folder->files.at[i].path)))
                return false;
    }
    return input->folders[0].files.count > 1;
}

static int refuse_folders_of_sets(const rp_file_camera *folder, rp_error *error) {
    rp_span parent = rp_folder_of(folder->origin);
    return rp_fail(
        error, RP_ERROR_INVALID,
        "%s seems to be a set and not a camera, as its files are named like cameras; give a pattern: "
        "'%.*s{frame}/{cam}.*' or '%.*s{cam}/*'",
        folder->origin, RP_SPAN(parent), RP_SPAN(parent));
}

static int compare_cameras(const void *a, const void *b) {
    return rp_compare_names(((const rp_file_camera *)a)->name, ((const rp_file_camera *)b)->name);
}

static void drop_other_sensors(folder_input *input) {
    bool has_images = rp_has_more_than_bin_files(&input->own);
    for (size_t i = 0; i < input->folder_count && !has_images; i++)
        has_images = rp_has_more_than_bin_files(&input->folders[i].files);
    if (!has_images)
        return;
    rp_drop_sensor_data(input->rig->request, &input->own);
    size_t kept = 0;
    for (size_t i = 0; i < input->folder_count; i++) {
        rp_drop_sensor_data(input->rig->request, &input->folders[i].files);
        if (input->folders[i].files.count)
            input->folders[kept++] = input->folders[i];
        else
            rp_file_list_free(&input->folders[i].files);
    }
    input->folder_count = kept;
}

static int add_card(folder_input *input, rp_error *error) {
    for (const rp_file_camera *folder = input->folders; folder < input->folders + input->folder_count;
         folder++)
        for (size_t i = 0; i < folder->files.count; i++)
            RP_TRY(rp_file_list_add(&input->deeper, folder->files.at[i], error));
    return rp_add_flat_folder(input->rig, input->folder_count > 1 ? input->root : input->folders[0].origin,
                              &input->deeper, error);
}

static int check_absent(folder_input *input, rp_error *error) {
    for (size_t i = 0; i < input->folder_count; i++)
        RP_TRY(rp_file_list_add(&input->paths, (rp_file){.path = input->folders[i].origin}, error));
    return rp_check_absent_below(input->rig, input->root, &input->paths, error);
}

static int add_unnamed(folder_input *input, rp_error *error) {
    rp_rig *rig = input->rig;
    int first = rig->count;
    RP_TRY(rp_scan_tree(rig, input->root, collect_cameras, input, error));
    drop_other_sensors(input);
    if (!input->folder_count)
        return input->own.count ? rp_add_flat_folder(rig, input->root, &input->own, error)
                                : refuse_empty(input->root, error);
    RP_TRY(check_loose_images(input, error));
    if (rp_are_card_folders(input->folders, (int)input->folder_count))
        return add_card(input, error);
    if (input->folder_count == 1) { /* one folder of images is a flat folder, however deep it lies */
        RP_TRY(rp_add_flat_folder(rig, input->folders[0].origin, &input->folders[0].files, error));
        return rig->count == first + 1 ? check_absent(input, error) : RP_OK;
    }
    if (has_folder_for_each_set(input))
        return refuse_folders_of_sets(input->folders, error);
    for (size_t i = 0; i < input->folder_count; i++) {
        rp_file_camera *camera;
        RP_TRY(rp_rig_add(rig, NULL, input->folders[i].origin, &camera, error));
        camera->is_folder = true;
        take_over(&camera->files, &input->folders[i].files);
    }
    RP_TRY(rp_name_by_paths(rig, first, error));
    qsort(rig->cameras + first, rig->count - first, sizeof *rig->cameras, compare_cameras);
    return check_absent(input, error);
}

int rp_add_folder(rp_rig *rig, const char *name, const char *folder, rp_error *error) {
    folder_input input = {.rig = rig, .root = folder};
    int status = name ? add_named(&input, name, error) : add_unnamed(&input, error);
    for (size_t i = 0; i < input.folder_count; i++)
        rp_file_list_free(&input.folders[i].files);
    free(input.folders);
    rp_file_list_free(&input.paths);
    rp_file_list_free(&input.own);
    rp_file_list_free(&input.deeper);
    return status;
}
