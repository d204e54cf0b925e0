/* Loads a source's frames into a set's pinned buffers, uploads them, and publishes the set's `unsigned short
 * **` table. */
#ifndef RP_CAPTURE_PUBLISH_H
#define RP_CAPTURE_PUBLISH_H

#include "capture/on_device.h"
#include "core/frameset.h"

/* The frame is present afterwards only if it loaded, and its tags are then its own. Threads may take a camera
 * each. */
int rp_capture_load(rp_capture *source, int camera, const rp_frame_ref *ref, rp_frameset *set,
                    rp_error *error);
/* The same, but it may leave a job on the lane. */
int rp_capture_load_on_lane(rp_capture *source, const rp_frame_ref *ref, rp_device_target *device,
                            rp_error *error);
/* As rp_capture_load, but without a copy or a wait. RP_AGAIN if the frame must be loaded. */
int rp_capture_place(rp_capture *source, int camera, const rp_frame_ref *ref, rp_frameset *set,
                     rp_error *error);
/* Queues the uploads. Once the upload queue has passed them, kernels may read `set->table`. */
int rp_capture_publish(rp_frameset *set, rp_error *error);

#endif
