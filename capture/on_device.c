#include "capture/on_device.h"

#include "codecs/catalogue.h"
#include "codecs/jpeg_in.h"

static bool add_job(const rp_frame_target *target, int camera, const rp_layout *layout,
                    const rp_packet *packet) {
    rp_device_target *device = target->device;
    rp_image none;
    rp_error ignored;
    device->is_reserving = true;
    if (target->reserve(target->owner, camera, layout, &none, &ignored) == RP_OK)
        device->job = rp_lane_add(device->lane, packet, rp_frameset_address(device->set, device->camera),
                                  rp_layout_pitch(layout));
    device->is_reserving = false;
    return device->job != RP_NO_JOB;
}

bool rp_read_on_device(const rp_frame_target *target, int camera, const rp_layout *layout,
                       rp_reader *reader) {
    if (target->reading_seconds)
        *target->reading_seconds = rp_reading_seconds(reader);
    const rp_decoder *decoder = target->device ? rp_find_decoder(reader) : NULL;
    rp_packet packet;
    return decoder && rp_lane_begin(target->device->lane, rp_page_room(reader), &packet) &&
           decoder->pack(reader, &packet) && add_job(target, camera, layout, &packet);
}

bool rp_decode_mjpeg_on_device(const rp_frame_target *target, int camera, const rp_layout *layout,
                               const uint8_t *bytes, size_t size) {
    rp_packet packet;
    return target->device && rp_lane_begin(target->device->lane, rp_file_room(layout, size), &packet) &&
           rp_pack_mjpeg(bytes, size, layout, &packet) && add_job(target, camera, layout, &packet);
}

void rp_expect_mjpeg(rp_camera *camera) {
    camera->decoder = &rp_jpeg_decoder;
    camera->reading_seconds = RP_JPEG_SECONDS * rp_layout_samples(&camera->layout);
}
