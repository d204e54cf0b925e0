/* The order in which a stream's packets are shown, and which depend on which. */
#ifndef RP_MODULES_VIDEO_ORDER_H
#define RP_MODULES_VIDEO_ORDER_H

#include "modules/video/stream.h"

/* Sets each packet's rank, start and blame. Where the timestamps do not tell the order, this decodes them. */
int rp_order_packets(rp_video_stream *stream, rp_error *error);

/* Fills `stamps`, by packet, with the timestamps of showing or else those of decoding, joined up wherever the
 * clock starts again. False if some frames have none. Parts get those of the packet before. */
bool rp_find_stamps(const rp_video_stream *stream, bool of_showing, int64_t *stamps);

#endif
