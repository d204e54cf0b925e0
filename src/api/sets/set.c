/* The public calls that look into a set. */
#include "api/sets/set.h"

#include "sinks/lists.h"

#include <stdlib.h>
#include <string.h>

int rp_set_begin_labels(rp_set *set, int rig_count, rp_error *error) {
    if (rig_count != set->rig_count) {
        size_t *offsets = reallocarray(set->label_offsets, rig_count + 1, sizeof *offsets);
        if (!offsets)
            return rp_fail_memory(error);
        set->label_offsets = offsets;
        set->rig_count = rig_count;
    }
    set->labels.length = 0;
    return RP_OK;
}

void rp_set_label(rp_set *set, int camera, const char *name, const char *key) {
    set->label_offsets[camera] = set->labels.length;
    rp_text_add(&set->labels, name, strlen(name) + 1);
    rp_text_add(&set->labels, key, strlen(key) + 1);
}

int rp_set_end_labels(rp_set *set, const char *merged_key, rp_error *error) {
    rp_set_label(set, set->rig_count, RP_MERGED_NAME, merged_key);
    return set->labels.failed ? rp_fail_memory(error) : RP_OK;
}

const char *rp_set_name(const rp_set *set, int port, int camera) {
    return set->labels.data + set->label_offsets[set->pool->merged[port] ? set->rig_count : camera];
}

static rp_error *error_of(const rp_set *set) {
    return &set->pool->context->error;
}

int rp_set_wait(rp_set *set) {
    return set->slot.backend->ops->host_wait(set->slot.backend, set->slot.events[RP_COMPLETE], error_of(set));
}

int rp_set_poll(rp_set *set) {
    return set->slot.backend->ops->poll(set->slot.backend, set->slot.events[RP_COMPLETE], error_of(set));
}

int rp_set_order(rp_set *set, void *stream) {
    return set->slot.backend->ops->stream_wait(set->slot.backend, stream, set->slot.events[RP_COMPLETE],
                                               error_of(set));
}

int rp_set_device(const rp_set *set) {
    return set->slot.backend->gpu;
}

int rp_set_camera_count(const rp_set *set) {
    return rp_set_images(set)->count;
}

static int location_of(const rp_set *set) {
    return rp_set_device(set) < 0 ? RP_IN_HOST : RP_IN_DEVICE;
}

int rp_set_view(rp_set *set, int camera, rp_view *view) {
    const rp_frameset *images = rp_set_images(set);
    if (camera < 0 || camera >= images->count)
        return RP_END;
    RP_TRY(RP_CHECK_STRUCT(rp_view, view, error_of(set)));
    const rp_layout *layout = &images->frames[camera].layout;
    *view = (rp_view){.size = sizeof *view,
                      .camera = rp_set_image_name(set, camera),
                      .key = rp_set_image_key(set, camera),
                      .data = images->frames[camera].present ? rp_frameset_address(images, camera) : NULL,
                      .location = location_of(set),
                      .width = layout->width,
                      .height = layout->height,
                      .channels = layout->channels,
                      .type = layout->type,
                      .bayer = layout->bayer,
                      .white = layout->white,
                      .strided = 1,
                      .strides = {(ptrdiff_t)rp_layout_pitch(layout),
                                  (ptrdiff_t)layout->channels * RP_TYPE_SIZE(layout->type),
                                  RP_TYPE_SIZE(layout->type)}};
    set->was_shown = true;
    return RP_OK;
}

static const char *type_name(int type) {
    return type == RP_U8    ? "8-bit"
           : type == RP_U16 ? "unsigned short"
           : type == RP_F32 ? "float"
                            : "an unknown type";
}

int rp_set_table(rp_set *set, int type, int location, rp_table *table) {
    const rp_frameset *images = rp_set_images(set);
    if (location != location_of(set))
        return rp_fail(error_of(set), RP_ERROR_INVALID,
                       "the table is in %s memory, as the back end is %s; set the option backend",
                       location_of(set) == RP_IN_HOST ? "the host's" : "a GPU's", set->slot.backend->name);
    for (int camera = 0; camera < images->count; camera++)
        if (images->frames[camera].present && (int)images->frames[camera].layout.type != type)
            return rp_fail(
                error_of(set), RP_ERROR_INVALID,
                "camera %s's samples are %s, not %s; ask for a table of their type, or set the option depth",
                rp_set_image_name(set, camera), type_name(images->frames[camera].layout.type),
                type_name(type));
    *table = images->table;
    set->was_shown = true;
    return RP_OK;
}

