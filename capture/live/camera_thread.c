#include "capture/live/camera_thread.h"

#include <inttypes.h>
#include <sys/eventfd.h>

/* A camera has stalled once it is silent for the longest of: STALL_INTERVALS frame intervals; twice the gap
 * between its last two frames, which allows for a slow trigger; and SHORTEST_STALL, or SHORTEST_START before
 * its first frame. */
enum { STALL_INTERVALS = 4 };
#define SHORTEST_STALL RP_SECOND
#define SHORTEST_START (5 * RP_SECOND)
/* A stalled camera is restarted after this time, which then doubles, as the camera may be in a long exposure
 * or waiting for a trigger. */
#define FIRST_RESTART (10 * RP_SECOND)
#define RETRY (500 * RP_MILLISECOND)

static rp_live *live_of(const rp_camera_thread *self) {
    return self->device->rig->source.live;
}

static void begin_stream(rp_camera_thread *self) {
    self->last_frame_at = rp_now_ns();
    rp_live_begin(live_of(self), rp_device_index(self->device), self->device->facts);
}

void rp_camera_thread_give_back(rp_camera_thread *self, int buffer) {
    self->returned |= 1U << buffer;
    eventfd_write(self->device->wake_up, 1);
}

static uint32_t collect_returned(rp_camera_thread *self) {
    uint32_t returned = atomic_exchange(&self->returned, 0);
    self->lent &= ~returned;
    return returned;
}

static void warn(const rp_device *device, const char *message) {
    rp_log_write(&device->rig->log, device->rig->options->strict ? RP_FAILURE : RP_WARNING, "camera %s: %s",
                 device->camera->name, message);
}

static void lose(rp_camera_thread *self, rp_health health, rp_error *why) {
    rp_error_append(why, "; the run goes on, and takes it in again when it returns");
    if (self->health != health)
        warn(self->device, why->message);
    self->health = health;
    rp_live_lose(live_of(self), rp_device_index(self->device), health);
}

static void note_stamp(rp_camera_thread *self, rp_stamp stamp) {
    rp_live_rig *rig = self->device->rig;
    const unsigned both = 1U << RP_STAMPED_AT_END | 1U << RP_STAMPED_AT_START;
    unsigned before = atomic_fetch_or(&rig->stamps, 1U << stamp);
    if ((before & both) != both && ((before | 1U << stamp) & both) == both)
        rp_log_write(&rig->log, RP_WARNING,
                     "some cameras stamp the start of an exposure, others the end of a frame, so frames of "
                     "one instant differ by that time; allow for it in --tolerance");
    if (stamp == RP_STAMPED_BY_US && !self->is_stamped_by_us)
        rp_log_write(
            &rig->log, RP_NOTE,
            "camera %s: its timestamps are not on the monotonic clock, so the times of arrival are used",
            self->device->camera->name);
    self->is_stamped_by_us |= stamp == RP_STAMPED_BY_US;
}

static int take_frame(rp_camera_thread *self, rp_error *error) {
    rp_device *device = self->device;
    rp_delivery delivery;
    rp_stamp stamp;
    RP_TRY(self->ops->take(device, &delivery, &stamp, error));
    self->lent |= 1U << delivery.buffer;
    rp_live_deliver(live_of(self), rp_device_index(device), delivery);
    if (self->health != RP_CAMERA_WELL)
        rp_log_write(&device->rig->log, RP_NOTE, "camera %s is back, at %s", device->camera->name,
                     device->label);
    if (delivery.corrupt && rp_is_milestone(++self->corrupt_frames)) {
        rp_error_prepend(error, "corrupt frame (%" PRId64 " so far): ", self->corrupt_frames);
        warn(device, error->message);
    }
    if (!delivery.corrupt)
        note_stamp(self, stamp);
    self->health = RP_CAMERA_WELL;
    self->last_pause = self->has_delivered ? rp_now_ns() - self->last_frame_at : 0;
    self->restart_after = FIRST_RESTART;
    self->has_delivered = true;
    self->last_frame_at = rp_now_ns();
    return RP_OK;
}

