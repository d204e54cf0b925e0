/* The input file from which an output takes its tags. */
#ifndef RP_SINKS_ORIGIN_H
#define RP_SINKS_ORIGIN_H

#include "formats/image/format.h"
#include "ring/sink.h"

/* Opens the frame's file again, if an output of this format is to have its tags; else `reader` stays NULL. */
int rp_open_origin(const rp_sink *sink, const rp_sink_set *set, const rp_sink_item *item,
                   const rp_format *format, rp_reader **reader, rp_error *error);

#endif
