/* Files that hold several cameras: a stack's channels and positions, or a FITS file's extensions. */
#ifndef RP_CAPTURE_FILES_PARTS_H
#define RP_CAPTURE_FILES_PARTS_H

#include "capture/files/rig.h"

/* Replaces each camera whose files have parts by a camera for each part. Call it once the files have keys. */
int rp_split_into_parts(rp_rig *rig, rp_error *error);

#endif
