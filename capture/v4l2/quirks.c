#include "capture/v4l2/quirks.h"

#include "core/error.h"

#include <string.h>

/* The first row that fits is taken. */
static const struct {
    const char *driver, *bus; /* the bus by its beginning */
    rp_v4l2_quirks quirks;
} drivers[] = {
    /* The first Jetson Nano, the TX1 and the TX2 have older capture hardware. */
    {"tegra-video", "platform:54080000.vi", {.tegra_controls = true, .stride_multiple = 64}},
    {"tegra-video", "platform:15700000.vi", {.tegra_controls = true, .stride_multiple = 64}},
    {"tegra-video",
     "",
     {.left_aligned = true, .hardware_clock = true, .tegra_controls = true, .stride_multiple = 64}},
    {"uvcvideo", "", {.keeps_format = true}},
    {"v4l2 loopback", "", {.overwrites_buffers = true}},
};

rp_v4l2_quirks rp_v4l2_quirks_of(const struct v4l2_capability *identity, uint32_t capabilities) {
    for (int i = 0; i < RP_COUNT(drivers); i++)
        if (strncmp((const char *)identity->driver, drivers[i].driver, sizeof identity->driver) == 0 &&
            strncmp((const char *)identity->bus_info, drivers[i].bus, strlen(drivers[i].bus)) == 0)
            return drivers[i].quirks;
    return (rp_v4l2_quirks){.media_graph = capabilities & V4L2_CAP_IO_MC};
}
