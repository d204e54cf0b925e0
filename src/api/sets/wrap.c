/* The public call that makes a set of the caller's memory. */
#include "api/sets/set.h"
#include "capture/camera.h"
#include "exec/open.h"
#include "kernels/engine/repack.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A frame on its way in. */
typedef struct arrival {
    rp_repacking job;
    enum { IN_PLACE, BY_HOST, BY_DEVICE } way;
} arrival;

/* What a context keeps for rp_set_wrap: a back end, and the sets that have come back. */
typedef struct rp_wrapper {
    rp_pool *pool;
    rp_backend *backend;
    rp_set_pool *sets;
    arrival arrivals[RP_MAX_CAMERAS];
} rp_wrapper;

static void close_wrapper(rp_wrapper *wrapper) {
    if (!wrapper)
        return;
    rp_set_pool_close(wrapper->sets);
    rp_backend_close(wrapper->backend);
    rp_pool_close(wrapper->pool);
    free(wrapper);
}

static int open_wrapper(rp_context *context, rp_error *error) {
    rp_wrapper *wrapper = calloc(1, sizeof *wrapper);
    int status =
        wrapper ? rp_pool_open((int)context->options.threads, &wrapper->pool, error) : rp_fail_memory(error);
    if (status == RP_OK)
        status = rp_open_backend(&context->options, wrapper->pool, &context->log, &wrapper->backend, error);
    if (status == RP_OK)
        status = rp_set_pool_open(context, wrapper->backend, NULL, &wrapper->sets, error);
    if (status != RP_OK) {
        close_wrapper(wrapper);
        return status;
    }
    context->wrapper = wrapper;
    context->close_wrapper = close_wrapper;
    return RP_OK;
}

static int find_layout(const rp_view *view, const rp_camera *camera, rp_layout *layout, rp_error *error) {
    if (view->type != RP_U8 && view->type != RP_U16 && view->type != RP_F32)
        return rp_fail(error, RP_ERROR_INVALID, "its type is %d; give RP_U8, RP_U16 or RP_F32", view->type);
    if (view->location != RP_IN_HOST && view->location != RP_IN_DEVICE)
        return rp_fail(error, RP_ERROR_INVALID, "its location is %d; give RP_IN_HOST or RP_IN_DEVICE",
                       view->location);
    if (view->bayer < RP_BAYER_NONE || view->bayer > RP_BAYER_BGGR || (view->bayer && view->channels != 1))
        return rp_fail(error, RP_ERROR_INVALID,
                       "its pattern must be an rp_bayer, and a mosaic has one channel");
    if (!(view->white >= 0 && view->white <= 1e30))
        return rp_fail(error, RP_ERROR_INVALID, "its white is %g; give a positive number, or 0", view->white);
    RP_TRY(rp_check_size(view->width, view->height, view->channels, error));
    bool eight_bit = view->type == RP_U8;
    *layout = (rp_layout){view->width,
                          view->height,
                          view->channels,
                          eight_bit ? RP_U16 : view->type,
                          .eight_bit = eight_bit,
                          .white = eight_bit ? 255 : 65535,
                          .white_source = eight_bit ? RP_WHITE_OF_SOURCE : RP_WHITE_OF_CONTAINER};
    RP_TRY(rp_apply_camera_options(camera, layout, error));
    layout->bayer = view->bayer ? (rp_bayer)view->bayer : layout->bayer;
    layout->white_source = view->white > 0 ? RP_WHITE_OF_USER : layout->white_source;
    layout->white = view->white > 0 ? view->white : layout->white;
    return RP_OK;
}

static int check_extent(rp_backend *backend, const rp_repacking *job, bool on_device, rp_error *error) {
    const unsigned counts[3] = {job->height, job->width, job->channels};
    long long before = 0, after = RP_TYPE_SIZE(job->type);
    for (int i = 0; i < 3; i++) {
        if (counts[i] > 1 && fabs((double)job->strides[i]) > 0x1p42)
            return rp_fail(error, RP_ERROR_INVALID, "a stride of %lld bytes is beyond any memory",
                           job->strides[i]);
        *(job->strides[i] < 0 ? &before : &after) += (counts[i] - 1) * job->strides[i];
    }
    return backend->ops->check_memory(backend, job->from + before, after - before, on_device, error);
}

