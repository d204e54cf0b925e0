#include "capture/publish.h"

static int lend_buffer(void *set, int camera, const rp_layout *layout, rp_image *image, rp_error *error) {
    RP_TRY(rp_frameset_reserve(set, camera, layout, error));
    *image = rp_frameset_image(set, camera);
    return RP_OK;
}

static int finish_frame(rp_frame *frame, const rp_frame_ref *ref, rp_tags tags, int status) {
    tags.time = ref->timed ? ref->time : 0;
    frame->tags = status == RP_OK ? tags : (rp_tags){0};
    frame->has_time = status == RP_OK && ref->timed;
    frame->present = status == RP_OK;
    return status;
}

static int load(rp_capture *source, int camera, const rp_frame_ref *ref, rp_frameset *set,
                rp_device_target *device, rp_error *error) {
    rp_tags tags = {0};
    rp_frame_target target = {lend_buffer, set, &tags, set->takes_packets, &set->frames[camera].shading,
                              device};
    int status = source->ops->load(source, camera, ref, &target, error);
    return finish_frame(&set->frames[camera], ref, tags, status);
}

int rp_capture_load(rp_capture *source, int camera, const rp_frame_ref *ref, rp_frameset *set,
                    rp_error *error) {
    return load(source, camera, ref, set, NULL, error);
}

int rp_capture_load_on_lane(rp_capture *source, const rp_frame_ref *ref, rp_device_target *device,
                            rp_error *error) {
    return load(source, device->camera, ref, device->set, device, error);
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
