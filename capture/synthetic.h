/* The source synthetic:N, whose N cameras compute their frames: a gradient plus noise, the same in every run.
 */
#ifndef RP_CAPTURE_SYNTHETIC_H
#define RP_CAPTURE_SYNTHETIC_H

#include "capture/camera.h"

bool rp_is_synthetic(const char *input);
int rp_synthetic_open(const rp_capture_request *request, rp_capture **source, rp_error *error);

/* Frame `number` of a camera, into an image of its layout. */
void rp_synthetic_paint(const rp_image *image, int camera, int64_t number);
/* Paints it into the target's buffer. */
int rp_synthetic_load(rp_capture *source, int camera, int64_t number, const rp_frame_target *target,
                      rp_error *error);

#endif
