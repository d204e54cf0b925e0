/* What the stage `kernel` tells a user's kernel. Includes only headers that NVRTC can read. */
#ifndef RIGPIPE_LAUNCH_H
#define RIGPIPE_LAUNCH_H

#include <rigpipe/lists.h>
#include <rigpipe/table.h>

enum { RP_MAX_PARAMS = 32 };

/* In device memory, as is all that it points to. Only the library makes one. */
typedef struct rp_launch {
    int cameras;
    int param_count;
    float params[RP_MAX_PARAMS]; /* from params=; the rest are 0 */
    const rp_frame_info *info;   /* by camera, of `in` and `out` alike */
    rp_list *const *lists;       /* by camera, empty at each launch; null without columns= */
    void *scratch;               /* zeroed at the start of a run, and kept from one set to the next */
    unsigned long long scratch_bytes;
    unsigned long long set;                      /* how many launches went before */
    const float (*camera_params)[RP_MAX_PARAMS]; /* by camera: from its params@CAM=, or else as `params` */
} rp_launch;

#endif