static bool has_dense_rows(const rp_repacking *job) {
    return job->type != RP_U8 && !job->shift &&
           job->strides[1] == (long long)job->channels * RP_TYPE_SIZE(job->type) &&
           (job->channels == 1 || job->strides[2] == RP_TYPE_SIZE(job->type));
}

static int receive(const rp_view *view, const rp_camera *camera, rp_frameset *frames, int index, arrival *own,
                   rp_error *error) {
    rp_layout layout;
    RP_TRY(find_layout(view, camera, &layout, error));
    long long pixel = (long long)view->channels * RP_TYPE_SIZE(view->type);
    rp_repacking *job = &own->job;
    *job = (rp_repacking){view->data,
                          NULL,
                          {view->width * pixel, pixel, RP_TYPE_SIZE(view->type)},
                          rp_layout_pitch(&layout),
                          view->width,
                          view->height,
                          view->channels,
                          view->type,
                          camera->options.shift};
    for (int i = 0; view->strided && i < 3; i++)
        job->strides[i] = view->strides[i];
    bool on_device = view->location == RP_IN_DEVICE, on_gpu = frames->backend->gpu >= 0;
    RP_TRY(check_extent(frames->backend, job, on_device, error));

    rp_frame *frame = &frames->frames[index];
    bool fits = has_dense_rows(job) && job->width % RP_ROW_PIXELS == 0 && job->strides[0] == job->pitch &&
                (uintptr_t)job->from % 16 == 0;
    own->way = fits && on_device == on_gpu ? IN_PLACE : on_device ? BY_DEVICE : BY_HOST;
    frame->layout = layout;
    frame->tags = (rp_tags){0};
    frame->has_time = false;
    frame->present = true;
    frame->borrowed = view->data;
    if (own->way == IN_PLACE)
        return RP_OK;
    RP_TRY(rp_frameset_reserve(frames, index, &layout, error));
    bool is_staged = on_gpu && !on_device;
    if (is_staged)
        RP_TRY(rp_buffer_reserve(frames->backend, &frame->host, RP_MEMORY_HOST, rp_layout_bytes(&layout),
                                 error));
    job->to = is_staged ? frame->host.host : frame->device.device;
    return RP_OK;
}

static void repack_on_host(void *user, int64_t index, int worker) {
    (void)worker;
    const arrival *own = (const arrival *)user + index;
    const rp_repacking job = own->job;
    for (unsigned y = 0; own->way == BY_HOST && y < job.height; y++) {
        if (has_dense_rows(&job))
            memcpy(job.to + (size_t)y * job.pitch, job.from + y * job.strides[0], job.width * job.strides[1]);
        for (unsigned channel = 0; !has_dense_rows(&job) && channel < job.channels; channel++)
            for (unsigned x = 0; x < job.width; x++)
                rp_repack_sample(&job, x, y, channel);
    }
}

static int bring_in(rp_wrapper *wrapper, const rp_frameset *frames, rp_error *error) {
    rp_backend *backend = wrapper->backend;
    rp_repacking batch[RP_REPACKED_AT_ONCE];
    int batched = 0, by_host = 0;
    for (int camera = 0; camera < frames->count; camera++)
        by_host += wrapper->arrivals[camera].way == BY_HOST;
    if (by_host)
        rp_pool_loop(wrapper->pool, frames->count, repack_on_host, wrapper->arrivals);
    for (int camera = 0; backend->gpu >= 0 && camera < frames->count; camera++) {
        const arrival *own = &wrapper->arrivals[camera];
        const rp_frame *frame = &frames->frames[camera];
        if (own->way == BY_HOST)
            RP_TRY(backend->ops->copy(backend, RP_QUEUE_UPLOAD, frame->device.device, own->job.to,
                                      rp_layout_bytes(&frame->layout), error));
        else if (own->way == BY_DEVICE)
            batch[batched++] = own->job;
        if (batched == RP_REPACKED_AT_ONCE || (batched && camera + 1 == frames->count)) {
            RP_TRY(backend->ops->repack(backend, batch, batched, error));
            batched = 0;
        }
    }
    return RP_OK;
}

