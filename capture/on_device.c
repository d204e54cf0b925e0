#include "capture/on_device.h"

#include "codecs/catalogue.h"

static bool add_job(rp_device_target *device, const rp_packet *packet, const rp_layout *layout) {
    rp_error ignored;
    if (rp_frameset_reserve_on_device(device->set, device->camera, layout, &ignored) == RP_OK)
        device->job = rp_lane_add(device->lane, packet, rp_frameset_address(device->set, device->camera),
                                  rp_layout_pitch(layout));
    return device->job != RP_NO_JOB;
}

bool rp_read_on_device(const rp_frame_target *target, rp_reader *reader, const rp_layout *layout) {
    rp_device_target *device = target->device;
    rp_packet packet;
    return device && rp_reading_seconds(reader) > 0 &&
           rp_lane_begin(device->lane, rp_page_room(reader), &packet) && rp_pack_page(reader, &packet) &&
           add_job(device, &packet, layout);
}
