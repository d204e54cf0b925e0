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

int rp_set_has_white(rp_set *set, int camera) {
    const rp_frameset *images = rp_set_images(set);
    return camera >= 0 && camera < images->count && images->frames[camera].present &&
           images->frames[camera].layout.white_source != RP_WHITE_OF_CONTAINER;
}

static int download(rp_backend *backend, void *to, const void *from, size_t size, rp_error *error) {
    RP_TRY(backend->ops->copy(backend, RP_QUEUE_DOWNLOAD, to, from, size, error));
    return backend->ops->finish(backend, error);
}

int rp_set_read(rp_set *set, int camera, void *to, size_t size) {
    const rp_frameset *images = rp_set_images(set);
    rp_error *error = error_of(set);
    if (camera < 0 || camera >= images->count || !images->frames[camera].present)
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

int rp_set_list(rp_set *set, int index, rp_list_view *list) {
    for (int port = 0; port < set->slot.port_count; port++) {
        const rp_list_form *form = &set->pool->forms[port];
        const rp_frameset *lists = &set->slot.ports[port];
        for (int camera = 0; form->kind && camera < lists->count; camera++) {
            if (!lists->frames[camera].present || index--)
                continue;
            RP_TRY(RP_CHECK_STRUCT(rp_list_view, list, error_of(set)));
            RP_TRY(rp_set_wait(set));
            const rp_list *own = rp_sorted_list(lists, camera, form);
            *list = (rp_list_view){
                sizeof *list,       form->kind->name, form->position,   rp_set_name(set, port, camera),
                form->columns.text, own + 1,          own->record_size, (int64_t)rp_list_kept(own),
                (int64_t)own->found};
            return RP_OK;
        }
    }
    return RP_END;
}
