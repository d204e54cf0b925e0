/* Video files as a rig's cameras. They are found as files are, and opened once all inputs are known. */
#ifndef RP_CAPTURE_FILES_VIDEOS_H
#define RP_CAPTURE_FILES_VIDEOS_H

#include "capture/files/rig.h"

/* Adds the videos in the folder or, if it has none, one from each folder below it. RP_AGAIN if there are
 * none, or more images. */
int rp_add_video_folder(rp_rig *rig, const char *name, const char *folder, rp_error *error);

/* Replaces each camera whose files are videos by a named camera for each of their streams. */
int rp_open_videos(rp_rig *rig, rp_error *error);

#endif