static int make_room(rp_slot *slot, rp_backend *backend, int count, rp_error *error) {
    if (slot->ports && slot->ports->count == count)
        return RP_OK;
    rp_slot_release(slot);
    *slot = (rp_slot){.backend = backend, .ports = calloc(1, sizeof(rp_frameset)), .port_count = 1};
    if (!slot->ports)
        return rp_fail_memory(error);
    RP_TRY(rp_frameset_init(slot->ports, backend, count, RP_ON_DEVICE, error));
    return backend->ops->new_event(backend, false, &slot->events[RP_COMPLETE], error);
}

static int receive_all(rp_context *context, const rp_view *views, int count, rp_set *set, rp_error *error) {
    rp_frameset *frames = rp_set_images(set);
    RP_TRY(rp_set_begin_labels(set, count, error));
    for (int i = 0; i < count; i++) {
        RP_TRY(RP_CHECK_STRUCT(rp_view, &views[i], error));
        rp_view view = views[i];
        char numbered[16];
        if (!view.camera)
            snprintf(numbered, sizeof numbered, "cam%d", i);
        const char *name = view.camera ? view.camera : numbered;
        rp_set_label(set, i, name, view.key ? view.key : "");
        rp_camera camera = {.name = (char *)name, .options = rp_options_for_camera(&context->options, name)};
        frames->frames[i].present = false;
        context->wrapper->arrivals[i].way = IN_PLACE;
        int status =
            view.data ? receive(&view, &camera, frames, i, &context->wrapper->arrivals[i], error) : RP_OK;
        if (status != RP_OK) {
            rp_error_prepend(error, "camera %s: ", name);
            return status == RP_ERROR_DATA ? RP_ERROR_INVALID : status;
        }
    }
    RP_TRY(rp_set_end_labels(set, "", error));
    const char *names[RP_MAX_CAMERAS];
    for (int i = 0; i < count; i++)
        names[i] = rp_set_image_name(set, i);
    return rp_options_check_cameras(&context->options, names, count, error);
}

static int fill(rp_context *context, const rp_view *views, int count, rp_set *set, rp_error *error) {
    rp_backend *backend = context->wrapper->backend;
    RP_TRY(make_room(&set->slot, backend, count, error));
    RP_TRY(receive_all(context, views, count, set, error));
    RP_TRY(bring_in(context->wrapper, rp_set_images(set), error));
    RP_TRY(rp_frameset_publish(rp_set_images(set), error));
    return backend->ops->record(backend, RP_QUEUE_UPLOAD, set->slot.events[RP_COMPLETE], error);
}

static int wrap(rp_context *context, const rp_view *views, int count, void *stream, rp_set **set,
                rp_error *error) {
    if (count < 1 || count > RP_MAX_CAMERAS)
        return rp_fail(error, RP_ERROR_INVALID, "a set has from 1 to %d cameras, not %d", RP_MAX_CAMERAS,
                       count);
    if (!context->wrapper)
        RP_TRY(open_wrapper(context, error));
    rp_backend *backend = context->wrapper->backend;
    RP_TRY(rp_set_pool_take(context->wrapper->sets, set, error));
    backend->ops->divert(backend, &stream);
    int status = fill(context, views, count, *set, error);
    backend->ops->divert(backend, NULL);
    return status;
}

int rp_set_wrap(rp_context *context, const rp_view *views, int count, void *stream, rp_set **set) {
    *set = NULL;
    int status = wrap(context, views, count, stream, set, &context->error);
    if (status != RP_OK) {
        rp_set_discard(*set);
        *set = NULL;
    }
    return rp_context_deliver(context, status);
}
