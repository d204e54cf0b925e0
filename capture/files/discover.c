#include "capture/files/discover.h"

#include "capture/files/folders.h"
#include "capture/files/pattern.h"
#include "capture/files/tracks.h"
#include "capture/files/videos.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static int add_file(rp_rig *rig, const char *name, const char *path, rp_error *error) {
    rp_file_camera *camera;
    RP_TRY(rp_rig_add(rig, name, path, &camera, error));
    camera->is_one_file = true;
    return rp_file_list_add(&camera->files, (rp_file){.path = path}, error);
}

static int refuse_device(const char *path, rp_error *error) {
    return rp_fail(error, RP_ERROR_UNSUPPORTED,
                   "%s: pipes, and devices other than V4L2 cameras, are not supported; save the frames to "
                   "files and give those",
                   path);
}

/* The rest of it may hold a password. */
static int refuse_url(rp_span scheme, rp_error *error) {
    return rp_fail(error, RP_ERROR_UNSUPPORTED,
                   "a URL (%.*s://) is no input; read a stream by GStreamer, as 'gst:uridecodebin uri=URL'",
                   RP_SPAN(scheme));
}

/* Empty unless the text starts as a URL does. */
static rp_span scheme_of(const char *text) {
    size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyz");
    return (rp_span){text, strncmp(text + length, "://", 3) == 0 ? length : 0};
}

static int add_path(rp_rig *rig, const char *name, const char *path, rp_error *error) {
    struct stat status;
    if (stat(path, &status) != 0) {
        int number = errno;
        if (scheme_of(path).length)
            return refuse_url(scheme_of(path), error);
        if (rp_is_pattern(path)) {
            int added = rp_add_bag(rig, name, path, error);
            return added == RP_AGAIN ? rp_add_pattern(rig, name, path, error) : added;
        }
        return rp_fail(error, RP_ERROR_INVALID,
                       "%s: %s; an input is a folder, a file, NAME=PATH or a pattern "
                       "with {cam}, {frame} or *",
                       *path ? path : "''", strerror(number));
    }
    int added = rp_add_bag(rig, name, path, error);
    if (added != RP_AGAIN)
        return added;
    if (S_ISDIR(status.st_mode)) {
        added = rp_add_video_folder(rig, name, path, error);
        return added == RP_AGAIN ? rp_add_folder(rig, name, path, error) : added;
    }
    return S_ISREG(status.st_mode) ? add_file(rig, name, path, error) : refuse_device(path, error);
}

/* A path that exists is taken literally, even if it holds =, * or braces. */
static int add_input(rp_rig *rig, const char *typed, rp_error *error) {
    const char *input = rp_arena_copy(&rig->strings, rp_span_of(typed));
    if (!input)
        return rp_fail_memory(error);
    size_t name_length = strcspn(input, "=/");
    struct stat status;
    if (input[name_length] != '=' || stat(input, &status) == 0)
        return add_path(rig, NULL, input, error);
    const char *name = rp_arena_copy(&rig->strings, (rp_span){input, name_length});
    return name ? add_path(rig, name, input + name_length + 1, error) : rp_fail_memory(error);
}

static int name_the_rest(rp_rig *rig, rp_error *error) {
    if (rig->count > 1)
        RP_TRY(rp_name_by_paths(rig, 0, error));
    for (int i = 0; i < rig->count; i++) {
        rp_file_camera *camera = &rig->cameras[i];
        if (camera->name)
            continue;
        char name[RP_NAME_SIZE];
        if (camera->is_one_file && rig->count > 1)
            rp_span_copy(rp_stem(camera->origin), name, sizeof name);
        else
            snprintf(name, sizeof name, "cam%d", i);
        RP_TRY(rp_rig_set_name(rig, camera, name, error));
    }
    return RP_OK;
}

int rp_discover_cameras(rp_rig *rig, rp_error *error) {
    for (int i = 0; i < rig->request->input_count; i++)
        RP_TRY(add_input(rig, rig->request->inputs[i], error));
    RP_TRY(rp_open_videos(rig, error));
    RP_TRY(name_the_rest(rig, error));
    return rp_rig_check_names(rig, error);
}
