/* Reads a camera's files, with its options applied. Every message starts with the path. */
#ifndef RP_CAPTURE_FILES_LOAD_H
#define RP_CAPTURE_FILES_LOAD_H

#include "capture/source.h"

/* Sets the camera's layout, depth and format from a file's header. Counts its pages unless `pages` is NULL.
 * RP_ERROR_INVALID means that the options do not fit the file. */
int rp_describe_camera(rp_camera *camera, const char *path, int64_t *pages, rp_error *error);

/* In place of a page: the file is one frame, so further pages would be lost, and are an error. */
enum { RP_WHOLE_FILE = -1 };

int rp_load_frame(const rp_capture *source, int camera, const char *path, int64_t page,
                  const rp_frame_target *target, rp_error *error);

#endif
