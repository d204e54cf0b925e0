/* A .npy may be a frame, or a calibration or map that lies among frames. */
#ifndef RP_CAPTURE_FILES_ARRAYS_H
#define RP_CAPTURE_FILES_ARRAYS_H

#include "capture/files/file_list.h"

/* Takes the arrays out of a folder's images if it has others too, or if all of them are tables. */
void rp_drop_stray_arrays(const char *folder, rp_file_list *images, const rp_log *log);

#endif
