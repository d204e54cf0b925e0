/* A source's frames on their way to the device: each is loaded into its camera's pinned buffer and uploaded
 * into its own device buffer, and the set's `unsigned short **` table is published. */
#ifndef RP_CAPTURE_PUBLISH_H
#define RP_CAPTURE_PUBLISH_H

#include "capture/source.h"
#include "core/frameset.h"

/* The frame is present afterwards only if it loaded, and its tags are then its own. Threads may take a camera
 * each. */
int rp_capture_load(rp_capture *source, int camera, const rp_frame_ref *ref, rp_frameset *set,
                    rp_error *error);
/* The same without a copy, and at once; RP_AGAIN if the frame needs loading. */
int rp_capture_place(rp_capture *source, int camera, const rp_frame_ref *ref, rp_frameset *set,
                     rp_error *error);
/* Queues the uploads. Once the upload queue has passed them, kernels may read `set->table`. */
int rp_capture_publish(rp_frameset *set, rp_error *error);

#endif
