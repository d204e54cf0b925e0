#include "capture/live/device.h"

#include "capture/camera.h"

#include <poll.h>
#include <stdio.h>
#include <sys/eventfd.h>

int rp_describe_device(rp_device *device, const char *format, int64_t interval, rp_error *error) {
    rp_camera *camera = device->camera;
    int used = snprintf(camera->origin, sizeof camera->origin, "%.52s, %.20s", device->label, format);
    camera->rate = interval ? 1e9 / (double)interval : 0;
    if (interval)
        snprintf(camera->origin + used, sizeof camera->origin - used, " at %.4g fps", camera->rate);
    return rp_apply_camera_options(camera, &camera->layout, error);
}

int rp_choose_buffer_count(size_t frame_bytes) {
    enum { FEWEST = 8, MOST = 16, BUDGET = 256 << 20 };
    size_t count = frame_bytes ? BUDGET / frame_bytes : MOST;
    return count < FEWEST ? FEWEST : count > MOST ? MOST : (int)count;
}

int rp_device_wait(const rp_device *device, int descriptor, int64_t time) {
    int64_t left = time - rp_now_ns();
    struct timespec limit = {0, left < 0 ? 0 : left > RP_LONGEST_LIVE_WAIT ? RP_LONGEST_LIVE_WAIT : left};
    struct pollfd watched[] = {{device->wake_up, POLLIN, 0}, {descriptor, POLLIN, 0}};
    ppoll(watched, 2, &limit, NULL);
    eventfd_t count;
    if (watched[0].revents)
        eventfd_read(device->wake_up, &count);
    return watched[1].revents;
}
