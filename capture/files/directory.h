/* The source for frames in files: folders, patterns and single files. */
#ifndef RP_CAPTURE_FILES_DIRECTORY_H
#define RP_CAPTURE_FILES_DIRECTORY_H

#include "capture/camera.h"

int rp_directory_open(const rp_capture_request *request, rp_capture **source, rp_error *error);

#endif
