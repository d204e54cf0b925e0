/* One camera whose frames come through standard input or another pipe, as Y4M or without headers. Unlike a
 * live camera it loses nothing: it is read only as fast as its sets are taken. */
#ifndef RP_CAPTURE_STREAM_STREAM_H
#define RP_CAPTURE_STREAM_STREAM_H

#include "capture/source.h"

bool rp_is_stream(const char *input);
/* Waits for the first frame. */
int rp_stream_open(const rp_capture_request *request, rp_capture **source, rp_error *error);
/* Names a frame by its number, as in a video. */
void rp_stream_name_frame(int64_t number, rp_frame_ref *ref);

#endif
