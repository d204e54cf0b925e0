/* Removes a recording to make room for another. */
#ifndef RP_SINKS_RECORD_RETIRE_H
#define RP_SINKS_RECORD_RETIRE_H

#include "capture/source.h"

/* Removes the index and the frames, also those that a killed run did not list, and nothing else. However it
 * is interrupted, the recording is whole or lists no set, and another call completes the work. Where the
 * header is unreadable, the cameras are taken to be the successor's. */
int rp_retire_recording(const char *folder, const rp_capture *successor, rp_error *error);

#endif
