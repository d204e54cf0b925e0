/* A calibrated rig as text. The caller sees to it that numbers are printed with a point. */
#ifndef RP_TOOLS_RIG_RIG_FILES_H
#define RP_TOOLS_RIG_RIG_FILES_H

#include "core/text.h"
#include "tools/rig/bundle.h"

void rp_print_rig_yaml(const rp_bundle *bundle, rp_text *text);
/* ROS's camera_info. The two cameras of a stereo pair get their rectification. */
void rp_print_ros_yaml(const rp_bundle *bundle, int camera, rp_text *text);

#endif
