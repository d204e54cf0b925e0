/* A pipeline from the user's text, and its errors in words. */
#ifndef RP_MODULES_GSTREAMER_PIPELINE_H
#define RP_MODULES_GSTREAMER_PIPELINE_H

#include "core/error.h"

#include <gst/gst.h>
#include <stdbool.h>

/* Starts zeroed, but for `log` and `camera`. */
typedef struct rp_gst_pipeline {
    const rp_log *log;
    const char *camera; /* for warnings */
    char *text;         /* it may hold secrets */
    GstElement *bin;
    GPtrArray *elements; /* of the bin, as it was parsed */
    bool has_ended;
    int64_t warnings;
} rp_gst_pipeline;

/* Takes over `text`, which is for g_free. Close the pipeline also after a failure. */
int rp_gst_parse(rp_gst_pipeline *pipeline, char *text, rp_error *error);
/* `has_no_preroll` may be NULL. It says whether a source is live, on the way to PAUSED. */
int rp_gst_set_state(rp_gst_pipeline *pipeline, GstState state, bool *has_no_preroll, rp_error *error);
/* Reads the bus, after waiting up to so many nanoseconds for a message. Gives the first error, logs warnings,
 * and notes the end of the stream. */
int rp_gst_check(rp_gst_pipeline *pipeline, int64_t wait, rp_error *error);
/* May be repeated. */
void rp_gst_close(rp_gst_pipeline *pipeline);

/* Such as "filesink". */
const char *rp_gst_kind_of(GstElement *element);
/* Whether its class, such as "Sink/Video", has this part. */
bool rp_gst_is_of_class(GstElement *element, const char *part);

#endif