/* Reports a stall. Gives RP_AGAIN if it is time to restart the camera. */
static int check_for_stall(rp_camera_thread *self, rp_error *error) {
    const rp_device *device = self->device;
    /* With no buffer to fill, the camera is not at fault. */
    if (__builtin_popcount(self->lent) == device->facts.buffers)
        self->last_frame_at = rp_now_ns();
    int64_t silence = rp_now_ns() - self->last_frame_at;
    if (silence < (self->has_delivered ? SHORTEST_STALL : SHORTEST_START) || silence < 2 * self->last_pause ||
        silence < STALL_INTERVALS * rp_live_interval(live_of(self), rp_device_index(device)))
        return RP_OK;
    if (device->rig->source.base.can_wait) {
        if (silence > SHORTEST_START && !self->was_slow)
            rp_log_write(&device->rig->log, RP_NOTE,
                         "camera %s: %s has sent no frame for %.0f s; the run waits", device->camera->name,
                         device->label, 1e-9 * (double)silence);
        self->was_slow |= silence > SHORTEST_START;
        return RP_OK;
    }
    if (self->health == RP_CAMERA_WELL) {
        rp_error_set(error, "%s has stalled: no frame for %.1f s", device->label, 1e-9 * (double)silence);
        lose(self, RP_CAMERA_STALLED, error);
    }
    if (silence < self->restart_after || device->can_wait || device->is_triggered)
        return RP_OK;
    self->restart_after *= 2;
    return RP_AGAIN;
}

/* Until the rig stops, the stream ends or fails, or the camera is due for a restart. */
static int take_frames(rp_camera_thread *self, rp_error *error) {
    while (!self->device->rig->stopping) {
        for (uint32_t returned = collect_returned(self); returned; returned &= returned - 1)
            RP_TRY(self->ops->queue(self->device, __builtin_ctz(returned), error));
        int status = take_frame(self, error);
        RP_TRY(status == RP_AGAIN ? check_for_stall(self, error) : status);
    }
    return RP_OK;
}

/* Reopens the camera. Its frames must come back first, as a device can reappear only once nothing of it is
 * open or mapped. */
static void recover(rp_camera_thread *self) {
    rp_device *device = self->device;
    const atomic_bool *stopping = &device->rig->stopping;
    for (collect_returned(self); self->lent && !*stopping; collect_returned(self))
        rp_device_wait(device, -1, INT64_MAX);
    rp_reopen_step step, last_step = RP_NOT_TRIED;
    for (int status, last_status = RP_OK;; last_step = step, last_status = status) {
        self->ops->disconnect(device);
        for (int64_t until = rp_now_ns() + RETRY; rp_now_ns() < until && !*stopping;)
            rp_device_wait(device, -1, until);
        if (*stopping)
            return;
        rp_error why;
        if ((status = self->ops->reopen(device, &step, &why)) == RP_OK)
            break;
        if (step != last_step || status != last_status) /* one note for each cause */
            rp_log_write(&device->rig->log, RP_NOTE, "camera %s is still away: %s", device->camera->name,
                         why.message);
    }
    begin_stream(self);
}

/* `why` is NULL at the stream's proper end. */
static void retire(const rp_camera_thread *self, const rp_error *why) {
    const rp_device *device = self->device;
    if (why)
        rp_log_write(&device->rig->log, RP_FAILURE, "camera %s: %s", device->camera->name, why->message);
    else if (device->rig->source.base.camera_count > 1 && !device->rig->source.base.can_wait)
        rp_log_write(&device->rig->log, RP_NOTE, "camera %s: its stream has ended", device->camera->name);
    rp_live_retire(live_of(self), rp_device_index(device), why != NULL);
}

static void *run_camera(void *argument) {
    rp_camera_thread *self = argument;
    const rp_device *device = self->device;
    /* Frames that come during a pause are thrown away. */
    while (device->can_wait && !device->rig->stopping && rp_live_is_paused(live_of(self)))
        rp_device_wait(device, -1, rp_now_ns() + RP_MILLISECOND);
    while (!device->rig->stopping) {
        rp_error why;
        int status = take_frames(self, &why);
        if (status == RP_END || (status < 0 && device->can_wait)) {
            retire(self, status < 0 ? &why : NULL);
            break;
        }
        if (status < 0)
            lose(self, RP_CAMERA_LOST, &why);
        recover(self);
    }
    return NULL;
}

int rp_camera_thread_start(rp_camera_thread *self, rp_backend *backend, rp_error *error) {
    self->restart_after = FIRST_RESTART;
    RP_TRY(self->ops->start(self->device, backend, error));
    begin_stream(self);
    RP_TRY(rp_start_thread(&self->thread, run_camera, self, error));
    self->is_running = true;
    return RP_OK;
}

void rp_camera_thread_join(rp_camera_thread *self) {
    if (!self->is_running)
        return;
    eventfd_write(self->device->wake_up, 1);
    pthread_join(self->thread, NULL);
    self->is_running = false;
}
