/* Finds a camera's rectification in a file, or computes it from the pose to its partner. Private to
 * src/formats. */
#ifndef RP_FORMATS_CALIBRATION_RECTIFICATION_H
#define RP_FORMATS_CALIBRATION_RECTIFICATION_H

#include "formats/calibration/lens_entries.h"

/* A lens in the file's terms. */
typedef struct rp_found_lens {
    rp_lens lens;
    bool is_carried;  /* it is for the camera's frames, which have been moved since */
    bool is_of_pair;  /* it is rectified with another */
    double centre[2]; /* as in rp_rectified */
} rp_found_lens;

/* `found` comes with the entry's own lens. Messages have no path, unless it is the partner's. */
int rp_read_rectification(const rp_lens_entries *entries, int index, const rp_lens_request *request,
                          rp_found_lens *found, rp_error *error);

#endif
