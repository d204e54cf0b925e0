#include "capture/v4l2/camera.h"

#include "capture/camera.h"
#include "capture/v4l2/controls.h"
#include "capture/v4l2/negotiate.h"
#include "capture/v4l2/tegra.h"
#include "core/system.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* A camera has stalled once it is silent for the longest of: STALL_INTERVALS frame intervals; twice the gap
 * between its last two frames, which allows for a slow trigger; and SHORTEST_STALL, or SHORTEST_START before
 * its first frame. */
enum { STALL_INTERVALS = 4, POLL_MS = 100 };
#define SHORTEST_STALL RP_SECOND
#define SHORTEST_START (5 * RP_SECOND)
/* A stalled camera is restarted after this time, which then doubles, as the camera may be in a long exposure
 * or waiting for a trigger. */
#define FIRST_RESTART (10 * RP_SECOND)
#define RETRY (500 * RP_MILLISECOND)

static rp_camera *described(const rp_v4l2_camera *camera) {
    return &camera->rig->source.base.cameras[camera->index];
}

int rp_v4l2_camera_open(rp_v4l2_camera *camera, rp_v4l2_rig *rig, int index, const char *path,
                        rp_error *error) {
    camera->rig = rig;
    camera->index = index;
    camera->device.descriptor = -1;
    camera->stream = (rp_v4l2_stream){.device = &camera->device, .mode = &camera->mode, .clock = &rig->clock};
    camera->restart_after = FIRST_RESTART;
    camera->wake_up = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    if (camera->wake_up < 0)
        return rp_fail(error, RP_ERROR_IO, "%s: %s; raise `ulimit -n`", path, strerror(errno));
    RP_TRY(rp_v4l2_device_open(&camera->device, path, error));
    camera->rank = rp_v4l2_rank(&camera->device);
    return RP_OK;
}

