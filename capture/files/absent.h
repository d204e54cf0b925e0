/* Notices a camera whose folder is empty or a dead link, as when its disk is not mounted. */
#ifndef RP_CAPTURE_FILES_ABSENT_H
#define RP_CAPTURE_FILES_ABSENT_H

#include "capture/files/scan.h"

/* `present` lists the folders in `parent` that have frames in or below them, and is sorted here. Refuses any
 * other there that seems to be a camera's. `wanted` may be NULL. */
int rp_check_absent_cameras(rp_rig *rig, const char *parent, rp_file_list *present, rp_name_filter *wanted,
                            const void *user, rp_error *error);
/* Does so in each folder on the way from `root` to some of the `folders`. */
int rp_check_absent_below(rp_rig *rig, const char *root, const rp_file_list *folders, rp_error *error);

#endif