_Static_assert((int)RP_STATED_BY_SOURCE == RP_WHITE_OF_SOURCE && (int)RP_STATED_BY_USER == RP_WHITE_OF_USER,
               "the public names have the same numbers");

/* NULL if the set has no frame of the camera. */
static rp_frame *frame_of(const rp_set *set, int camera) {
    const rp_frameset *images = rp_set_images(set);
    return camera >= 0 && camera < images->count && images->frames[camera].present ? &images->frames[camera]
                                                                                   : NULL;
}

int rp_set_has_white(rp_set *set, int camera) {
    const rp_frame *frame = frame_of(set, camera);
    return frame && frame->layout.white_source != RP_WHITE_OF_CONTAINER;
}

int rp_set_description(rp_set *set, int camera, rp_frame_description *description) {
    const rp_frame *frame = frame_of(set, camera);
    if (!frame)
        return RP_END;
    RP_TRY(RP_CHECK_STRUCT(rp_frame_description, description, error_of(set)));
    *description = (rp_frame_description){.size = sizeof *description,
                                          .white_stated_by = frame->layout.white_source,
                                          .is_picture = frame->layout.is_picture,
                                          .is_srgb = frame->layout.is_picture && frame->layout.is_srgb,
                                          .has_time = frame->has_time,
                                          .time = frame->tags.time,
                                          .exposure = frame->tags.exposure,
                                          .iso = frame->tags.iso,
                                          .origin = frame};
    return RP_OK;
}

static int take_colour_tags(rp_frame *frame, const rp_frame *origin, rp_error *error) {
    rp_colour_tags *colour = &frame->tags.colour;
    *colour = origin->tags.colour;
    for (int i = 0; i < 4; i++)
        colour->black[i] /= 1 << origin->layout.shift;
    frame->layout.stated = origin->layout.stated;
    frame->layout.corrected = origin->layout.corrected;
    frame->layout.orientation = origin->layout.orientation;
    if (colour->shading || colour->orientation > 1) /* both are the camera's */
        frame->layout.placement = origin->layout.placement;
    return rp_keep_shading(colour, &frame->shading, error);
}

int rp_set_describe(rp_set *set, int camera, const rp_frame_description *description) {
    rp_frame *frame = frame_of(set, camera);
    RP_TRY(RP_CHECK_STRUCT(rp_frame_description, description, error_of(set)));
    if (!frame)
        return rp_fail(error_of(set), RP_ERROR_INVALID, "this set has no frame of camera number %d", camera);
    int stated_by = description->white_stated_by;
    if (stated_by < RP_STATED_BY_NOBODY || stated_by > RP_STATED_BY_USER ||
        !(description->exposure >= 0 && description->iso >= 0))
        return rp_fail(error_of(set), RP_ERROR_INVALID,
                       "camera %s: give an rp_stated_by, and an exposure and an ISO from 0",
                       rp_set_image_name(set, camera));
    frame->layout.white_source = stated_by ? (rp_white_source)stated_by : frame->layout.white_source;
    frame->layout.is_picture = description->is_picture;
    frame->layout.is_srgb = description->is_picture && description->is_srgb;
    frame->tags = (rp_tags){.exposure = description->exposure,
                            .iso = description->iso,
                            .time = description->has_time ? description->time : 0,
                            .colour = frame->tags.colour};
    frame->has_time = description->has_time;
    const rp_frame *origin = description->origin;
    return origin && origin != frame ? take_colour_tags(frame, origin, error_of(set)) : RP_OK;
}

static int download(rp_backend *backend, void *to, const void *from, size_t size, rp_error *error) {
    RP_TRY(backend->ops->copy(backend, RP_QUEUE_DOWNLOAD, to, from, size, error));
    return backend->ops->finish(backend, error);
}

