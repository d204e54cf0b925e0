/* Finds each file's key: the part of its name that says which instant it belongs to. */
#ifndef RP_CAPTURE_FILES_KEYS_H
#define RP_CAPTURE_FILES_KEYS_H

#include "capture/files/rig.h"

/* Keys the files that no pattern or flat folder has keyed, sorts each camera's, and refuses two with one key.
 * A camera's only file is left without a key if its name gives none. */
int rp_assign_keys(rp_rig *rig, rp_error *error);

/* Sorts the keyed files of the cameras from `first` on. If a counter starts again in another folder, each key
 * gets the folders that differ before it: 0001SET-000-0007. */
int rp_key_by_folders(rp_rig *rig, int first, rp_error *error);

#endif
