/* sensor_msgs/Image and sensor_msgs/CompressedImage as frames. */
#ifndef RP_MODULES_BAGS_IMAGE_H
#define RP_MODULES_BAGS_IMAGE_H

#include "capture/source.h"
#include "modules/bags/message.h"

/* Both stop with the target's status if that is not RP_OK. */
int rp_decode_image(const rp_message *message, const rp_frame_target *target, rp_error *error);
int rp_decode_compressed_image(const rp_message *message, const rp_frame_target *target, rp_error *error);

#endif
