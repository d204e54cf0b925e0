#include "capture/live/cameras.h"

#include "capture/files/names.h"
#include "capture/live/camera_thread.h"
#include "capture/v4l2/camera.h"
#include "core/module.h"
#include "core/path.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* The kinds other than V4L2. A new one is listed here. */
static const struct kind {
    const char *prefix;
    rp_module module;
    const char *entry; /* an rp_device_ops */
    bool is_named_by_address;
} kinds[] = {
    {"genicam:", RP_MODULE_GENICAM, "rp_genicam_camera", true},
    {"gst:", RP_MODULE_GSTREAMER, "rp_gstreamer_camera", false},
};

typedef struct live_cameras {
    rp_live_rig rig;
    rp_camera_thread cameras[];
} live_cameras;

typedef struct parsed_input {
    rp_span name;
    bool is_named;
    const struct kind *kind; /* NULL for a path */
    const char *address;
} parsed_input;

static const struct kind *kind_of(const char *text) {
    for (const struct kind *kind = kinds; kind < kinds + RP_COUNT(kinds); kind++)
        if (strncmp(text, kind->prefix, strlen(kind->prefix)) == 0)
            return kind;
    return NULL;
}

static parsed_input parse_input(const char *input) {
    const char *end = input + strcspn(input, "=/");
    parsed_input parsed = {rp_span_between(input, end), .is_named = *end == '=' && !kind_of(input)};
    const char *rest = parsed.is_named ? end + 1 : input;
    parsed.kind = kind_of(rest);
    parsed.address = rest + (parsed.kind ? strlen(parsed.kind->prefix) : 0);
    return parsed;
}

bool rp_is_live_camera(const char *input) {
    parsed_input parsed = parse_input(input);
    return parsed.kind ? access(input, F_OK) != 0 : rp_is_v4l2(parsed.address);
}

static rp_camera_thread *camera_of(rp_capture *source, int index) {
    return &((live_cameras *)source)->cameras[index];
}

static int name_failure(const rp_capture *source, int camera, int status, rp_error *error) {
    if (status != RP_OK)
        rp_error_prepend(error, "camera %s: ", source->names[camera]);
    return status;
}

static void give_back(rp_capture *source, int camera, int buffer) {
    rp_camera_thread_give_back(camera_of(source, camera), buffer);
}

static int load(rp_capture *source, int index, const rp_frame_ref *ref, const rp_frame_target *target,
                rp_error *error) {
    const rp_camera_thread *camera = camera_of(source, index);
    rp_image image = {0};
    int status = camera->ops->load(camera->device, (int)ref->index, target, &image, error);
    if (status == RP_OK)
        rp_shift_right(&image, source->cameras[index].options.shift);
    else
        rp_error_prepend(error, "frame %s: ", ref->key);
    return status;
}

static int place(rp_capture *source, int index, const rp_frame_ref *ref, rp_frameset *set, rp_error *error) {
    const rp_camera_thread *camera = camera_of(source, index);
    rp_layout layout = source->cameras[index].layout;
    rp_buffer *pinned =
        camera->ops->pinned ? camera->ops->pinned(camera->device, (int)ref->index, &layout.coding) : NULL;
    return pinned ? rp_frameset_exchange(set, index, &layout, pinned, error) : RP_AGAIN;
}

static int start(rp_capture *source, rp_backend *backend, rp_error *error) {
    ((live_cameras *)source)->rig.started_at = rp_now_ns();
    for (int i = 0; i < source->camera_count; i++)
        RP_TRY(name_failure(source, i, rp_camera_thread_start(camera_of(source, i), backend, error), error));
    return RP_OK;
}

static void close_camera(rp_camera_thread *camera) {
    if (!camera->device)
        return;
    rp_camera_thread_join(camera);
    camera->ops->disconnect(camera->device);
    if (camera->ops->close)
        camera->ops->close(camera->device);
    close(camera->device->wake_up);
    free(camera->device);
    camera->device = NULL;
}

static void stop(rp_capture *source) {
    rp_live_abandon(source);
    ((live_cameras *)source)->rig.stopping = true;
    for (int i = 0; i < source->camera_count; i++)
        close_camera(camera_of(source, i));
}

static void close_source(rp_capture *source) {
    rp_live_close((rp_live_source *)source);
}

