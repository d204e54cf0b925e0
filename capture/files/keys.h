/* Finds each file's key: the part of its name that says which instant it belongs to. */
#ifndef RP_CAPTURE_FILES_KEYS_H
#define RP_CAPTURE_FILES_KEYS_H

#include "capture/files/rig.h"

/* Keys the files that no pattern or flat folder has keyed, sorts each camera's, and refuses two with one key.
 * A camera's only file is left without a key if its name gives none. */
int rp_assign_keys(rp_rig *rig, rp_error *error);

#endif
