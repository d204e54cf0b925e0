/* What the first readable file of each camera says: its layout, and whether it is a stack of frames. */
#ifndef RP_CAPTURE_FILES_FIRST_HEADERS_H
#define RP_CAPTURE_FILES_FIRST_HEADERS_H

#include "capture/files/rig.h"

/* Describes `cameras`, which are the keyed rig's, and counts the rig's pages. Refuses options that do not fit
 * a file, and a rig with no readable frame. */
int rp_read_first_headers(rp_rig *rig, rp_camera *cameras, rp_error *error);

#endif
