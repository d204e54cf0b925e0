/* ROS's older format: [sections] of labels, each label followed by lines of numbers. */
#ifndef RP_FORMATS_CALIBRATION_ROS_INI_H
#define RP_FORMATS_CALIBRATION_ROS_INI_H

#include "formats/text/document.h"

bool rp_is_ros_ini(const char *text);
/* Gives a list with a mapping for each camera. Cuts the text up. */
int rp_document_parse_ros_ini(rp_document *document, char *text, rp_error *error);

#endif
