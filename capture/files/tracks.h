/* The tracks of videos and bags as a rig's cameras. */
#ifndef RP_CAPTURE_FILES_TRACKS_H
#define RP_CAPTURE_FILES_TRACKS_H

#include "capture/files/rig.h"

/* Adds the cameras of a bag. RP_AGAIN if `path` is none. */
int rp_add_bag(rp_rig *rig, const char *name, const char *path, rp_error *error);

/* The rig will close it. NULL is allowed. */
void rp_keep_container(rp_rig *rig, rp_container *container);
void rp_give_track(rp_file_camera *camera, const rp_track *track);

int rp_describe_track(rp_camera *camera, const rp_file_camera *files, rp_error *error);
int rp_load_track_frame(const rp_capture *source, int camera, const rp_file_camera *files, int64_t frame,
                        const rp_frame_target *target, rp_error *error);

bool rp_tracks_share_a_clock(const rp_rig *rig);

#endif
