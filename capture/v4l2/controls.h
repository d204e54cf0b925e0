/* A camera's controls, by the names that v4l2-ctl also uses: "Exposure Time, Absolute" is
 * exposure_time_absolute.
 */
#ifndef RP_CAPTURE_V4L2_CONTROLS_H
#define RP_CAPTURE_V4L2_CONTROLS_H

#include "capture/v4l2/device.h"
#include "core/text.h"

/* `setting` is NAME=VALUE, where the value is a whole number, true or false, or the name of a menu's entry.
 */
int rp_v4l2_set_control(const rp_v4l2_device *device, const char *setting, const rp_log *log,
                        rp_error *error);

typedef struct rp_v4l2_reading {
    int64_t value, least, most, usual;
} rp_v4l2_reading;

/* For controls that rigpipe sets by itself. Where the camera lacks one or refuses, the first gives false and
 * the second does nothing. */
bool rp_v4l2_read_control(const rp_v4l2_device *device, const char *name, rp_v4l2_reading *reading);
void rp_v4l2_write_control(const rp_v4l2_device *device, const char *name, int64_t value);

/* A line for each that can be set, with a line break before it. */
void rp_v4l2_describe_controls(const rp_v4l2_device *device, rp_text *text);

#endif
