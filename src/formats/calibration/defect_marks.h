/* Defective pixels as an image, from a list or from a .npy file of positions or of a mask. */
#ifndef RP_FORMATS_CALIBRATION_DEFECT_MARKS_H
#define RP_FORMATS_CALIBRATION_DEFECT_MARKS_H

#include "core/image.h"

/* Sets their samples to 1 in `marks`, which has the frame's size and one channel of RP_U16. Messages start
 * with the path. */
int rp_mark_defects(const char *path, const rp_layout *frame, const rp_image *marks, rp_error *error);

#endif
