/* The controls through which NVIDIA's Tegra driver does what others do unasked, or by S_PARM. A camera may
 * lack any of them. */
#ifndef RP_CAPTURE_V4L2_TEGRA_H
#define RP_CAPTURE_V4L2_TEGRA_H

#include "capture/v4l2/device.h"

/* Call it before the format is set. It takes the frames back from NVIDIA's image processor, and returns which
 * of gain, exposure and rate nobody has set. */
unsigned rp_tegra_prepare(const rp_v4l2_device *device);
/* Call it once the format is set, as defaults depend on that. Controls that are set before the stream starts
 * then reach the sensor. */
void rp_tegra_enable_controls(const rp_v4l2_device *device, unsigned unset);

/* A stride that is set so wins over S_FMT's. */
void rp_tegra_prefer_stride(const rp_v4l2_device *device, uint32_t stride);
/* Sets the rate that is nearest to `fps`, unless that is 0. Returns the frame interval in nanoseconds, or 0
 * if the camera has no such control. */
int64_t rp_tegra_set_rate(const rp_v4l2_device *device, double fps);

#endif