static int set_up(rp_v4l2_camera *camera, const rp_camera_options *wanted, const rp_log *log,
                  rp_v4l2_mode *mode, rp_error *error) {
    bool is_tegra = camera->device.quirks.tegra_controls;
    unsigned unset = is_tegra ? rp_tegra_prepare(&camera->device) : 0;
    RP_TRY(rp_v4l2_negotiate(&camera->device, wanted, log, mode, error));
    if (is_tegra)
        rp_tegra_enable_controls(&camera->device, unset);
    const char *setting;
    for (int i = 0; (setting = rp_options_control(camera->rig->options, described(camera)->name, i)); i++)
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

int rp_v4l2_camera_configure(rp_v4l2_camera *camera, rp_error *error) {
    rp_camera *own = described(camera);
    const rp_v4l2_mode *mode = &camera->mode;
    RP_TRY(set_up(camera, &own->options, &camera->rig->log, &camera->mode, error));
    own->layout = mode->layout;
    own->stored_bits = mode->format.plain ? mode->format.plain->bits : 8;
    if (camera->device.quirks.left_aligned)
        describe_alignment(own, mode->format.plain);
    int used = snprintf(own->origin, sizeof own->origin, "%.56s, %s", camera->device.path,
                        rp_v4l2_format_name(mode->format.code).text);
    if (mode->interval)
        snprintf(own->origin + used, sizeof own->origin - used, " at %.4g fps", 1e9 / (double)mode->interval);
    return rp_apply_camera_options(own, &own->layout, error);
}

static int start_stream(rp_v4l2_camera *camera, rp_error *error) {
    rp_v4l2_stream *stream = &camera->stream;
    const rp_camera_options *options = &described(camera)->options;
    /* Zero copy gives the buffer away, but a held frame is needed again, and --shift rewrites the frame
     * anyway. */
    bool could_be_direct = rp_v4l2_suits_frameset(&camera->mode) && !options->hold && !options->shift;
    if (options->io == RP_IO_USERPTR && !could_be_direct)
        return rp_fail(error, RP_ERROR_INVALID,
                       "--io userptr needs little-endian 16-bit words at a stride of %zu, and neither --hold "
                       "nor a shift; leave it out",
                       rp_layout_pitch(&camera->mode.layout));
    bool direct = could_be_direct && stream->backend && options->io != RP_IO_MMAP;
    int status = rp_v4l2_stream_start(stream, direct ? V4L2_MEMORY_USERPTR : V4L2_MEMORY_MMAP, error);
    if (status != RP_OK && direct && options->io == RP_IO_AUTO) {
        if (!camera->has_delivered) /* later, freeing pinned memory would hold up the device */
            rp_v4l2_stream_free(stream);
        status = rp_v4l2_stream_start(stream, V4L2_MEMORY_MMAP, error);
    }
    RP_TRY(status);
    camera->last_frame_at = rp_now_ns();
    rp_live_begin(
        camera->rig->source.live, camera->index,
        (rp_stream_facts){stream->count, camera->mode.interval, stream->memory == V4L2_MEMORY_USERPTR});
    return RP_OK;
}

void rp_v4l2_camera_give_back(rp_v4l2_camera *camera, int buffer) {
    camera->returned |= 1U << buffer;
    eventfd_write(camera->wake_up, 1);
}

/* Waits up to POLL_MS for a wake-up, and for the camera too if `listening`. Returns the camera's poll
 * events. */
static int poll_camera(rp_v4l2_camera *camera, bool listening) {
    struct pollfd watched[] = {{camera->wake_up, POLLIN, 0},
                               {listening ? camera->device.descriptor : -1, POLLIN, 0}};
    poll(watched, 2, POLL_MS);
    eventfd_t count;
    if (watched[0].revents)
        eventfd_read(camera->wake_up, &count);
    return watched[1].revents;
}

static uint32_t collect_returned(rp_v4l2_camera *camera) {
    uint32_t returned = atomic_exchange(&camera->returned, 0);
    camera->lent &= ~returned;
    return returned;
}

static void warn(const rp_v4l2_camera *camera, const char *message) {
    rp_log_write(&camera->rig->log, camera->rig->options->strict ? RP_FAILURE : RP_WARNING, "camera %s: %s",
                 described(camera)->name, message);
}

static void lose(rp_v4l2_camera *camera, rp_health health, rp_error *why) {
    rp_error_append(why, "; the run goes on, and takes it in again when it returns");
    if (camera->health != health)
        warn(camera, why->message);
    camera->health = health;
    rp_live_lose(camera->rig->source.live, camera->index, health);
}

static void note_stamp(rp_v4l2_camera *camera, rp_v4l2_stamp stamp) {
    const unsigned both = 1U << RP_STAMPED_AT_END | 1U << RP_STAMPED_AT_START;
    unsigned before = atomic_fetch_or(&camera->rig->stamps, 1U << stamp);
    if ((before & both) != both && ((before | 1U << stamp) & both) == both)
        rp_log_write(&camera->rig->log, RP_WARNING,
                     "some cameras stamp the start of an exposure, others the end of a frame, so frames of "
                     "one instant differ by that time; allow for it in --tolerance");
    if (stamp == RP_STAMPED_BY_US && !camera->is_stamped_by_us)
        rp_log_write(
            &camera->rig->log, RP_NOTE,
            "camera %s: its timestamps are not on the monotonic clock, so the times of arrival are used",
            described(camera)->name);
    camera->is_stamped_by_us |= stamp == RP_STAMPED_BY_US;
}

static int take_frame(rp_v4l2_camera *camera, rp_error *error) {
    rp_delivery delivery;
    rp_v4l2_stamp stamp;
    RP_TRY(rp_v4l2_stream_take(&camera->stream, &delivery, &stamp, error));
    camera->lent |= 1U << delivery.buffer;
    rp_live_deliver(camera->rig->source.live, camera->index, delivery);
    if (camera->health != RP_CAMERA_WELL)
        rp_log_write(&camera->rig->log, RP_NOTE, "camera %s is back, at %s", described(camera)->name,
                     camera->device.path);
    if (delivery.corrupt && rp_is_milestone(++camera->corrupt_frames)) {
        rp_error_prepend(error, "corrupt frame (%" PRId64 " so far): ", camera->corrupt_frames);
        warn(camera, error->message);
    }
    if (!delivery.corrupt)
        note_stamp(camera, stamp);
    camera->health = RP_CAMERA_WELL;
    camera->last_pause = camera->has_delivered ? rp_now_ns() - camera->last_frame_at : 0;
    camera->restart_after = FIRST_RESTART;
    camera->has_delivered = true;
    camera->last_frame_at = rp_now_ns();
    return RP_OK;
}

/* Reports a stall. Gives RP_END if it is time to restart the camera. */
static int check_for_stall(rp_v4l2_camera *camera, rp_error *error) {
    if (!camera->stream.with_driver) /* the driver has no buffer to fill, so the camera is not at fault */
        camera->last_frame_at = rp_now_ns();
    int64_t silence = rp_now_ns() - camera->last_frame_at;
    if (silence < (camera->has_delivered ? SHORTEST_STALL : SHORTEST_START) ||
        silence < 2 * camera->last_pause ||
        silence < STALL_INTERVALS * rp_live_interval(camera->rig->source.live, camera->index))
        return RP_OK;
    if (camera->health == RP_CAMERA_WELL) {
        rp_error_set(error, "%s has stalled: no frame for %.1f s", camera->device.path,
                     1e-9 * (double)silence);
        lose(camera, RP_CAMERA_STALLED, error);
    }
    if (silence < camera->restart_after)
        return RP_OK;
    camera->restart_after *= 2;
    return RP_END;
}

static int take_frames(rp_v4l2_camera *camera, rp_error *error) {
    while (!camera->rig->stopping) {
        for (uint32_t returned = collect_returned(camera); returned; returned &= returned - 1)
            RP_TRY(rp_v4l2_stream_queue(&camera->stream, __builtin_ctz(returned), error));
        /* Without a buffer to fill, some drivers report an error. */
        int events = poll_camera(camera, camera->stream.with_driver != 0);
        int status = events ? take_frame(camera, error) : RP_AGAIN;
        if (status == RP_AGAIN && events & (POLLERR | POLLHUP | POLLNVAL))
            return rp_fail(error, RP_ERROR_IO, "%s: the driver reports an error", camera->device.path);
        RP_TRY(status == RP_AGAIN ? check_for_stall(camera, error) : status);
    }
    return RP_END;
}

/* How far an attempt to reopen a camera got. */
typedef enum reopen_step { NOT_TRIED, FINDING, SETTING_UP, COMPARING, STARTING } reopen_step;

static int reopen(rp_v4l2_camera *camera, reopen_step *step, rp_error *error) {
    *step = FINDING;
    RP_TRY(rp_v4l2_device_find(&camera->device, camera->rank, error));
    rp_v4l2_name format = rp_v4l2_format_name(camera->mode.format.code);
    rp_camera_options same = described(camera)->options;
    /* With controls the format may be on offer only once they are set, so it is chosen as it was at first.
     * That fails where the choice went by how the camera was left, which a replugged one has forgotten. */
    bool was_kept = camera->device.quirks.keeps_format;
    same.pixel_format = same.control_count && !was_kept ? same.pixel_format : format.text;
    if (was_kept && camera->mode.interval)
        same.fps = 1e9 / (double)camera->mode.interval;
    same.width = camera->mode.layout.width;
    same.height = camera->mode.layout.height;
    rp_v4l2_mode mode;
    *step = SETTING_UP;
    RP_TRY(set_up(camera, &same, NULL, &mode, error));
    *step = COMPARING;
    if (!rp_layout_equal(&mode.layout, &camera->mode.layout))
        return rp_fail(error, RP_ERROR_IO, "%s now gives %s, not %s; name one with --pixel-format",
                       camera->device.path, rp_v4l2_format_name(mode.format.code).text, format.text);
    camera->mode = mode;
    *step = STARTING;
    return start_stream(camera, error);
}

/* Reopens the camera. Its frames must come back first, as a device can reappear only once nothing of it is
 * open or mapped. */
static void recover(rp_v4l2_camera *camera) {
    for (collect_returned(camera); camera->lent && !camera->rig->stopping; collect_returned(camera))
        poll_camera(camera, false);
    rp_v4l2_stream_stop(&camera->stream);
    reopen_step step, last_step = NOT_TRIED;
    for (int status, last_status = RP_OK;; last_step = step, last_status = status) {
        rp_v4l2_device_close(&camera->device);
        for (int64_t until = rp_now_ns() + RETRY; rp_now_ns() < until && !camera->rig->stopping;)
            poll_camera(camera, false);
        rp_error why;
        if (camera->rig->stopping || (status = reopen(camera, &step, &why)) == RP_OK)
            return;
        if (step != last_step || status != last_status) /* one note for each cause */
            rp_log_write(&camera->rig->log, RP_NOTE, "camera %s is still away: %s", described(camera)->name,
                         why.message);
    }
}

static void *run_camera(void *argument) {
    rp_v4l2_camera *camera = argument;
    while (!camera->rig->stopping) {
        rp_error why;
        if (take_frames(camera, &why) < 0)
            lose(camera, RP_CAMERA_LOST, &why);
        recover(camera);
    }
    return NULL;
}

int rp_v4l2_camera_start(rp_v4l2_camera *camera, rp_backend *backend, rp_error *error) {
    camera->stream.backend = backend;
    RP_TRY(start_stream(camera, error));
    RP_TRY(rp_start_thread(&camera->thread, run_camera, camera, error));
    camera->has_thread = true;
    return RP_OK;
}

void rp_v4l2_camera_close(rp_v4l2_camera *camera) {
    if (!camera->rig)
        return;
    if (camera->has_thread) {
        eventfd_write(camera->wake_up, 1);
        pthread_join(camera->thread, NULL);
    }
    rp_v4l2_stream_stop(&camera->stream);
    rp_v4l2_device_close(&camera->device);
    rp_v4l2_stream_free(&camera->stream);
    if (camera->wake_up >= 0)
        close(camera->wake_up);
    camera->rig = NULL;
}
