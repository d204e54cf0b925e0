/* Lists a stream's packets, without decoding them. */
#ifndef RP_MODULES_VIDEO_SCAN_H
#define RP_MODULES_VIDEO_SCAN_H

#include "modules/video/stream.h"

/* Unless `enough` is 0, it may stop once it is sure of that many frames. */
int rp_scan_packets(rp_video_stream *stream, int64_t enough, rp_error *error);

#endif
