/* What paths and plans need to know of videos. The module `video` reads and writes them. */
#ifndef RP_FORMATS_IMAGE_VIDEO_H
#define RP_FORMATS_IMAGE_VIDEO_H

#include "formats/image/types.h"

/* For rp_format_check alone. */
extern const rp_format rp_format_h264, rp_format_ffv1;

/* By its extension, whether or not we can write it. */
bool rp_is_video_path(const char *path);
/* Whether its header names us, as that of each video that we write does. */
bool rp_is_our_video(const char *path);
/* As rp_format_of_path, but also the two above. */
const rp_format *rp_format_of_output(const char *path);

#endif
