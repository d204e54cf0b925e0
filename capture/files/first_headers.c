#include "capture/files/first_headers.h"

#include "capture/files/load.h"
#include "capture/files/tracks.h"

static bool refuses_run(int status) {
    return status == RP_ERROR_INVALID || status == RP_ERROR_MEMORY;
}

/* Damaged files are left to fail as frames. If all are, the error is that of the first. */
static int read_first_header(rp_camera *camera, const rp_file_list *files, int64_t *pages, rp_error *error) {
    int first = rp_describe_camera(camera, files->at[0].path, pages, error);
    for (size_t i = 1; i < files->count && first != RP_OK && !refuses_run(first); i++) {
        rp_error later;
        int status = rp_describe_camera(camera, files->at[i].path, NULL, &later);
        if (refuses_run(status))
            *error = later;
        if (status == RP_OK || refuses_run(status))
            return status;
    }
    return first;
}

/* A numbered file that was found beside longer sequences is one frame of a sequence, not a stack. */
static bool may_be_stack(const rp_file_camera *camera, bool rig_has_sequences) {
    return camera->files.count == 1 &&
           (camera->is_one_file || !rig_has_sequences || !camera->files.at[0].key_length);
}

static int read_headers(rp_rig *rig, rp_camera *cameras, rp_error *error) {
    bool has_sequences = false, any_readable = false;
    for (int i = 0; i < rig->count; i++)
        has_sequences |= rig->cameras[i].files.count > 1;
    int status = RP_OK;
    for (int i = rig->count; i-- > 0;) { /* backwards, so that the error left is the first camera's */
        rp_file_camera *camera = &rig->cameras[i];
        int64_t pages = 0;
        rp_error problem;
        if (camera->track) {
            RP_TRY(rp_describe_track(&cameras[i], camera, error));
            any_readable = true;
            continue;
        }
        int result = read_first_header(&cameras[i], &camera->files,
                                       may_be_stack(camera, has_sequences) ? &pages : NULL, &problem);
        if (result != RP_OK && (refuses_run(result) || !refuses_run(status))) {
            status = result;
            *error = problem;
        }
        any_readable |= result == RP_OK;
        camera->pages = pages > 1 ? pages : 0;
    }
    if (refuses_run(status))
        return status;
    if (any_readable)
        return RP_OK;
    rp_error_prepend(error, "no frame can be read: ");
    return status;
}

/* A file without a key counts as page 0. So does a single file given beside stacks, as it may be a stack that
 * was cut short. */
static void count_lone_images_as_pages(rp_rig *rig) {
    bool has_stacks = false;
    for (int i = 0; i < rig->count; i++)
        has_stacks |= rig->cameras[i].pages > 0;
    for (rp_file_camera *camera = rig->cameras; camera < rig->cameras + rig->count; camera++)
        if (!camera->pages && (!camera->files.at[0].key_length || (has_stacks && camera->is_one_file)))
            camera->pages = 1;
}

/* Warns if --size, --pixel-format or --stride applies to no camera. That is no error, as one set of options
 * may serve rigs with and without headerless files. */
static void warn_of_unused_options(const rp_rig *rig, const rp_camera *cameras) {
    const char *option = NULL;
    for (const rp_camera *camera = cameras; camera < cameras + rig->count; camera++) {
        if (!camera->format || camera->format == &rp_format_raw)
            return;
        option = camera->options.pixel_format ? "--pixel-format"
                 : camera->options.width      ? "--size"
                 : camera->options.stride     ? "--stride"
                                              : option;
    }
    if (option)
        rp_log_write(rig->request->log, RP_WARNING,
                     "%s changes nothing, as these files have headers; --bits and --bayer describe their "
                     "samples, and the stage resize changes their size",
                     option);
}

int rp_read_first_headers(rp_rig *rig, rp_camera *cameras, rp_error *error) {
    RP_TRY(read_headers(rig, cameras, error));
    count_lone_images_as_pages(rig);
    warn_of_unused_options(rig, cameras);
    return RP_OK;
}
