/* What cameras offer, as lists and as text. */
#ifndef RP_CAPTURE_V4L2_OFFERS_H
#define RP_CAPTURE_V4L2_OFFERS_H

#include "capture/v4l2/device.h"
#include "core/text.h"

/* The next format from `*index` on, which starts at 0; 0 past the last. */
uint32_t rp_v4l2_next_format(const rp_v4l2_device *device, int *index);
/* Whether the camera lists a higher rate than this for the format and size. */
bool rp_v4l2_offers_faster(const rp_v4l2_device *device, uint32_t code, uint32_t width, uint32_t height,
                           double fps);
/* Indented lines of formats, sizes and rates, each with a line break before it. */
void rp_v4l2_describe_offers(const rp_v4l2_device *device, rp_text *text);
/* Every camera of this machine, with its offers and controls. */
void rp_v4l2_describe_cameras(rp_text *text);

#endif
