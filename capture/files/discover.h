/* From the inputs as typed to named cameras and their files. */
#ifndef RP_CAPTURE_FILES_DISCOVER_H
#define RP_CAPTURE_FILES_DISCOVER_H

#include "capture/files/rig.h"

/* Fills an empty rig from its request. No file is opened. */
int rp_discover_cameras(rp_rig *rig, rp_error *error);

#endif
