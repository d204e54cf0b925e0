/* The rate at which a source's sets are played, in sets a second. */
#ifndef RP_SINKS_VIDEO_RATE_H
#define RP_SINKS_VIDEO_RATE_H

#include "capture/source.h"

/* The mean rate of files' sets that have times; else 0. Leaves the source at its first set. */
int rp_find_timed_rate(rp_capture *source, double *rate, rp_error *error);

/* For the video of one camera: by --fps, by the input, or else a usual one. */
double rp_choose_video_rate(const rp_capture *source, int camera, double timed_rate);

#endif
