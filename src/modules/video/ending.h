/* Whether a file ends as its header promises. Most demuxers just stop. */
#ifndef RP_MODULES_VIDEO_ENDING_H
#define RP_MODULES_VIDEO_ENDING_H

#include "modules/video/stream.h"

/* Once the demuxer has given all of the stream's packets, and at least one: amends `is_cut` and `unread`. */
void rp_examine_ending(rp_video_stream *stream, const rp_demuxer *demuxer);

#endif
