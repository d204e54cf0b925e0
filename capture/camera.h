/* What every kind of source does with its cameras and their options. */
#ifndef RP_CAPTURE_CAMERA_H
#define RP_CAPTURE_CAMERA_H

#include "capture/source.h"

/* Each kind of source fills a zeroed struct that begins with rp_capture. It sets `*source` as soon as the
 * struct can be closed; after a failure rp_capture_open closes it. Its `close` frees everything but the
 * struct and the cameras. */

/* Appends a camera with its name and options; the rest is zero. */
int rp_capture_add_camera(rp_capture *source, const char *name, const rp_options *options, rp_error *error);
/* Once all are added: refuses options for a camera that is not there, and --hold for all. */
int rp_capture_check_options(const rp_capture *source, const rp_options *options, rp_error *error);

/* Turns a frame's layout as stored into the one that --shift, --bits, --white and --bayer describe. */
int rp_apply_camera_options(const rp_camera *camera, rp_layout *layout, rp_error *error);

/* Notes what the file states, before the options are applied. Under --shift this decodes the page. */
void rp_examine_first_file(rp_camera *camera, rp_reader *reader);
/* Notes what --shift does to a first frame of RP_U16 as it is stored. */
void rp_examine_low_bits(rp_camera *camera, const rp_image *image);
/* Warns of each camera whose options contradict its first file. */
void rp_warn_of_overrides(const rp_capture *source, const rp_log *log);

void rp_shift_right(const rp_image *image, int shift);

/* Refuses a camera name that would not be a valid folder name. */
int rp_check_camera_name(const char *name, const char *origin, rp_error *error);
int rp_refuse_duplicate_name(const char *name, const char *origin, const char *other_origin, rp_error *error);

#endif
