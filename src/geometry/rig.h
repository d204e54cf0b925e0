/* A calibrated rig: an array of cameras with their lenses and poses. */
#ifndef RP_GEOMETRY_RIG_H
#define RP_GEOMETRY_RIG_H

#include "geometry/lens.h"
#include "geometry/pose.h"

typedef struct rp_rig_camera {
    const char *name; /* not owned */
    rp_lens lens;
    rp_pose pose; /* from the rig's coordinates to the camera's */
} rp_rig_camera;

/* As rp_lens_move. The pose follows the lens's axes, so after a flip its rotation is a reflection. */
void rp_rig_camera_move(rp_rig_camera *camera, const double to_frame[2][3]);

#endif
