#include "capture/v4l2/source.h"

#include "capture/files/names.h"
#include "capture/v4l2/camera.h"
#include "core/path.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

enum { VIDEO_MAJOR = 81 };

typedef struct v4l2_source {
    rp_v4l2_rig rig;
    rp_v4l2_camera cameras[];
} v4l2_source;

static const char *path_of(const char *input) {
    const char *end = input + strcspn(input, "=/");
    return *end == '=' ? end + 1 : input;
}

bool rp_is_v4l2(const char *input) {
    const char *path = path_of(input);
    struct stat node;
    if (stat(path, &node) == 0)
        return S_ISCHR(node.st_mode) && major(node.st_rdev) == VIDEO_MAJOR;
    return strncmp(path, "/dev/video", strlen("/dev/video")) == 0 ||
           strncmp(path, "/dev/v4l/", strlen("/dev/v4l/")) == 0;
}

static rp_v4l2_camera *camera_of(rp_capture *source, int index) {
    return &((v4l2_source *)source)->cameras[index];
}

static int name_failure(const rp_capture *source, int camera, int status, rp_error *error) {
    if (status != RP_OK)
        rp_error_prepend(error, "camera %s: ", source->names[camera]);
    return status;
}

static void give_back(rp_capture *source, int camera, int buffer) {
    rp_v4l2_camera_give_back(camera_of(source, camera), buffer);
}

static int load(rp_capture *source, int index, const rp_frame_ref *ref, const rp_frame_target *target,
                rp_error *error) {
    const rp_v4l2_camera *camera = camera_of(source, index);
    const rp_v4l2_buffer *buffer = &camera->stream.buffers[ref->index];
    rp_image image;
    RP_TRY(target->reserve(target->owner, index, &source->cameras[index].layout, &image, error));
    int status = rp_v4l2_decode(&camera->mode, buffer->planes, buffer->size, &image, error);
    if (status == RP_OK)
        rp_shift_right(&image, source->cameras[index].options.shift);
    else
        rp_error_prepend(error, "frame %s: ", ref->key);
    return status;
}

static int place(rp_capture *source, int index, const rp_frame_ref *ref, rp_frameset *set, rp_error *error) {
    rp_v4l2_buffer *buffer = &camera_of(source, index)->stream.buffers[ref->index];
    if (buffer->planes[0] != buffer->pinned.host)
        return RP_AGAIN;
    return rp_frameset_exchange(set, index, &source->cameras[index].layout, &buffer->pinned, error);
}

static int start(rp_capture *source, rp_backend *backend, rp_error *error) {
    for (int i = 0; i < source->camera_count; i++)
        RP_TRY(name_failure(source, i, rp_v4l2_camera_start(camera_of(source, i), backend, error), error));
    return RP_OK;
}

static void stop(rp_capture *source) {
    rp_live_abandon(source);
    ((v4l2_source *)source)->rig.stopping = true;
    for (int i = 0; i < source->camera_count; i++)
        rp_v4l2_camera_close(camera_of(source, i));
}

static void close_source(rp_capture *source) {
    rp_live_close((rp_live_source *)source);
}

static int add_camera(rp_capture *source, const rp_capture_request *request, int index, rp_error *error) {
    const char *input = request->inputs[index], *path = path_of(input);
    if (!rp_is_v4l2(input))
        return rp_fail(error, RP_ERROR_INVALID,
                       "%s is no camera, and files cannot be mixed with live cameras; run them apart", input);
    rp_span given = path != input ? rp_span_between(input, path - 1)
                                  : rp_span_of(request->input_count > 1 ? rp_base_name(path) : "cam0");
    char name[RP_NAME_SIZE + 1];
    snprintf(name, sizeof name, "%.*s", RP_SPAN(given));
    RP_TRY(rp_check_camera_name(name, path, error));
    for (int i = 0; i < index; i++)
        if (strcmp(source->names[i], name) == 0)
            return rp_refuse_duplicate_name(name, path_of(request->inputs[i]), path, error);
    return rp_capture_add_camera(source, name, request->options, error);
}

/* udev's links give a node further names. */
static bool is_same_node(const char *a, const char *b) {
    char *first = rp_path_resolve(a), *second = rp_path_resolve(b);
    bool is_same = first && second ? strcmp(first, second) == 0 : strcmp(a, b) == 0;
    free(first);
    free(second);
    return is_same;
}

static int open_camera(v4l2_source *self, int index, const char *path, rp_error *error) {
    rp_v4l2_camera *camera = &self->cameras[index];
    RP_TRY(rp_v4l2_camera_open(camera, &self->rig, index, path, error));
    for (const rp_v4l2_camera *other = self->cameras; other < camera; other++)
        if (is_same_node(other->device.path, path))
            return rp_fail(error, RP_ERROR_INVALID, "%s is camera %s already; give each node once", path,
                           self->rig.source.base.names[other->index]);
    return rp_v4l2_camera_configure(camera, error);
}

int rp_v4l2_open(const rp_capture_request *request, rp_capture **source, rp_error *error) {
    static const rp_live_ops live_ops = {start, rp_live_release, rp_live_finish, stop, rp_live_dropped_sets};
    static const rp_capture_ops ops = {rp_live_next,    NULL,  load,     close_source,
                                       rp_live_account, place, &live_ops};
    if (request->input_count > RP_MAX_CAMERAS)
        return rp_fail(error, RP_ERROR_UNSUPPORTED, "more cameras than the limit of %d", RP_MAX_CAMERAS);
    v4l2_source *self = calloc(1, sizeof *self + request->input_count * sizeof *self->cameras);
    if (!self)
        return rp_fail_memory(error);
    *source = &self->rig.source.base;
    (*source)->ops = &ops;
    self->rig.clock = (rp_hardware_clock){.lock = PTHREAD_MUTEX_INITIALIZER};
    self->rig.options = request->options;
    self->rig.log = request->log ? *request->log : (rp_log){0};
    for (int i = 0; i < request->input_count; i++)
        RP_TRY(add_camera(*source, request, i, error));
    RP_TRY(rp_capture_check_options(*source, request->options, error));
    RP_TRY(rp_live_open(&self->rig.source, request, give_back, error));
    for (int i = 0; i < request->input_count; i++)
        RP_TRY(name_failure(*source, i, open_camera(self, i, path_of(request->inputs[i]), error), error));
    return RP_OK;
}