/* For messages: a pipeline may hold a password. */
static const char *spell_input(const char *input) {
    parsed_input parsed = parse_input(input);
    return !parsed.kind || parsed.kind->is_named_by_address ? parsed.address : "a pipeline";
}

static int add_camera(rp_capture *source, const rp_capture_request *request, int index, rp_error *error) {
    const char *input = request->inputs[index];
    if (!rp_is_live_camera(input))
        return rp_fail(error, RP_ERROR_INVALID,
                       "%s is no camera, and files cannot be mixed with live cameras; run them apart", input);
    parsed_input parsed = parse_input(input);
    char name[RP_NAME_SIZE + 1];
    if (parsed.is_named)
        snprintf(name, sizeof name, "%.*s", RP_SPAN(parsed.name));
    else if (request->input_count > 1 && (!parsed.kind || parsed.kind->is_named_by_address))
        snprintf(name, sizeof name, "%s", rp_base_name(parsed.address));
    else
        snprintf(name, sizeof name, "cam%d", index);
    RP_TRY(rp_check_camera_name(name, spell_input(input), error));
    for (int i = 0; i < index; i++)
        if (strcmp(source->names[i], name) == 0)
            return rp_refuse_duplicate_name(name, spell_input(request->inputs[i]), spell_input(input), error);
    return rp_capture_add_camera(source, name, request->options, error);
}

static int make_device(live_cameras *self, int index, const char *input, rp_error *error) {
    rp_camera_thread *camera = &self->cameras[index];
    parsed_input parsed = parse_input(input);
    camera->ops = &rp_v4l2_camera;
    if (parsed.kind)
        RP_TRY(rp_module_find(parsed.kind->module, parsed.kind->entry, (void **)&camera->ops, error));
    int wake_up = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    if (wake_up < 0)
        return rp_fail(error, RP_ERROR_IO, "%s: %s; raise `ulimit -n`", spell_input(input), strerror(errno));
    if (!(camera->device = calloc(1, camera->ops->size))) {
        close(wake_up);
        return rp_fail_memory(error);
    }
    *camera->device =
        (rp_device){&self->rig, &self->rig.source.base.cameras[index], parsed.address, .wake_up = wake_up};
    return RP_OK;
}

static int open_camera(live_cameras *self, int index, const char *input, rp_error *error) {
    const rp_camera_thread *camera = &self->cameras[index];
    RP_TRY(make_device(self, index, input, error));
    rp_device *device = camera->device;
    RP_TRY(camera->ops->open(device, error));
    for (const rp_camera_thread *other = self->cameras; other < camera; other++)
        if (*device->identity && strcmp(other->device->identity, device->identity) == 0)
            return rp_fail(error, RP_ERROR_INVALID, "%s is camera %s already; give each camera once",
                           device->label, other->device->camera->name);
    return camera->ops->configure(device, error);
}

int rp_live_cameras_open(const rp_capture_request *request, rp_capture **source, rp_error *error) {
    static const rp_live_ops live_ops = {start, rp_live_release, rp_live_finish, stop, rp_live_dropped_sets};
    static const rp_capture_ops ops = {rp_live_next,    NULL,  load,     close_source,
                                       rp_live_account, place, &live_ops};
    if (request->input_count > RP_MAX_CAMERAS)
        return rp_fail(error, RP_ERROR_UNSUPPORTED, "more cameras than the limit of %d", RP_MAX_CAMERAS);
    live_cameras *self = calloc(1, sizeof *self + request->input_count * sizeof *self->cameras);
    if (!self)
        return rp_fail_memory(error);
    *source = &self->rig.source.base;
    (*source)->ops = &ops;
    self->rig.board_clock = self->rig.network_clock = (rp_hardware_clock){.lock = PTHREAD_MUTEX_INITIALIZER};
    self->rig.options = request->options;
    self->rig.log = request->log ? *request->log : (rp_log){0};
    for (int i = 0; i < request->input_count; i++)
        RP_TRY(add_camera(*source, request, i, error));
    RP_TRY(rp_capture_check_options(*source, request->options, error));
    RP_TRY(rp_live_open(&self->rig.source, request, give_back, error));
    bool can_wait = true;
    for (int i = 0; i < request->input_count; i++) {
        RP_TRY(name_failure(*source, i, open_camera(self, i, request->inputs[i], error), error));
        can_wait &= self->cameras[i].device->can_wait;
    }
    (*source)->can_wait = can_wait;
    return RP_OK;
}
