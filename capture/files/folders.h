/* Folders as inputs: which of the folders below them are cameras, and what those are called. */
#ifndef RP_CAPTURE_FILES_FOLDERS_H
#define RP_CAPTURE_FILES_FOLDERS_H

#include "capture/files/rig.h"

/* With a `name`, the folder is that one camera. Without, a lone camera is left unnamed. */
int rp_add_folder(rp_rig *rig, const char *name, const char *folder, rp_error *error);

/* Names the unnamed folders among the cameras from `first` on, by their paths less the parts that all share.
 */
int rp_name_by_paths(rp_rig *rig, int first, rp_error *error);

#endif
