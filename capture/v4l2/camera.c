#include "capture/v4l2/camera.h"

#include "capture/on_device.h"
#include "capture/v4l2/controls.h"
#include "capture/v4l2/negotiate.h"
#include "capture/v4l2/stream.h"
#include "capture/v4l2/tegra.h"
#include "core/path.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

enum { VIDEO_MAJOR = 81 };

typedef struct v4l2_camera {
    rp_device base;
    int rank;
    rp_v4l2_device device;
    rp_v4l2_mode mode;
    rp_v4l2_stream stream;
    bool has_delivered;
} v4l2_camera;

bool rp_is_v4l2(const char *path) {
    struct stat node;
    if (stat(path, &node) == 0)
        return S_ISCHR(node.st_mode) && major(node.st_rdev) == VIDEO_MAJOR;
    return strncmp(path, "/dev/video", strlen("/dev/video")) == 0 ||
           strncmp(path, "/dev/v4l/", strlen("/dev/v4l/")) == 0;
}

static int open_camera(rp_device *base, rp_error *error) {
    v4l2_camera *camera = (v4l2_camera *)base;
    camera->device.descriptor = -1;
    camera->stream =
        (rp_v4l2_stream){.device = &camera->device, .mode = &camera->mode, .clock = &base->rig->board_clock};
    RP_TRY(rp_v4l2_device_open(&camera->device, base->address, error));
    camera->rank = rp_v4l2_rank(&camera->device);
    memcpy(base->label, camera->device.path, sizeof base->label);
    char *node = rp_path_resolve(base->address); /* udev's links give a node further names */
    snprintf(base->identity, sizeof base->identity, "%s", node ? node : base->address);
    free(node);
    return RP_OK;
}

static int set_up(v4l2_camera *camera, const rp_camera_options *wanted, const rp_log *log, rp_v4l2_mode *mode,
                  rp_error *error) {
    bool is_tegra = camera->device.quirks.tegra_controls;
    unsigned unset = is_tegra ? rp_tegra_prepare(&camera->device) : 0;
    RP_TRY(rp_v4l2_negotiate(&camera->device, wanted, log, mode, error));
    if (is_tegra)
        rp_tegra_enable_controls(&camera->device, unset);
    const char *setting;
    for (int i = 0; (setting = rp_options_control(camera->base.rig->options, camera->base.camera->name, i));
         i++)
        RP_TRY(rp_v4l2_set_control(&camera->device, setting, log, error));
    /* A control can change the format, as a flip does a mosaic's order, or the rate. */
    return wanted->control_count || is_tegra ? rp_v4l2_negotiate(&camera->device, wanted, NULL, mode, error)
                                             : RP_OK;
}

/* Brings left-aligned samples down to the format's counts, unless the options describe the 16-bit words
 * themselves: --shift counts from those, and a white in their top half leaves them as they are. */
static void describe_alignment(rp_camera *own, const rp_pixel_format *format) {
    if (!format || format->packing->unpack != rp_unpack_u16le)
        return;
    int spare_bits = 16 - format->bits;
    own->layout.white *= 1 << spare_bits;
    if (!own->options.shift && own->options.white <= INT16_MAX)
        own->options.shift = spare_bits;
}

/* After a camera was replugged, this may differ from what it offered at first. */
static rp_coding packet_of(const v4l2_camera *camera) {
    return rp_packet_of(camera->base.camera, rp_v4l2_packet(&camera->mode.format));
}

static int configure(rp_device *base, rp_error *error) {
    v4l2_camera *camera = (v4l2_camera *)base;
    rp_camera *own = base->camera;
    const rp_v4l2_mode *mode = &camera->mode;
    RP_TRY(set_up(camera, &own->options, &base->rig->log, &camera->mode, error));
    own->layout = mode->layout;
    own->stored_bits = mode->format.plain ? mode->format.plain->bits : 8;
    if (camera->device.quirks.left_aligned)
        describe_alignment(own, mode->format.plain);
    own->packet = packet_of(camera);
    if (mode->format.kind == RP_V4L2_MJPEG)
        rp_expect_mjpeg(own);
    return rp_describe_device(base, rp_v4l2_format_name(mode->format.code).text, mode->interval, error);
}

static int start(rp_device *base, rp_backend *backend, rp_error *error) {
    v4l2_camera *camera = (v4l2_camera *)base;
    rp_v4l2_stream *stream = &camera->stream;
    stream->backend = backend;
    stream->packet = base->rig->source.base.places_packets ? packet_of(camera) : RP_PIXELS;
    const rp_camera_options *options = &base->camera->options;
    /* Zero copy gives the buffer away, but a held frame is needed again, and --shift rewrites the frame
     * anyway. */
    bool could_be_direct = rp_v4l2_suits_frameset(stream) && !options->hold && !options->shift;
    if (options->io == RP_IO_USERPTR && !could_be_direct)
        return rp_fail(
            error, RP_ERROR_INVALID,
            "--io userptr needs little-endian 16-bit words or a format that the GPU unpacks, rows of "
            "a multiple of %d pixels in one buffer, and neither --hold nor a shift; leave it out",
            RP_ROW_PIXELS);
    bool direct = could_be_direct && stream->backend && options->io != RP_IO_MMAP;
    int status = rp_v4l2_stream_start(stream, direct ? V4L2_MEMORY_USERPTR : V4L2_MEMORY_MMAP, error);
    if (status != RP_OK && direct && options->io == RP_IO_AUTO) {
        if (!camera->has_delivered) /* later, freeing pinned memory would hold up the device */
            rp_v4l2_stream_free(stream);
        status = rp_v4l2_stream_start(stream, V4L2_MEMORY_MMAP, error);
    }
    RP_TRY(status);
    base->facts =
        (rp_stream_facts){stream->count, camera->mode.interval, stream->memory == V4L2_MEMORY_USERPTR};
    return RP_OK;
}

