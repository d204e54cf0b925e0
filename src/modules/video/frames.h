/* Numbers a stream's frames, those that damage has taken too, and gives them their times. */
#ifndef RP_MODULES_VIDEO_FRAMES_H
#define RP_MODULES_VIDEO_FRAMES_H

#include "modules/video/stream.h"

/* For a stream whose packets are ordered. `format` has probed its file. There may be no frames. */
int rp_list_frames(rp_video_stream *stream, AVFormatContext *format, rp_error *error);

#endif
