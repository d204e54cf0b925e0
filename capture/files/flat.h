/* Tells the cameras in one folder apart by their files' names, or refuses to guess. */
#ifndef RP_CAPTURE_FILES_FLAT_H
#define RP_CAPTURE_FILES_FLAT_H

#include "capture/files/rig.h"

/* Adds the cameras that `images` belong to, which lie in `folder`, or on a card in the folders below it. A
 * lone camera is left without a name. */
int rp_add_flat_folder(rp_rig *rig, const char *folder, rp_file_list *images, rp_error *error);

#endif