static int take(rp_device *base, rp_delivery *delivery, rp_stamp *stamp, rp_error *error) {
    v4l2_camera *camera = (v4l2_camera *)base;
    /* Without a buffer to fill, some drivers report an error. */
    int events = rp_device_wait(base, camera->stream.with_driver ? camera->device.descriptor : -1, INT64_MAX);
    int status = events ? rp_v4l2_stream_take(&camera->stream, delivery, stamp, error) : RP_AGAIN;
    if (status == RP_AGAIN && events & (POLLERR | POLLHUP | POLLNVAL))
        return rp_fail(error, RP_ERROR_IO, "%s: the driver reports an error", camera->device.path);
    camera->has_delivered |= status == RP_OK;
    return status;
}

static int queue(rp_device *base, int buffer, rp_error *error) {
    return rp_v4l2_stream_queue(&((v4l2_camera *)base)->stream, buffer, error);
}

static int load(const rp_device *base, int index, const rp_frame_target *target, rp_image *image,
                rp_error *error) {
    const v4l2_camera *camera = (const v4l2_camera *)base;
    const rp_v4l2_buffer *buffer = &camera->stream.buffers[index];
    if (camera->mode.format.kind == RP_V4L2_MJPEG &&
        rp_decode_mjpeg_on_device(target, rp_device_index(base), &base->camera->layout, buffer->planes[0],
                                  buffer->size))
        return RP_OK;
    RP_TRY(rp_reserve_frame(target, rp_device_index(base), base->camera->layout, packet_of(camera), image,
                            error));
    return rp_v4l2_decode(&camera->mode, buffer->planes, buffer->size, image, error);
}

static rp_buffer *pinned(rp_device *base, int index, rp_coding *coding) {
    rp_v4l2_stream *stream = &((v4l2_camera *)base)->stream;
    rp_v4l2_buffer *buffer = &stream->buffers[index];
    *coding = stream->packet;
    return buffer->planes[0] == buffer->pinned.host ? &buffer->pinned : NULL;
}

static void disconnect(rp_device *base) {
    v4l2_camera *camera = (v4l2_camera *)base;
    rp_v4l2_stream_stop(&camera->stream);
    rp_v4l2_device_close(&camera->device);
}

static int reopen(rp_device *base, rp_reopen_step *step, rp_error *error) {
    v4l2_camera *camera = (v4l2_camera *)base;
    *step = RP_FINDING;
    RP_TRY(rp_v4l2_device_find(&camera->device, camera->rank, error));
    memcpy(base->label, camera->device.path, sizeof base->label);
    rp_v4l2_name format = rp_v4l2_format_name(camera->mode.format.code);
    rp_camera_options same = base->camera->options;
    /* With controls the format may be on offer only once they are set, so it is chosen as it was at first.
     * That fails where the choice went by how the camera was left, which a replugged one has forgotten. */
    bool was_kept = camera->device.quirks.keeps_format;
    same.pixel_format = same.control_count && !was_kept ? same.pixel_format : format.text;
    if (was_kept && camera->mode.interval)
        same.fps = 1e9 / (double)camera->mode.interval;
    same.width = camera->mode.layout.width;
    same.height = camera->mode.layout.height;
    rp_v4l2_mode mode;
    *step = RP_SETTING_UP;
    RP_TRY(set_up(camera, &same, NULL, &mode, error));
    *step = RP_COMPARING;
    if (!rp_layout_equal(&mode.layout, &camera->mode.layout))
        return rp_fail(error, RP_ERROR_IO, "%s now gives %s, not %s; name one with --pixel-format",
                       camera->device.path, rp_v4l2_format_name(mode.format.code).text, format.text);
    camera->mode = mode;
    *step = RP_STARTING;
    return start(base, camera->stream.backend, error);
}

static void close_camera(rp_device *base) {
    rp_v4l2_stream_free(&((v4l2_camera *)base)->stream);
}

const rp_device_ops rp_v4l2_camera = {
    .size = sizeof(v4l2_camera),
    .open = open_camera,
    .configure = configure,
    .start = start,
    .take = take,
    .queue = queue,
    .load = load,
    .pinned = pinned,
    .disconnect = disconnect,
    .reopen = reopen,
    .close = close_camera,
};
