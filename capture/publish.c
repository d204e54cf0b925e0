#include "capture/publish.h"

static int lend_buffer(void *owner, int camera, const rp_layout *layout, rp_image *image, rp_error *error) {
    const rp_device_target *own = owner;
    RP_TRY((own->is_reserving ? rp_frameset_reserve_on_device : rp_frameset_reserve)(own->set, camera, layout,
                                                                                     error));
    *image = own->is_reserving ? (rp_image){0} : rp_frameset_image(own->set, camera);
    return RP_OK;
}

static int finish_frame(rp_frame *frame, const rp_frame_ref *ref, rp_tags tags, int status) {
    tags.time = ref->timed ? ref->time : 0;
    frame->tags = status == RP_OK ? tags : (rp_tags){0};
    frame->has_time = status == RP_OK && ref->timed;
    frame->present = status == RP_OK;
    return status;
}

int rp_capture_load_on_lane(rp_capture *source, const rp_frame_ref *ref, rp_device_target *device,
                            rp_error *error) {
    rp_frame *frame = &device->set->frames[device->camera];
    rp_tags tags = {0};
    rp_frame_target target = {lend_buffer,     device,
                              &tags,           device->set->takes_packets,
                              &frame->shading, .device = device->lane ? device : NULL};
    int status = source->ops->load(source, device->camera, ref, &target, error);
    return finish_frame(frame, ref, tags, status);
}

int rp_capture_load(rp_capture *source, int camera, const rp_frame_ref *ref, rp_frameset *set,
                    rp_error *error) {
    return rp_capture_load_on_lane(source, ref, &(rp_device_target){.set = set, .camera = camera}, error);
}

int rp_capture_place(rp_capture *source, int camera, const rp_frame_ref *ref, rp_frameset *set,
                     rp_error *error) {
    rp_frame *frame = &set->frames[camera];
    frame->tags = (rp_tags){0}; /* unless the source sets them */
    int status = source->ops->place ? source->ops->place(source, camera, ref, set, error) : RP_AGAIN;
    return finish_frame(frame, ref, frame->tags, status);
}

int rp_capture_publish(rp_frameset *set, rp_error *error) {
    RP_TRY(rp_frameset_upload(set, error));
    return rp_frameset_publish(set, error);
}
