/* Lets a load hand its frame to a lane. The load then ends as if the frame were decoded. If the job fails, or
 * the rest of the load does, the frame is loaded again without a lane. */
#ifndef RP_CAPTURE_ON_DEVICE_H
#define RP_CAPTURE_ON_DEVICE_H

#include "capture/source.h"
#include "codecs/lanes.h"

typedef struct rp_device_target {
    rp_lane *lane;
    rp_frameset *set;
    int camera;
    int job;           /* RP_NO_JOB until the load has added one */
    bool is_reserving; /* the target's `reserve` is being called for the job, and gives an empty image */
} rp_device_target;

/* These stand for the target's `reserve` and the decoding; the frame's --shift will be applied too. False if
 * the load must do all that after all. */
bool rp_read_on_device(const rp_frame_target *target, int camera, const rp_layout *layout, rp_reader *reader);
bool rp_decode_mjpeg_on_device(const rp_frame_target *target, int camera, const rp_layout *layout,
                               const uint8_t *bytes, size_t size);

/* Notes that a camera whose layout is set will use the second. */
void rp_expect_mjpeg(rp_camera *camera);

#endif
