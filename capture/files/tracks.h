/* The tracks of videos and bags as a rig's cameras. */
#ifndef RP_CAPTURE_FILES_TRACKS_H
#define RP_CAPTURE_FILES_TRACKS_H

#include "capture/files/rig.h"

#include <sys/stat.h>

/* Adds the cameras of a video, a bag, or a folder of videos. RP_AGAIN if `path` is none of these. */
int rp_add_containers(rp_rig *rig, const char *name, const char *path, const struct stat *status,
                      rp_error *error);

int rp_describe_track(rp_camera *camera, const rp_file_camera *files, rp_error *error);
int rp_load_track_frame(const rp_capture *source, int camera, const rp_file_camera *files, int64_t frame,
                        const rp_frame_target *target, rp_error *error);

bool rp_tracks_share_a_clock(const rp_rig *rig);

#endif
