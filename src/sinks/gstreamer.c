/* -o 'gst:PIPELINE'. The sink itself is in the module. */
#include "sinks/gstreamer.h"

#include "core/module.h"
#include "sinks/kinds.h"

#include <string.h>

int rp_make_gstreamer_sink(rp_sink_request *request, rp_error *error) {
    for (rp_target target = {0}; rp_next_target(request, &target);) {
        if (strncmp(target.text, RP_GST_PREFIX, strlen(RP_GST_PREFIX)) != 0)
            continue;
        /* The stages' text goes into messages and state files, where a password must not. */
        if (target.stage)
            return rp_fail(error, RP_ERROR_INVALID,
                           "%s cannot write to a GStreamer pipeline; give that to -o", target.stage);
        rp_gst_sink_maker *make;
        RP_TRY(rp_module_find(RP_MODULE_GSTREAMER, "rp_gstreamer_sink", (void **)&make, error));
        RP_TRY(make(request, &target, error));
    }
    return RP_OK;
}
