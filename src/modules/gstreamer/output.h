/* One camera's pipeline for -o: an appsrc and a converter, before the user's elements. */
#ifndef RP_MODULES_GSTREAMER_OUTPUT_H
#define RP_MODULES_GSTREAMER_OUTPUT_H

#include "core/image.h"
#include "modules/gstreamer/pipeline.h"

#include <gst/app/gstappsrc.h>
#include <gst/video/video.h>

/* Starts zeroed, but for what its pipeline needs, and `rate`. Close the pipeline also after a failure. */
typedef struct rp_gst_output {
    rp_gst_pipeline pipeline;
    double rate;
    GstAppSrc *source;
    GstVideoInfo video; /* of the last frame */
    bool is_playing;
} rp_gst_output;

/* Puts the pipeline's camera in place of {cam}. Opens no file or connection. */
int rp_gst_output_parse(rp_gst_output *output, const char *text, bool is_live, rp_error *error);
/* Whether every element, up to an encoder, has a format that holds 16 bits of gray, or of colour. */
bool rp_gst_output_takes_16_bits(const rp_gst_output *output, bool of_colour);

/* Gray or RGB, of RP_U8 or RP_U16, at so many nanoseconds from the first. Waits while the pipeline is behind.
 */
int rp_gst_output_push(rp_gst_output *output, const rp_image *image, int64_t time, rp_error *error);
/* Sends the end of the stream. */
void rp_gst_output_end(rp_gst_output *output);
/* Waits until that has reached every sink. */
int rp_gst_output_drain(rp_gst_output *output, rp_error *error);

#endif
