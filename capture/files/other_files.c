#include "capture/files/other_files.h"

#include "capture/files/folder_words.h"
#include "core/path.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool has_numbered_extension(const char *path) {
    const char *extension = rp_extension_of(path);
    return strlen(extension) >= 3 && !*rp_span_end(rp_stem(path));
}

bool rp_may_be_frame(const char *name) {
    return rp_is_image_path(name) || has_numbered_extension(name);
}

static bool begins_as_image(const char *path) {
    uint8_t start[16];
    FILE *file = fopen(path, "rbe");
    size_t size = file ? fread(start, 1, sizeof start, file) : 0;
    if (file)
        fclose(file);
    return rp_format_of_content(start, size);
}

/* ASIAIR writes one beside each frame. */
static bool is_thumbnail(const char *path) {
    const char *ending = strrchr(path, '_');
    return ending && strcasecmp(ending, "_thn.jpg") == 0;
}

/* The files that differ only in their number are all images if one is, so that a damaged one fails by name.
 */
static size_t drop_numbered_data(rp_file *files, size_t count) {
    rp_file_list_sort(&(rp_file_list){.at = files, .count = count});
    size_t kept = 0;
    for (size_t start = 0, end; start < count; start = end) {
        enum { TRIES = 8 };
        size_t shared = rp_extension_of(files[start].path) - files[start].path;
        bool are_images = false;
        for (end = start; end < count && strncmp(files[end].path, files[start].path, shared) == 0; end++)
            are_images = are_images || (end - start < TRIES && begins_as_image(files[end].path));
        if (are_images) {
            memmove(files + kept, files + start, (end - start) * sizeof *files);
            kept += end - start;
        }
    }
    return kept;
}

void rp_drop_lookalikes(rp_file_list *files) {
    size_t plain = 0, kept = 0;
    bool has_fits = false;
    for (size_t i = 0; i < files->count; i++) {
        rp_file file = files->at[i];
        has_fits = has_fits || rp_format_of_input_path(file.path) == &rp_format_fits;
        if (!has_numbered_extension(file.path)) {
            files->at[i] = files->at[plain];
            files->at[plain++] = file;
        }
    }
    if (plain < files->count)
        files->count = plain + drop_numbered_data(files->at + plain, files->count - plain);
    for (size_t i = 0; i < files->count; i++)
        if (!has_fits || !is_thumbnail(files->at[i].path))
            files->at[kept++] = files->at[i];
    files->count = kept;
}

/* The length of the path without its extension. A Pixel's pair differs from ".RAW-" on. */
static size_t shot_length(const char *path) {
    const char *name = rp_base_name(path), *part = strstr(name, ".RAW-");
    return (part ? part + 1 : rp_extension_of(path)) - path;
}

static int compare_shots(const void *first, const void *second) {
    const char *a = ((const rp_file *)first)->path, *b = ((const rp_file *)second)->path;
    size_t length = shot_length(a), other = shot_length(b);
    return length == other ? memcmp(a, b, length) : length < other ? -1 : 1;
}

void rp_drop_copies_of_raws(rp_file_list *files, const rp_log *log) {
    size_t raws = 0;
    for (size_t i = 0; i < files->count; i++) {
        rp_file file = files->at[i];
        if (rp_is_camera_raw_path(file.path)) {
            files->at[i] = files->at[raws];
            files->at[raws++] = file;
        }
    }
    if (!raws)
        return;
    qsort(files->at, raws, sizeof *files->at, compare_shots);
    const char *example = NULL;
    size_t kept = raws;
    for (size_t i = raws; i < files->count; i++) {
        const rp_file file = files->at[i];
        if (rp_choice_index("jpg|jpeg|heic|heif", rp_extension_of(file.path)) < 0 ||
            !bsearch(&file, files->at, raws, sizeof file, compare_shots))
            files->at[kept++] = file;
        else if (!example || strcmp(file.path, example) < 0)
            example = file.path;
    }
    if (example)
        rp_log_write(
            log, RP_NOTE,
            "passing over %zu picture%s with a raw file of the same shot, such as %s; a pattern that "
            "ends in .%s reads such pictures",
            files->count - kept, rp_plural(files->count - kept), example, rp_extension_of(example));
    files->count = kept;
}

static bool is_bin_file(const char *path) {
    return strcasecmp(rp_extension_of(path), "bin") == 0;
}

bool rp_has_more_than_bin_files(const rp_file_list *files) {
    for (size_t i = 0; i < files->count; i++)
        if (!is_bin_file(files->at[i].path))
            return true;
    return false;
}

/* The innermost of the file's name and its two folders that says anything decides. */
static rp_folder_meaning meaning_of_path(const char *path) {
    const char *end = path + strlen(path);
    for (int level = 0; level < 3 && end > path; level++) {
        const char *slash = memrchr(path, '/', end - path), *start = slash ? slash + 1 : path;
        rp_folder_meaning meaning = rp_meaning_of(rp_span_between(start, end));
        if (meaning == RP_MEANS_SENSOR || meaning == RP_MEANS_CAMERA)
            return meaning;
        end = slash ? slash : path;
    }
    return RP_MEANS_NOTHING;
}

void rp_drop_sensor_data(const rp_capture_request *request, rp_file_list *files) {
    bool has_size = rp_options_has_setting(request->options, "size"), is_sure = true;
    const char *example = NULL;
    size_t kept = 0;
    for (size_t i = 0; i < files->count; i++) {
        const char *path = files->at[i].path;
        rp_folder_meaning meaning = is_bin_file(path) ? meaning_of_path(path) : RP_MEANS_CAMERA;
        if (meaning == RP_MEANS_CAMERA || (meaning == RP_MEANS_NOTHING && has_size)) {
            files->at[kept++] = files->at[i];
            continue;
        }
        is_sure &= meaning == RP_MEANS_SENSOR;
        example = !example || strcmp(path, example) < 0 ? path : example;
    }
    size_t dropped = files->count - kept;
    if (dropped)
        rp_log_write(request->log, is_sure ? RP_NOTE : RP_WARNING,
                     "passing over %zu .bin file%s beside the images, such as %s; %s", dropped,
                     rp_plural(dropped), example,
                     is_sure ? "the name is that of another sensor" : "if they are frames, give --size");
    files->count = kept;
}
