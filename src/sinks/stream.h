/* Images without headers on standard output. A reader finds each by its position alone. */
#ifndef RP_SINKS_STREAM_H
#define RP_SINKS_STREAM_H

#include "ring/sink.h"

/* Writes the item's image, or zeros if the set lacks it. `latest` is the layout of the item's last image, or
 * at first the planned one. */
int rp_stream_item(const rp_sink *sink, const rp_sink_set *set, int item, rp_layout *latest,
                   rp_sink_task *task, rp_error *error);

/* What ffmpeg's -pixel_format calls such samples; NULL if it has no name for them. */
const char *rp_stream_pixel_format(const rp_layout *layout);

#endif