int rp_set_read(rp_set *set, int camera, void *to, size_t size) {
    const rp_frameset *images = rp_set_images(set);
    rp_error *error = error_of(set);
    if (!frame_of(set, camera))
        return rp_fail(error, RP_ERROR_INVALID, "this set has no frame of camera number %d", camera);
    const rp_layout *layout = &images->frames[camera].layout;
    size_t row_bytes = rp_layout_row_bytes(layout);
    if (size != row_bytes * layout->height)
        return rp_fail(error, RP_ERROR_INVALID, "camera %s is %s, %s, which takes %zu bytes, not %zu",
                       rp_set_image_name(set, camera), rp_layout_describe(layout).text,
                       type_name(layout->type), row_bytes * layout->height, size);
    RP_TRY(rp_set_wait(set));
    if (row_bytes == rp_layout_pitch(layout))
        return download(set->slot.backend, to, rp_frameset_address(images, camera), size, error);
    rp_image padded;
    RP_TRY(rp_image_allocate(&padded, layout, error));
    int status = download(set->slot.backend, padded.data, rp_frameset_address(images, camera),
                          rp_layout_bytes(layout), error);
    for (int y = 0; status == RP_OK && y < layout->height; y++)
        memcpy((char *)to + y * row_bytes, rp_image_row(&padded, y), row_bytes);
    rp_image_free(&padded);
    return status;
}

/* Gives the address and the bytes of the batch. */
static int find_batch(const rp_set *set, size_t shape[4], void **data, size_t *bytes) {
    if (!set->pool->batch.cameras.count)
        return rp_fail(error_of(set), RP_ERROR_INVALID,
                       "this set has no batch; end the pipeline with the stage tensor");
    const rp_frameset *port = rp_set_images(set) - 1;
    if (!port->frames->present)
        return rp_fail(error_of(set), RP_ERROR_INVALID,
                       "this set has no batch, as it lacks a camera that a merge needs");
    *bytes = rp_batch_shape(&set->pool->batch, &port->frames->layout, shape);
    *data = rp_frameset_address(port, 0);
    return RP_OK;
}

int rp_set_tensor(rp_set *set, rp_tensor *tensor) {
    const rp_batch *batch = &set->pool->batch;
    RP_TRY(RP_CHECK_STRUCT(rp_tensor, tensor, error_of(set)));
    *tensor = (rp_tensor){.size = sizeof *tensor,
                          .location = location_of(set),
                          .bits = batch->form.is_half ? 16 : 32,
                          .channels_last = !batch->form.is_planar,
                          .cameras = batch->cameras.cameras};
    set->was_shown = true;
    return find_batch(set, tensor->shape, &tensor->data, &tensor->bytes);
}

int rp_set_read_tensor(rp_set *set, void *to, size_t size) {
    size_t shape[4], bytes;
    void *data;
    RP_TRY(find_batch(set, shape, &data, &bytes));
    if (size != bytes)
        return rp_fail(error_of(set), RP_ERROR_INVALID, "the batch takes %zu bytes, not %zu", bytes, size);
    RP_TRY(rp_set_wait(set));
    return download(set->slot.backend, to, data, size, error_of(set));
}

/* NULL if memory ran out. */
static const rp_list *list_of(rp_set *set, int port, int camera) {
    const rp_list_form *form = &set->pool->forms[port];
    if (!form->kind->join)
        return rp_sorted_list(&set->slot.ports[port], camera, form);
    if (!set->joined && !(set->joined = calloc(set->slot.port_count, sizeof *set->joined)))
        return NULL;
    rp_text *room = &set->joined[port];
    return room->failed   ? NULL
           : room->length ? (const rp_list *)room->data
                          : rp_joined_list(set->slot.ports, port, form, room);
}

int rp_set_list(rp_set *set, int index, rp_list_view *list) {
    for (int port = 0; port < set->slot.port_count; port++) {
        const rp_list_form *form = &set->pool->forms[port];
        const rp_frameset *lists = &set->slot.ports[port];
        for (int camera = 0; form->kind && camera < lists->count; camera++) {
            if (!rp_has_list(lists, camera, form) || index--)
                continue;
            RP_TRY(RP_CHECK_STRUCT(rp_list_view, list, error_of(set)));
            RP_TRY(rp_set_wait(set));
            const rp_list *own = list_of(set, port, camera);
            if (!own)
                return rp_fail_memory(error_of(set));
            const char *name = form->kind->join ? RP_MERGED_NAME : rp_set_name(set, port, camera);
            *list = (rp_list_view){
                sizeof *list,       form->kind->name, form->position,   name,
                form->columns.text, own + 1,          own->record_size, (int64_t)rp_list_kept(own),
                (int64_t)own->found};
            return RP_OK;
        }
    }
    return RP_END;
}
