#include "capture/live/paced.h"

#include "capture/live/live.h"
#include "capture/synthetic_frames.h"
#include "core/system.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { PICTURES = 4, BUFFERS = 16 };

typedef struct paced_camera {
    rp_buffer pictures[PICTURES];
    /* A buffer has no memory of its own, only the number of a picture. */
    int picture_in[BUFFERS];
    atomic_uint buffers_in_use; /* a bit each */
    int64_t next_frame, missed;
} paced_camera;

typedef struct paced {
    rp_live_source source;
    rp_backend *backend;
    pthread_t thread;
    bool has_thread;
    atomic_bool stopping;
    paced_camera cameras[];
} paced;

static void give_back(rp_capture *source, int camera, int buffer) {
    ((paced *)source)->cameras[camera].buffers_in_use &= ~(1U << buffer);
}

static int64_t time_of_frame(const paced *self, int camera, int64_t frame) {
    return llround((double)frame * 1e9 / self->source.base.cameras[camera].options.fps);
}

static void expose(paced *self, int index, int64_t time) {
    paced_camera *camera = &self->cameras[index];
    int picture = (int)(camera->next_frame++ % PICTURES), buffer = __builtin_ctz(~camera->buffers_in_use);
    if (buffer == BUFFERS) {
        camera->missed++;
        return;
    }
    camera->buffers_in_use |= 1U << buffer;
    camera->picture_in[buffer] = picture;
    rp_live_deliver(self->source.live, index,
                    (rp_delivery){.buffer = buffer, .time = time, .missed = camera->missed});
    camera->missed = 0;
}

/* All cameras share one clock, as with a common trigger. */
static void *run_clock(void *argument) {
    paced *self = argument;
    /* Set 0 is always the first picture. */
    while (!self->stopping && rp_live_is_paused(self->source.live))
        rp_sleep_until(rp_now_ns() + RP_MILLISECOND);
    for (int64_t start = rp_now_ns(), now = start; !self->stopping;) {
        int64_t next = now + 50 * RP_MILLISECOND;
        for (int i = 0; i < self->source.base.camera_count; i++) {
            if (start + time_of_frame(self, i, self->cameras[i].next_frame) <= now)
                expose(self, i, now);
            int64_t due = start + time_of_frame(self, i, self->cameras[i].next_frame);
            next = due < next ? due : next;
        }
        /* After a stall it makes up for lost time at four times its rate: no camera sends all at once. */
        int64_t rest = (next - now) / 4, earliest = rest >= RP_MILLISECOND ? rp_now_ns() + rest : 0;
        rp_sleep_until(next > earliest ? next : earliest);
        now = next;
    }
    return NULL;
}

static int paint_pictures(paced *self, int camera, rp_error *error) {
    const rp_layout *layout = &self->source.base.cameras[camera].layout;
    for (int i = 0; self->backend && i < PICTURES; i++) {
        rp_buffer *picture = &self->cameras[camera].pictures[i];
        RP_TRY(rp_buffer_reserve(self->backend, picture, RP_MEMORY_HOST, rp_layout_bytes(layout), error));
        rp_synthetic_paint(&(rp_image){*layout, rp_layout_pitch(layout), picture->host}, camera, i);
    }
    return RP_OK;
}

static int start(rp_capture *source, rp_backend *backend, rp_error *error) {
    paced *self = (paced *)source;
    self->backend = backend;
    for (int i = 0; i < source->camera_count; i++) {
        RP_TRY(paint_pictures(self, i, error));
        rp_live_begin(self->source.live, i,
                      (rp_stream_facts){BUFFERS, time_of_frame(self, i, 1), backend != NULL});
    }
    RP_TRY(rp_start_thread(&self->thread, run_clock, self, error));
    self->has_thread = true;
    return RP_OK;
}

static void stop(rp_capture *source) {
    paced *self = (paced *)source;
    rp_live_abandon(source);
    self->stopping = true;
    if (self->has_thread)
        pthread_join(self->thread, NULL);
    self->has_thread = false;
    for (int i = 0; i < source->camera_count * PICTURES; i++)
        rp_buffer_release(self->backend, &self->cameras[i / PICTURES].pictures[i % PICTURES]);
}

static int load(rp_capture *source, int camera, const rp_frame_ref *ref, const rp_frame_target *target,
                rp_error *error) {
    return rp_synthetic_load(source, camera, ((paced *)source)->cameras[camera].picture_in[ref->index],
                             target, error);
}

static int place(rp_capture *source, int camera, const rp_frame_ref *ref, rp_frameset *set, rp_error *error) {
    const paced_camera *from = &((paced *)source)->cameras[camera];
    const rp_buffer *picture = &from->pictures[from->picture_in[ref->index]];
    return picture->host ? rp_frameset_lend(set, camera, &source->cameras[camera].layout, picture, error)
                         : RP_AGAIN;
}

static void close_paced(rp_capture *source) {
    rp_live_close((rp_live_source *)source);
}

int rp_pace_synthetic(const rp_capture_request *request, rp_capture **source, rp_error *error) {
    static const rp_live_ops live_ops = {start, rp_live_release, rp_live_finish, stop, rp_live_dropped_sets};
    static const rp_capture_ops ops = {rp_live_next,    NULL,  load,     close_paced,
                                       rp_live_account, place, &live_ops};
    paced *self = calloc(1, sizeof *self + (*source)->camera_count * sizeof *self->cameras);
    if (!self)
        return rp_fail_memory(error);
    rp_capture *base = &self->source.base;
    *base = **source;
    base->ops = &ops;
    free(*source);
    *source = base;
    for (rp_camera *camera = base->cameras; camera < base->cameras + base->camera_count; camera++) {
        if (camera->options.fps <= 0)
            return rp_fail(error, RP_ERROR_INVALID,
                           "synthetic camera %s has no rate, as others do; add --fps N for all",
                           camera->name);
        snprintf(camera->origin, sizeof camera->origin, "synthetic at %g fps", camera->options.fps);
    }
    return rp_live_open(&self->source, request, give_back, error);
}
