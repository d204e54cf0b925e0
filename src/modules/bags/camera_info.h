/* sensor_msgs/CameraInfo as a camera's lens. */
#ifndef RP_MODULES_BAGS_CAMERA_INFO_H
#define RP_MODULES_BAGS_CAMERA_INFO_H

#include "formats/calibration/own_lens.h"
#include "modules/bags/message.h"

enum { RP_MAX_COEFFICIENTS = 14 };

/* It has no padding, so two can be compared as bytes. */
typedef struct rp_camera_info {
    double matrix[9], rotation[9], projection[12], coefficients[RP_MAX_COEFFICIENTS];
    char model[32];
    uint32_t coefficient_count;
    uint32_t size[2], binning[2], region_start[2], region_size[2]; /* x, then y */
    uint32_t is_damaged;
} rp_camera_info;

/* What a topic's messages say. Starts zeroed. */
typedef struct rp_camera_infos {
    rp_camera_info first;
    int64_t count, first_change; /* the number of the first message that differs; 0 if none does */
} rp_camera_infos;

void rp_add_camera_info(rp_camera_infos *infos, const rp_message *message);
/* The lens of frames of that layout. If they are rectified already, it is the rectified view's. `lens` says
 * why there is none, if so. */
void rp_lens_of_camera_info(const rp_camera_infos *infos, const char *topic, const rp_layout *frames,
                            bool are_rectified, rp_own_lens *lens);

#endif
