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
    int job; /* RP_NO_JOB until the load has added one */
} rp_device_target;

/* In place of the target's `reserve` and of rp_reader_read. The layout's shift will be applied. False if the
 * load must do those after all. */
bool rp_read_on_device(const rp_frame_target *target, rp_reader *reader, const rp_layout *layout);

#endif
