/* The source for a folder that --record has made: its cameras and sets are those that the index lists. */
#ifndef RP_CAPTURE_FILES_REPLAY_H
#define RP_CAPTURE_FILES_REPLAY_H

#include "capture/camera.h"

bool rp_is_recording(const char *input);
int rp_replay_open(const rp_capture_request *request, rp_capture **source, rp_error *error);

#endif
