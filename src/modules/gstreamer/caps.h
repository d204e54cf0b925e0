/* The formats that a camera's pipeline is offered. */
#ifndef RP_MODULES_GSTREAMER_CAPS_H
#define RP_MODULES_GSTREAMER_CAPS_H

#include "core/options.h"

#include <gst/gst.h>

/* All that can be read, the cheapest first, narrowed by --pixel-format, --size and --fps. */
int rp_gst_wanted_caps(const rp_camera_options *options, GstCaps **caps, rp_error *error);

#endif
