#include "core/frameset.h"

#include <stdlib.h>
#include <string.h>

int rp_frameset_init(rp_frameset *set, rp_backend *backend, int count, rp_residence residence,
                     rp_error *error) {
    *set = (rp_frameset){.backend = backend, .residence = residence};
    set->frames = calloc(count, sizeof *set->frames);
    if (!set->frames)
        return rp_fail_memory(error);
    set->count = count;
    RP_TRY(
        rp_buffer_reserve(backend, &set->table_on_host, RP_MEMORY_HOST, rp_table_bytes(set->count), error));
    RP_TRY(rp_buffer_reserve(backend, &set->table_on_device, RP_MEMORY_DEVICE, rp_table_bytes(set->count),
                             error));
    set->table.frames = set->table_on_device.device;
    set->table.info = (const rp_frame_info *)(set->table.frames + count);
    return RP_OK;
}

void rp_frameset_release(rp_frameset *set) {
    for (int camera = 0; camera < set->count; camera++) {
        rp_buffer_release(set->backend, &set->frames[camera].host);
        rp_buffer_release(set->backend, &set->frames[camera].device);
        free(set->frames[camera].shading);
    }
    rp_buffer_release(set->backend, &set->table_on_host);
    rp_buffer_release(set->backend, &set->table_on_device);
    free(set->frames);
    *set = (rp_frameset){0};
}

static int reserve(rp_frameset *set, int camera, const rp_layout *layout, bool is_on_device,
                   rp_error *error) {
    rp_frame *frame = &set->frames[camera];
    size_t bytes = rp_layout_bytes(layout);
    if (set->residence == RP_MAPPED || (set->residence == RP_COPIED && !is_on_device))
        RP_TRY(rp_buffer_reserve(set->backend, &frame->host, RP_MEMORY_HOST, bytes, error));
    if (set->residence != RP_MAPPED)
        RP_TRY(rp_buffer_reserve(set->backend, &frame->device, RP_MEMORY_DEVICE, bytes, error));
    frame->layout = *layout;
    frame->length = bytes;
    frame->lent = NULL;
    frame->borrowed = NULL;
    frame->is_on_device = is_on_device;
    return RP_OK;
}

int rp_frameset_reserve(rp_frameset *set, int camera, const rp_layout *layout, rp_error *error) {
    return reserve(set, camera, layout, false, error);
}

int rp_frameset_reserve_on_device(rp_frameset *set, int camera, const rp_layout *layout, rp_error *error) {
    return reserve(set, camera, layout, true, error);
}

int rp_frameset_exchange(rp_frameset *set, int camera, const rp_layout *layout, rp_buffer *buffer,
                         rp_error *error) {
    RP_TRY(rp_frameset_reserve(set, camera, layout, error));
    rp_buffer own = set->frames[camera].host;
    set->frames[camera].host = *buffer;
    *buffer = own;
    return RP_OK;
}

int rp_frameset_lend(rp_frameset *set, int camera, const rp_layout *layout, const rp_buffer *buffer,
                     rp_error *error) {
    RP_TRY(rp_frameset_reserve(set, camera, layout, error));
    set->frames[camera].lent = buffer;
    return RP_OK;
}

static const rp_buffer *on_host(const rp_frame *frame) {
    return frame->lent ? frame->lent : &frame->host;
}

void rp_frameset_mirror(rp_frameset *set, const rp_frameset *other) {
    for (int camera = 0; camera < set->count; camera++) {
        set->frames[camera].layout = other->frames[camera].layout;
        set->frames[camera].present = other->frames[camera].present;
        set->frames[camera].lent = on_host(&other->frames[camera]);
    }
}

int rp_frame_inherit_tags(rp_frame *result, const rp_frame *from, rp_error *error) {
    result->tags = from->present ? from->tags : (rp_tags){0};
    /* These may change without a new plan, from which the result has its layout. */
    result->layout.stated = from->layout.stated;
    result->layout.orientation = from->layout.orientation;
    return rp_keep_shading(&result->tags.colour, &result->shading, error);
}

void *rp_frameset_address(const rp_frameset *set, int camera) {
    const rp_frame *frame = &set->frames[camera];
    if (frame->borrowed)
        return frame->borrowed;
    return set->residence == RP_MAPPED ? on_host(frame)->device : frame->device.device;
}

rp_image rp_frameset_image(const rp_frameset *set, int camera) {
    const rp_frame *frame = &set->frames[camera];
    return (rp_image){frame->layout, rp_layout_pitch(&frame->layout), on_host(frame)->host};
}

rp_frame_info rp_describe_frame(const rp_layout *layout, bool present) {
    return (rp_frame_info){.width = layout->width,
                           .height = layout->height,
                           .channels = layout->channels,
                           .type = layout->type,
                           .bayer = layout->bayer,
                           .pitch = (int)rp_layout_pitch(layout),
                           .white = (float)layout->white,
                           .present = present};
}

static bool update(void *stored, const void *wanted, size_t size, bool known) {
    bool changed = !known || memcmp(stored, wanted, size) != 0;
    memcpy(stored, wanted, size);
    return changed;
}

int rp_frameset_publish(rp_frameset *set, rp_error *error) {
    unsigned short **pointers = set->table_on_host.host;
    rp_frame_info *descriptors = (rp_frame_info *)(pointers + set->count);
    bool changed = false;
    for (int camera = 0; camera < set->count; camera++) {
        const rp_frame *frame = &set->frames[camera];
        unsigned short *pointer = rp_frameset_address(set, camera);
        rp_frame_info info = rp_describe_frame(&frame->layout, frame->present);
        changed |= update(&pointers[camera], &pointer, sizeof pointer, set->published);
        changed |= update(&descriptors[camera], &info, sizeof info, set->published);
    }
    set->published = true;
    if (!changed)
        return RP_OK;
    return set->backend->ops->copy(set->backend, RP_QUEUE_UPLOAD, set->table_on_device.device, pointers,
                                   rp_table_bytes(set->count), error);
}

static int transfer(const rp_frameset *set, rp_queue queue, rp_error *error) {
    bool up = queue == RP_QUEUE_UPLOAD;
    for (int camera = 0; set->residence == RP_COPIED && camera < set->count; camera++) {
        const rp_frame *frame = &set->frames[camera];
        void *host = on_host(frame)->host, *device = frame->device.device;
        if (frame->present && !frame->is_on_device)
            RP_TRY(set->backend->ops->copy(set->backend, queue, up ? device : host, up ? host : device,
                                           frame->length, error));
    }
    return RP_OK;
}

int rp_frameset_upload(const rp_frameset *set, rp_error *error) {
    return transfer(set, RP_QUEUE_UPLOAD, error);
}

int rp_frameset_download(const rp_frameset *set, rp_error *error) {
    return transfer(set, RP_QUEUE_DOWNLOAD, error);
}
