#include "capture/v4l2/tegra.h"

#include "capture/v4l2/controls.h"

#include <math.h>

/* With override_enable, the driver writes all of these to the sensor. Until someone sets one it rests at its
 * minimum, not its default, which would give black frames at 2 fps. */
static const char *const overridden[] = {"gain", "exposure", "frame_rate"};

unsigned rp_tegra_prepare(const rp_v4l2_device *device) {
    rp_v4l2_write_control(device, "bypass_mode", 0);
    rp_v4l2_reading found;
    if (!rp_v4l2_read_control(device, "override_enable", &found) || found.value)
        return 0;
    unsigned unset = 0;
    for (int i = 0; i < RP_COUNT(overridden); i++)
        if (rp_v4l2_read_control(device, overridden[i], &found) && found.value <= found.least)
            unset |= 1U << i;
    return unset;
}

void rp_tegra_enable_controls(const rp_v4l2_device *device, unsigned unset) {
    rp_v4l2_reading found;
    for (int i = 0; i < RP_COUNT(overridden); i++)
        if (unset >> i & 1 && rp_v4l2_read_control(device, overridden[i], &found))
            rp_v4l2_write_control(device, overridden[i], found.usual);
    rp_v4l2_write_control(device, "override_enable", 1);
}

void rp_tegra_prefer_stride(const rp_v4l2_device *device, uint32_t stride) {
    rp_v4l2_write_control(device, "preferred_stride", stride);
}

int64_t rp_tegra_set_rate(const rp_v4l2_device *device, double fps) {
    rp_v4l2_reading rate;
    if (!rp_v4l2_read_control(device, "frame_rate", &rate))
        return 0;
    /* The device tree chooses the unit. Nearly all choose a millionth, and the range shows the others. */
    double per_fps = rate.most >= 1000000 ? 1e6 : rate.most >= 5000 ? 1e3 : 1;
    if (fps > 0) {
        rp_v4l2_write_control(device, "frame_rate",
                              llround(fmin(fmax(fps * per_fps, (double)rate.least), (double)rate.most)));
        rp_v4l2_read_control(device, "frame_rate", &rate);
    }
    return rate.value > 0 ? llround(1e9 * per_fps / (double)rate.value) : 0;
}
