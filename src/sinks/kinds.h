/* Every kind of sink. Its rp_make_NAME_sink looks at the request, and adds as many sinks as that calls for.
 *
 * They are made, and commit, in this order. `images` takes each -o and `save` that no earlier kind has taken.
 * The preview comes before it, so that a reader who stalls standard output does not hold the picture back.
 * State files hold the sinks' notes in this order too, so the kinds that keep notes never change places. */
#ifndef RP_SINKS_KINDS_H
#define RP_SINKS_KINDS_H

#include "sinks/sinks.h"

#define RP_SINK_KINDS(KIND)                                                                                  \
    KIND(integrate)                                                                                          \
    KIND(cloud)                                                                                              \
    KIND(batch)                                                                                              \
    KIND(recorder)                                                                                           \
    KIND(preview)                                                                                            \
    KIND(gstreamer)                                                                                          \
    KIND(video)                                                                                              \
    KIND(images)                                                                                             \
    KIND(lists)

#define RP_DECLARE_SINK(name) int rp_make_##name##_sink(rp_sink_request *request, rp_error *error);
RP_SINK_KINDS(RP_DECLARE_SINK)

#endif
