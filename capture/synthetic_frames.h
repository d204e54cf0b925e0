/* The frames of synthetic cameras: a gradient plus noise, the same in every run. */
#ifndef RP_CAPTURE_SYNTHETIC_FRAMES_H
#define RP_CAPTURE_SYNTHETIC_FRAMES_H

#include "capture/source.h"

/* Computes frame `number` of a camera into an image of its layout. */
void rp_synthetic_paint(const rp_image *image, int camera, int64_t number);
/* Computes that frame into the target's buffer. */
int rp_synthetic_load(rp_capture *source, int camera, int64_t number, const rp_frame_target *target,
                      rp_error *error);

#endif
