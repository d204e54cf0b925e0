/* Reads one camera's matrix, distortion, model and size from its entry. Messages have no path. */
#ifndef RP_FORMATS_CALIBRATION_INTRINSICS_H
#define RP_FORMATS_CALIBRATION_INTRINSICS_H

#include "formats/calibration/lens_entries.h"

/* Reads all but the rectification, and checks the size. */
int rp_lens_entry_read(const rp_lens_entry *entry, const rp_lens_request *request, rp_lens *lens,
                       rp_error *error);
/* By any tool's name for it; RP_LENS_UNSTATED if that is not known. */
rp_lens_model rp_find_lens_model(const char *name);
/* The messages of these two name no key. rp_take_distortion sets the model in `lens` if it is still
 * unstated. */
int rp_take_camera_matrix(const rp_numbers *numbers, double matrix[9], rp_error *error);
int rp_take_distortion(const rp_numbers *numbers, rp_lens *lens, rp_error *error);

#endif
