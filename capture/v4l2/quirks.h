/* Where real drivers depart from what V4L2 promises. All of it is read from their source; none has been tried
 * on hardware. */
#ifndef RP_CAPTURE_V4L2_QUIRKS_H
#define RP_CAPTURE_V4L2_QUIRKS_H

#include <linux/videodev2.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct rp_v4l2_quirks {
    bool left_aligned;        /* samples of 10 to 14 bits fill their words from the top */
    bool hardware_clock;      /* stamps are not monotonic time, and `sequence` counts buffers, not frames */
    bool tegra_controls;      /* see tegra.h */
    bool media_graph;         /* it lists and accepts any format, but streams only the media graph's */
    bool keeps_format;        /* its formats differ in rate, and setting one resets the rate */
    bool overwrites_buffers;  /* also those that it has handed out */
    uint32_t stride_multiple; /* that the hardware needs, and the driver does not enforce; or 0 */
} rp_v4l2_quirks;

/* `capabilities` are the node's own. */
rp_v4l2_quirks rp_v4l2_quirks_of(const struct v4l2_capability *identity, uint32_t capabilities);

#endif
