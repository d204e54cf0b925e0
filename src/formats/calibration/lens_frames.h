/* Whether a calibration is for the camera's frames or for a stage's input, which earlier stages may have
 * moved. Messages have no path. */
#ifndef RP_FORMATS_CALIBRATION_LENS_FRAMES_H
#define RP_FORMATS_CALIBRATION_LENS_FRAMES_H

#include "formats/calibration/lens_request.h"

/* Refuses a stated size that is of neither. */
int rp_check_lens_size(const rp_lens *lens, const rp_lens_request *request, rp_error *error);
/* For one lens or a pair, whose sizes have been checked. `*is_carried` says that they are for the camera's
 * frames, and must follow the request's placement. */
int rp_choose_lens_frames(const rp_lens *lenses, int count, const rp_lens_request *request, bool *is_carried,
                          rp_error *error);

#endif
