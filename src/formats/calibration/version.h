/* The key `rigpipe_format` of the calibration files that we write. A file without it has version 1. */
#ifndef RP_FORMATS_CALIBRATION_VERSION_H
#define RP_FORMATS_CALIBRATION_VERSION_H

#include "formats/text/document.h"

enum { RP_CALIBRATION_VERSION = 1 };

/* The message has no path. */
int rp_check_calibration_version(const rp_node *root, rp_error *error);

#endif
