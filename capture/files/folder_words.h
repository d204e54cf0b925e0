/* What the words in a folder's or file's name say that it holds. */
#ifndef RP_CAPTURE_FILES_FOLDER_WORDS_H
#define RP_CAPTURE_FILES_FOLDER_WORDS_H

#include "capture/files/names.h"

/* Of a name's words, that with the highest meaning counts: lidar_left is a sensor. */
typedef enum rp_folder_meaning {
    RP_MEANS_NOTHING,
    RP_MEANS_CAMERA,
    RP_MEANS_WORK, /* results, logs, calibration */
    RP_MEANS_SENSOR,
} rp_folder_meaning;

rp_folder_meaning rp_meaning_of(rp_span name);
/* Whether it has no words but a camera's, as front_left and cam2 do, and cam_poses does not. */
bool rp_is_camera_name(rp_span name);

#endif
