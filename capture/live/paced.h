/* Synthetic cameras that run by the clock, as real ones do. Each cycles through a few frames that are
 * computed beforehand in pinned memory, as if a driver had put them there. */
#ifndef RP_CAPTURE_LIVE_PACED_H
#define RP_CAPTURE_LIVE_PACED_H

#include "capture/source.h"

/* Replaces a synthetic source by a live one with the same cameras. */
int rp_pace_synthetic(const rp_capture_request *request, rp_capture **source, rp_error *error);

#endif
