/* Joins cameras that were fitted alone into a rig, one by one, through the shots that they share. */
#ifndef RP_TOOLS_RIG_JOIN_H
#define RP_TOOLS_RIG_JOIN_H

#include "tools/rig/bundle.h"

/* One shot cannot show which way round each camera numbered the board, nor that they were in step. */
enum { RP_FEWEST_SHARED = 2 };

/* How many of the camera's views are of shots that one of `others` saw too. */
int rp_count_shared(const rp_bundle *bundle, int camera, rp_camera_mask others);
/* The cameras that can be joined to this one, each by at least `fewest` shots; and itself. */
rp_camera_mask rp_linked_cameras(const rp_bundle *bundle, int camera, int fewest);

/* All must be linked to the first. Gives the cameras and the shots their first poses, and renumbers the
 * corners so that a shot's views agree. */
void rp_join_cameras(rp_bundle *bundle);

#endif
