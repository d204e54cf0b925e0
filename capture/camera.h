/* What every kind of source does with its cameras and their options. */
#ifndef RP_CAPTURE_CAMERA_H
#define RP_CAPTURE_CAMERA_H

#include "capture/source.h"

/* Each kind of source fills a zeroed struct that begins with rp_capture. It sets `*source` as soon as that
 * can be closed, and leaves the closing after a failure to rp_capture_open. Its `close` frees what it holds
 * beyond the struct and the cameras. */

/* Appends a camera with its name and options; the rest is zero. */
int rp_capture_add_camera(rp_capture *source, const char *name, const rp_options *options, rp_error *error);
/* Once all are added: refuses options for a camera that is not there, and --hold for all. */
int rp_capture_check_options(const rp_capture *source, const rp_options *options, rp_error *error);

/* Turns a frame's layout as stored into the one that --shift, --bits, --white and --bayer describe. */
int rp_apply_camera_options(const rp_camera *camera, rp_layout *layout, rp_error *error);

void rp_shift_right(const rp_image *image, int shift);

/* Refuses a name that could not be a folder's. */
int rp_check_camera_name(const char *name, const char *origin, rp_error *error);
int rp_refuse_twins(const char *name, const char *origin, const char *other_origin, rp_error *error);

#endif
