/* What the module `gstreamer` offers for -o, as its entry `rp_gstreamer_sink`. */
#ifndef RP_SINKS_GSTREAMER_H
#define RP_SINKS_GSTREAMER_H

#include "sinks/sinks.h"

#define RP_GST_PREFIX "gst:"

/* Adds a sink that takes the target. */
typedef int rp_gst_sink_maker(rp_sink_request *request, const rp_target *target, rp_error *error);

#endif
