/* The source synthetic:N, whose N cameras compute their frames. */
#ifndef RP_CAPTURE_SYNTHETIC_H
#define RP_CAPTURE_SYNTHETIC_H

#include "capture/camera.h"

bool rp_is_synthetic(const char *input);
int rp_synthetic_open(const rp_capture_request *request, rp_capture **source, rp_error *error);

#endif
